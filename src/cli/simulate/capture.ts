import { MistakeError } from "../../core/errors.ts";
import { type SensorSpec, timingOf } from "../../core/operator.ts";
import { copyPlain } from "../../core/plain-data.ts";
import { sizeOf } from "../../core/size.ts";
import { formatDuration, type Micros, SECOND } from "../../core/time.ts";
import { VirtualClock } from "../../core/virtual-clock.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { modeOf } from "../../engine/run/node-kinds.ts";
import { RunController } from "../../engine/run/run-controller.ts";
import { behaviorOf } from "../../engine/run/version.ts";
import { realClock } from "../../platform/real-clock.ts";
import type { Sensed, Tape } from "../../simulator/rehearsal/tape.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";

/** The input is held in memory, with this much counted for each object beside its value. */
const MOST_BYTES = 512 * 2 ** 20;
const OBJECT_BYTES = 500;

interface CaptureOptions {
  readonly behaviors: Readonly<Record<string, string>>;
  readonly duration: Micros;
  report(event: RunEvent): void;
}

interface Capture {
  readonly objects: readonly Sensed[];
  /** The time of the first object that was left out. */
  readonly cutAt: Micros;
}

/** Takes the first `duration` of what a workflow's sensors give. Live ones run in virtual time. */
export async function captureInput(workflow: Workflow, options: CaptureOptions): Promise<Tape> {
  const sensors = workflow.nodes.filter(({ operator }) => operator?.role === "sensor");
  const paramsOf = (node: WorkflowNode) => behaviorOf(node, options.behaviors).params;
  const live = sensors.filter((node) => timingOf(node.operator as SensorSpec, paramsOf(node)) !== "recorded");
  refuseWorldly(live.filter((node) => node.operator?.access?.(paramsOf(node)).length));

  const captures = new Map<string, Capture>();
  const earliest = (): Micros =>
    Math.min(...[...captures.values()].map(({ objects }) => objects[0]?.time ?? Infinity));
  const bytes = MOST_BYTES / sensors.length;
  for (const node of sensors) {
    if (!live.includes(node)) captures.set(node.name, await capture(node, undefined, bytes, options));
  }
  const liveStart = Number.isFinite(earliest()) ? earliest() : 0;
  for (const node of live)
    captures.set(node.name, await capture(node, new VirtualClock(liveStart), bytes, options));

  const start = earliest();
  if (start === Infinity) {
    throw new MistakeError({
      message: `No sensor gave an object in ${formatDuration(options.duration)}, so there is nothing to simulate.`,
      hint: "A simulation needs recorded input, or sensors that keep time by context.clock.",
    });
  }
  const end = Math.min(start + options.duration, ...[...captures.values()].map(({ cutAt }) => cutAt));
  const isCut = [...captures.values()].some(
    ({ objects, cutAt }) => cutAt < Infinity || (objects.at(-1)?.time ?? start) >= end,
  );
  if (isCut) {
    const reason = end < start + options.duration ? "which is all that fits in memory" : "as --duration says";
    options.report({
      type: "note",
      message: `Using the first ${formatDuration(end - start)} of the input, ${reason}.`,
    });
  }
  return new Map(
    [...captures].map(([name, { objects }]) => [name, objects.filter(({ time }) => time < end)]),
  );
}

function refuseWorldly(sensors: readonly WorkflowNode[]): void {
  if (sensors.length === 0) return;
  throw new MistakeError(
    ...sensors.map(({ name, location }) => ({
      message: `"${name}" listens to the real world, which a simulation does not have.`,
      hint: 'Save some input with "tutti record FLOW FILE", and add "--recording FILE".',
      location,
    })),
  );
}

async function capture(
  node: WorkflowNode,
  virtual: VirtualClock | undefined,
  mostBytes: number,
  { behaviors, duration, report }: CaptureOptions,
): Promise<Capture> {
  const version = { serial: 1, workflow: { name: node.name, nodes: [node] }, behaviors };
  const run = new RunController(version, { clock: virtual ?? realClock, mode: modeOf([node]), report });
  const objects: Sensed[] = [];
  let cutAt = Infinity;
  let bytes = 0;
  for (const port of portNamesOf(node)) {
    run.taps.add(`${node.name}.${port}`, (value, { time }) => {
      if (cutAt < Infinity) return;
      bytes += OBJECT_BYTES + sizeOf(value);
      if (bytes > mostBytes || time >= (objects[0]?.time ?? time) + duration) {
        cutAt = time;
        void run.stop();
      } else objects.push({ time, port, value: copyPlain(value, { bytes: 0 }) });
    });
  }
  await run.start();
  if (virtual) {
    const limit = virtual.now() + duration + SECOND;
    // A sensor may await between its objects.
    while (cutAt === Infinity && virtual.step(limit)) await undefined;
    void run.abort();
  }
  await run.finished;
  return { objects: objects.sort((a, b) => a.time - b.time), cutAt };
}
