import { FaultError, messageOf } from "../../core/errors.ts";
import { type Inlet, MAIN_PORT } from "../../core/stream.ts";
import { isRecord } from "../../core/value-path.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import { Pressure } from "../../engine/channel/pressure.ts";
import type { Waiting } from "../../engine/task/backlog.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import { type Behavior, DEFAULT_QUEUE, type WorkflowNode } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import { THREADS } from "../worker/threads.ts";

const DEEPEST = 12;
const MOST_MEMBERS = 2_000;

function mean(scores: readonly number[]): number {
  return scores.length === 0 ? 1 : scores.reduce((a, b) => a + b) / scores.length;
}

function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value);
}

/** For operators with no `compare`: numbers agree by their ratio, and lists and records member by member. */
export function likeness(a: unknown, b: unknown, depth = 0): number {
  if (Object.is(a, b) || a === b || depth === DEEPEST) return 1;
  if (typeof a === "number" && typeof b === "number")
    return Math.max(0, 1 - Math.abs(a - b) / Math.max(Math.abs(a), Math.abs(b))) || 0;
  if (isList(a) && isList(b)) {
    const length = Math.max(a.length, b.length);
    const count = Math.min(length, MOST_MEMBERS);
    const places = Array.from({ length: count }, (_, index) => Math.floor((index * length) / count));
    return mean(places.map((place) => likeness(a[place], b[place], depth + 1)));
  }
  if (!isRecord(a) || !isRecord(b)) return 0;
  return mean(Object.keys({ ...a, ...b }).map((name) => likeness(a[name], b[name], depth + 1)));
}

/** Runs one node alone on what its operator was given, and gives its results by id. */
async function resultsOf(
  node: WorkflowNode,
  behavior: Behavior,
  inputs: readonly Waiting[],
): Promise<Map<number, unknown>> {
  const results = new Map<number, unknown>();
  let fail = (_error: unknown): void => {};
  const alone = { ...node, inputs: node.inputs.slice(0, 1), fusion: undefined, queue: DEFAULT_QUEUE };
  const part = new ProcessorTask(alone, behavior, {
    clock: realClock,
    mode: "recorded",
    pressure: new Pressure(),
    ...THREADS,
    workflow: "",
    report: () => {},
    wake: () => {},
    fail: (error) => fail(error),
  });
  part.outlet(MAIN_PORT).connect(tapOf((value, { id }) => results.set(id, value)));
  try {
    await part.open();
    await new Promise<void>((resolve, reject) => {
      fail = reject;
      part.outlet(MAIN_PORT).whenEnded(resolve);
      const inlet = part.inlets[0] as Inlet;
      for (const { value, header } of inputs) inlet.push(value, header);
      inlet.end();
    });
  } finally {
    await part.close();
  }
  return results;
}

/** How well each behavior agrees with the first. A result that only one of them gives does not agree at all. */
export async function measureAgreement(node: WorkflowNode, inputs: readonly Waiting[]): Promise<number[]> {
  const [first, ...others] = node.behaviors;
  const best = await resultsOf(node, first as Behavior, inputs);
  if (best.size === 0) return [];
  const compare = (a: unknown, b: unknown): number => {
    try {
      const score = node.operator?.compare ? node.operator.compare(a, b) : likeness(a, b);
      if (!(score >= 0 && score <= 1)) throw new Error(`it gave ${score}, which is not from 0 to 1`);
      return Number(score);
    } catch (error) {
      throw new FaultError("operator-failed", `${node.name}: its "compare" failed: ${messageOf(error)}`);
    }
  };
  const agreements = [1];
  for (const behavior of others) {
    const results = await resultsOf(node, behavior, inputs);
    const ids = [...new Set([...best.keys(), ...results.keys()])];
    agreements.push(
      mean(ids.map((id) => (best.has(id) && results.has(id) ? compare(best.get(id), results.get(id)) : 0))),
    );
  }
  return agreements;
}
