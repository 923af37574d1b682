import type { Operator } from "../../core/operator.ts";
import { sizeOf } from "../../core/size.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { modeOf, standIn } from "../../engine/run/node-kinds.ts";
import { RunController } from "../../engine/run/run-controller.ts";
import type { Waiting } from "../../engine/task/backlog.ts";
import type { Task } from "../../engine/task/processor-task.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import { control } from "../../operators/control.ts";
import { modelOf } from "../../planner/model.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import { THREADS } from "../worker/threads.ts";
import { median, type Point } from "./fit.ts";

const MOST_SAMPLES = 2_000;
const KEPT = { objects: 200, bytes: 128 * 2 ** 20 };
/** The first calls of a behavior run on cold code. */
const WARM_UP_SHARE = 0.2;
/** How long a sensor may take to give its first object. */
const PATIENCE = 5 * SECOND;

export interface TrialOptions {
  readonly span: Micros;
  readonly pace: number | undefined;
  /** The nodes whose operators' inputs are to be kept. */
  readonly keeps?: ReadonlySet<string>;
  report(event: RunEvent): void;
}

/** What one node did under one plan. */
export class NodeTrial {
  /** Input bytes, and milliseconds. */
  times: Point[] = [];
  /** Input bytes, and result bytes. */
  readonly sizes: Point[] = [];
  readonly inputs: Waiting[] = [];
  calls = 0;
  results = 0;
  busyMs = 0;
  worksApart = false;
  /** The times of its first and last result. */
  span: readonly [Micros, Micros] | undefined;
  /** Of its time, the share that kept a processor busy. */
  processorShare = 1;
  delaysMs: number[] = [];
  private inputBytes = 0;
  private keptBytes = 0;

  watch(task: Task, keeps: boolean): void {
    task.outlet(MAIN_PORT).connect(
      tapOf((value, { time }) => {
        this.results++;
        this.span = [this.span?.[0] ?? time, time];
        if (this.sizes.length < MOST_SAMPLES) this.sizes.push([this.inputBytes, sizeOf(value)]);
      }),
    );
    if (!(task instanceof ProcessorTask)) return;
    task.measure(({ value, header, busy, delay }) => {
      this.calls++;
      this.busyMs += busy / MILLISECOND;
      this.worksApart = task.worksApart;
      if (this.times.length === MOST_SAMPLES) return;
      this.inputBytes = sizeOf(value);
      this.times.push([this.inputBytes, busy / MILLISECOND]);
      this.delaysMs.push(delay / MILLISECOND);
      if (!keeps || this.inputs.length === KEPT.objects || this.keptBytes > KEPT.bytes) return;
      this.inputs.push({ value, header });
      this.keptBytes += this.inputBytes;
    });
  }

  dropWarmUp(): void {
    const cold = Math.floor(this.times.length * WARM_UP_SHARE);
    this.times = this.times.slice(cold);
    this.delaysMs = this.delaysMs.slice(cold);
  }
}

export interface Trial {
  readonly behaviors: Readonly<Record<string, string>>;
  readonly nodes: ReadonlyMap<string, NodeTrial>;
  /** The median at the slowest end. Absent if no result came, or the input was not timed. */
  readonly delayMs: number | undefined;
}

/** Ends the run `span` after its first object, or once there are samples enough. */
function limit(run: RunController, span: Micros): () => void {
  let endsAt = realClock.now() + span + PATIENCE;
  const end = (): void => void run.abort();
  let cancel = realClock.at(endsAt, end);
  let objects = 0;
  const tap = tapOf(() => {
    if (objects++ === 0) {
      cancel();
      endsAt = realClock.now() + span;
      cancel = realClock.at(endsAt, end);
    }
    // Recorded input may not let a timer in for a long while.
    const hasEnough = run.mode === "recorded" && objects > 4 * MOST_SAMPLES;
    if (hasEnough || realClock.now() > endsAt) end();
  });
  for (const name of run.graph.sensors) run.tasks.find(name)?.outlet(MAIN_PORT).connect(tap);
  return () => cancel();
}

/** An async operator may wait or compute. The processor time that the other nodes do not account for tells which. */
function shareOutProcessor(nodes: ReadonlyMap<string, NodeTrial>, workflow: Workflow, spentMs: number): void {
  const trials = workflow.nodes.map(({ name, thread }) => ({ trial: nodes.get(name) as NodeTrial, thread }));
  const waiting = trials.filter(({ trial, thread }) => trial.worksApart && thread === "main");
  const totalOf = (some: typeof trials): number => some.reduce((sum, { trial }) => sum + trial.busyMs, 0);
  const left = Math.max(0, spentMs - (totalOf(trials) - totalOf(waiting)));
  for (const { trial } of waiting) trial.processorShare = Math.min(1, left / totalOf(waiting)) || 0;
}

/** An order would change the plan that is being timed. */
function withoutControls(workflow: Workflow): Workflow {
  const idle: Operator = { role: "actuator", process: () => undefined };
  return {
    ...workflow,
    nodes: workflow.nodes.map((node) => (node.operator === control ? standIn(node, idle) : node)),
  };
}

/** Runs a workflow for a moment under one plan, and notes what every node does. */
export async function runTrial(
  workflow: Workflow,
  behaviors: Trial["behaviors"],
  { span, pace, keeps, report }: TrialOptions,
): Promise<Trial> {
  const mode = modeOf(workflow.nodes, pace);
  const run = new RunController(
    { serial: 1, workflow: withoutControls(workflow), behaviors },
    { clock: realClock, mode, pace, threads: THREADS, report },
  );
  const nodes = new Map(workflow.nodes.map(({ name }) => [name, new NodeTrial()]));
  await run.start();
  for (const [name, trial] of nodes) trial.watch(run.tasks.find(name) as Task, keeps?.has(name) ?? false);
  const before = process.cpuUsage();
  const cancel = limit(run, span);
  await run.finished.finally(cancel);
  const { user, system } = process.cpuUsage(before);
  shareOutProcessor(nodes, workflow, (user + system) / MILLISECOND);
  for (const trial of nodes.values()) trial.dropWarmUp();
  const delays = modelOf(workflow)
    .ends.map((end) => nodes.get(workflow.nodes[end]?.name ?? "")?.delaysMs ?? [])
    .filter(({ length }) => length > 0)
    .map(median);
  return {
    behaviors,
    nodes,
    delayMs: run.mode === "recorded" || delays.length === 0 ? undefined : Math.max(...delays),
  };
}
