import type { Clock } from "../core/clock.ts";
import { FaultError, MistakeError } from "../core/errors.ts";
import { allOf, type Eventually, guarded } from "../core/eventually.ts";
import type { Behavior, Workflow, WorkflowNode } from "../workflow/graph.ts";
import { Pressure } from "./channel/pressure.ts";
import { Graph, type Part } from "./graph.ts";
import type { RunEvent } from "./observe/events.ts";
import type { NodeStats } from "./observe/stats.ts";
import { modeOf, SensorGroup } from "./sensors/sensor-group.ts";
import { SensorTask } from "./sensors/sensor-task.ts";
import type { Environment, Mode } from "./task/environment.ts";
import { blameNode } from "./task/node-error.ts";
import { ProcessorTask } from "./task/processor-task.ts";

export interface EngineOptions {
  readonly clock: Clock;
  /** The plan: a behavior's name for each node that has several. */
  readonly behaviors: Readonly<Record<string, string>>;
  readonly pace?: number;
  readonly sensorOnWorker?: Environment["sensorOnWorker"];
  readonly createExecutor?: Environment["createExecutor"];
  /** Whether state outlives the run, so that stopping it should not flush what operators hold. */
  readonly keepsState?: boolean;
  report(event: RunEvent): void;
}

export interface RunStats {
  readonly elapsedMs: number;
  /** The share of recorded input that has been read, where that is known. */
  readonly share?: number;
  readonly nodes: Readonly<Record<string, NodeStats>>;
}

export function behaviorOf(node: WorkflowNode, behaviors: Readonly<Record<string, string>>): Behavior {
  return node.behaviors.find(({ name }) => name === behaviors[node.name]) ?? (node.behaviors[0] as Behavior);
}

/** Runs a whole workflow in one place. */
export class Engine {
  readonly mode: Mode;
  readonly clock: Clock;
  readonly graph: Graph;
  readonly sensors: SensorGroup;
  /** Settles once every node has closed, and rejects with the first error that ended the run. */
  readonly finished: Promise<void>;
  private readonly options: EngineOptions;
  private readonly startedAt: number;
  private endedAt: number | undefined;
  private opening: Promise<void> | undefined;
  private failure: Error | undefined;
  private stopped = false;
  private closing = false;
  private conclude: () => void = () => {};

  constructor(workflow: Workflow, options: EngineOptions) {
    refuseUnrunnable(workflow);
    this.options = options;
    this.clock = options.clock;
    this.mode = modeOf(workflow.nodes, options.pace);
    this.startedAt = options.clock.now();
    this.graph = new Graph(() => this.abort());
    this.graph.arrange(
      workflow.nodes.map((node) => this.createPart(node, behaviorOf(node, options.behaviors))),
    );
    this.sensors = new SensorGroup(
      this.graph.parts.filter((part) => part instanceof SensorTask),
      {
        clock: options.clock,
        mode: this.mode,
        pace: options.pace,
        neededProgress: () => this.graph.processors.map((processor) => processor.neededProgress()),
        onFailure: (error, sensor) => this.noteFailure(error, sensor.node),
      },
    );
    this.finished = new Promise((resolve, reject) => {
      this.conclude = () => (this.failure ? reject(this.failure) : resolve());
    });
    // Whoever started the run may learn of a failure from `start`, and never look here.
    this.finished.catch(() => {});
  }

  part(name: string): Part {
    return this.graph.part(name);
  }

  /**
   * Opens the sensors, runs `prepare`, and opens the other nodes. Objects begin to flow after the caller has
   * had its turn to subscribe.
   */
  async start(prepare?: () => Promise<void>): Promise<void> {
    this.opening = this.open(prepare);
    await this.opening;
    if (this.failure) {
      this.abort();
      await this.finished;
    }
    this.options.clock.defer(() => this.sensors.begin());
  }

  setBehavior(name: string, behavior: Behavior): void {
    const part = this.part(name);
    if (part instanceof SensorTask) this.sensors.feedOf(part).setBehavior(part, behavior);
    else part.setBehavior(behavior);
  }

  /** Runs `work`, which opens or closes nodes. The engine does not close before it has settled. */
  alter(work: () => Promise<void>): Promise<void> {
    const altered = Promise.resolve(this.opening).then(work);
    this.opening = altered.catch(() => {});
    return altered;
  }

  /** Takes no more input, and lets what is under way drain. */
  stop(): void {
    this.stopped = true;
    this.sensors.stop();
  }

  /** Ends at once. What was still waiting is counted as dropped. */
  abort(error?: Error): void {
    this.failure ??= error;
    if (this.closing) return;
    this.closing = true;
    void this.close();
  }

  stats(): RunStats {
    return {
      elapsedMs: ((this.endedAt ?? this.options.clock.now()) - this.startedAt) / 1_000,
      share: this.sensors.share,
      nodes: Object.fromEntries(this.graph.parts.map((part) => [part.node.name, part.stats()])),
    };
  }

  /** Sensors come first, so that a missing input is found before an output file has been emptied. */
  private async open(prepare: (() => Promise<void>) | undefined): Promise<void> {
    const wanted = (): boolean => !this.failure && !this.closing;
    if (wanted()) await this.sensors.open();
    if (wanted()) await prepare?.().catch((error) => this.abort(error));
    if (wanted()) await this.forEachProcessor((processor) => processor.open());
  }

  private async close(): Promise<void> {
    // Closing a sensor also breaks off its opening. A reload may then add one more.
    await Promise.all([this.sensors.close(), this.opening]);
    await Promise.all([this.sensors.close(), this.forEachProcessor((processor) => processor.close())]);
    this.endedAt = this.options.clock.now();
    this.conclude();
  }

  private forEachProcessor(work: (processor: ProcessorTask) => Eventually): Eventually {
    const attempt = (processor: ProcessorTask): Eventually =>
      guarded(
        () => work(processor),
        (error) => this.noteFailure(error, processor.node),
      );
    return allOf(this.graph.processors.map(attempt));
  }

  private noteFailure(error: unknown, node: WorkflowNode): void {
    // Whoever reads the output has seen enough, as with `| head`.
    if (error instanceof FaultError && error.code === "output-closed") return;
    this.failure ??= blameNode(error, node);
  }

  /** Makes a node that is neither wired nor open. */
  createPart(node: WorkflowNode, behavior: Behavior): Part {
    const { clock, report, createExecutor, sensorOnWorker, keepsState } = this.options;
    const isSensor = node.operator?.role === "sensor";
    const environment: Environment = {
      clock,
      report,
      createExecutor,
      sensorOnWorker,
      mode: this.mode,
      pressure: new Pressure(),
      wake: () => this.sensors.wake(),
      flushes: () => !(keepsState && this.stopped),
      fail: (error) => {
        this.noteFailure(error, node);
        if (isSensor) this.stop();
        else this.abort();
      },
    };
    return isSensor
      ? new SensorTask(node, behavior, environment)
      : new ProcessorTask(node, behavior, environment);
  }
}

export function refuseUnrunnable({ nodes }: Workflow): void {
  const idle = nodes.filter((node) => node.inputs.length === 0 && node.operator?.role !== "sensor");
  if (idle.length === 0) return;
  throw new MistakeError(
    ...idle.map(({ name, location }) => ({
      message: `"${name}" has neither a sensor in "use" nor a "from", so it can be planned but not run.`,
      hint: 'Give it a sensor, such as "use: log-in".',
      location,
    })),
  );
}
