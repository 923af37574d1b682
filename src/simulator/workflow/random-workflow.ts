import { mixHash } from "../../core/hash.ts";
import type { Operator, ProcessorSpec } from "../../core/operator.ts";
import { pick, type Random, randomInteger } from "../../core/random.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { MATCH_RULES } from "../../workflow/definition.ts";
import { type Row, recordedSensor } from "./stand-ins.ts";

const ROOMS = ["hall", "loft", "yard"];

/** JSON, less the padding that makes a value as large as a frame. */
export function showValue(value: unknown): string {
  return JSON.stringify(value, (name, member) => (name === "padding" ? member.length : member));
}

function digest(value: unknown): number {
  if (typeof value === "number") return value;
  if (!isRecord(value) && !Array.isArray(value)) return 0;
  if ("level" in value) return digest(value.level);
  return Object.values(value).reduce((hash: number, member) => mixHash(hash, digest(member)), 1) % 1_000_003;
}

function reading(level: number): { level: number; room: string | undefined } {
  return { level: level % 1_000_003, room: ROOMS[level % ROOMS.length] };
}

/** Each result depends on all that went before it, so one object lost, repeated or out of place shows. */
const STATEFUL: Readonly<Record<string, ProcessorSpec>> = {
  chain: {
    process(value, { state }) {
      state.sum = mixHash(Number(state.sum ?? 0), digest(value));
      return reading(state.sum as number);
    },
  },
  settle: {
    process(value, { state, time, setTimer }) {
      state.sum = mixHash(Number(state.sum ?? 0), digest(value));
      setTimer(time + (digest(value) % 60) * MILLISECOND);
    },
    onTimer: ({ state }) => reading(state.sum as number),
    onEnd: ({ state, time }) => reading(mixHash(state.sum as number, time)),
  },
};

const STATELESS: Readonly<Record<string, ProcessorSpec>> = {
  map: {
    stateless: true,
    process: (value) => ({ ...reading(digest(value) + 7), padding: ownMember(value, "padding") ?? "" }),
  },
  thin: {
    stateless: true,
    process: (value) => (digest(value) % 3 === 0 ? undefined : reading(digest(value))),
  },
  twice: {
    stateless: true,
    process(value, { emit }) {
      if (digest(value) % 4 === 0) emit(reading(digest(value) + 1));
      return reading(digest(value));
    },
  },
};

/** Some times are equal, and some sensors end early. */
function randomRows(random: Random, length: Micros, padding: string): Row[] {
  const period = randomInteger(random, 20, 90) * MILLISECOND;
  const end = random() < 0.2 ? length * random() : length;
  const rows: Row[] = [];
  for (let time = randomInteger(random, 0, period); time < end || rows.length === 0; ) {
    rows.push({ time, value: { ...reading(randomInteger(random, 0, 999)), padding } });
    time += random() < 0.1 ? 0 : randomInteger(random, 1, (2 * period) / MILLISECOND) * MILLISECOND;
  }
  return rows;
}

function randomInputs(random: Random, outputs: readonly string[]): Record<string, unknown> {
  const recent = (): string => pick(random, outputs.slice(-3));
  const kind = random();
  if (kind < 0.4) return { from: recent() };
  const from: Record<string, unknown> = { a: recent(), b: pick(random, outputs) };
  if (kind < 0.55) return { from };
  const match = pick(random, MATCH_RULES);
  if (match !== "all" && random() < 0.3)
    from.c = { node: pick(random, outputs), optional: true, match: "latest" };
  return { from, match, window: randomInteger(random, 10, match === "all" ? 30 : 120) };
}

export type Nodes = Readonly<Record<string, Readonly<Record<string, unknown>>>>;

/** They change no result. An edit to `build` opens the operator again, and one to `tuning` does not. */
export const PARAMS = {
  tuning: { type: "number", summary: "Unused.", default: 0, adjustable: true },
  build: { type: "number", summary: "Unused.", default: 0 },
} as const;

export function isStateless(use: unknown): boolean {
  return String(use) in STATELESS;
}

/** Several stages over recorded input that lasts for `length`. Every node leads to one that uses `collect`. */
export function randomWorkflow(
  random: Random,
  length: Micros,
  valueBytes: number,
): { nodes: Nodes; operators: Map<string, Operator> } {
  const operators = new Map<string, Operator>(
    Object.entries({ ...STATEFUL, ...STATELESS }).map(([use, operator]) => [
      use,
      { ...operator, params: PARAMS },
    ]),
  );
  const nodes: Record<string, Record<string, unknown>> = {};
  const outputs: string[] = [];
  const keyed = (): Record<string, unknown> => (random() < 0.3 ? { key: "room" } : {});
  for (let left = randomInteger(random, 1, 3); left > 0; left--) {
    const sensor = `sensor${left}`;
    operators.set(sensor, recordedSensor(randomRows(random, length, "x".repeat(valueBytes))));
    nodes[sensor] = { use: sensor, ...keyed() };
    outputs.push(sensor);
  }
  const stages = randomInteger(random, 2, 6);
  for (let stage = 1; stage <= stages; stage++) {
    const inputs = randomInputs(random, outputs);
    const use = pick(random, Object.keys(random() < 0.55 ? STATEFUL : STATELESS));
    const spreads =
      use in STATELESS && inputs.match !== "unique" && inputs.match !== "between" && random() < 0.5;
    nodes[`stage${stage}`] = { use, ...inputs, ...keyed(), ...(spreads && { routing: "spread" }) };
    // Several of these in a row can fill the usual queue, which would then drop by its policy and through no fault.
    if (inputs.match === "all")
      nodes[`stage${stage}`] = { ...nodes[`stage${stage}`], queue: { size: 100_000 } };
    if (inputs.match && inputs.match !== "between" && random() < 0.3) outputs.push(`stage${stage}.unmatched`);
    outputs.push(`stage${stage}`);
  }
  if (random() < 0.2) {
    const from = { a: pick(random, outputs), back: { node: "echo", feedback: true } };
    nodes.loop = { use: "chain", from };
    nodes.echo = { use: "thin", from: "loop" };
    outputs.push("loop");
  }
  const wiring = JSON.stringify(Object.values(nodes).map(({ from }) => from));
  const unread = outputs.filter(
    (output) => output === "loop" || !wiring.includes(`"${output}"`) || random() < 0.15,
  );
  for (const [index, from] of unread.entries()) nodes[`out${index}`] = { use: "collect", from };
  return { nodes, operators };
}
