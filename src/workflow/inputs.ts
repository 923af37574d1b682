import { MAIN_PORT } from "../core/stream.ts";
import { suggest } from "../core/suggest.ts";
import { isRecord, ownMember } from "../core/value-path.ts";
import { MATCH_RULES, NODE_MATCH_RULES, ROTATION_KINDS } from "./definition.ts";
import type { FusionSettings, Input, Rotation } from "./graph.ts";
import { INPUT_KEYS, isAnnotation } from "./keys.ts";
import type { Place } from "./place.ts";
import {
  checkName,
  describe,
  present,
  readBoolean,
  readChoice,
  readDuration,
  readKeys,
  readMap,
  readText,
  reportType,
} from "./read.ts";

export interface PlacedInput {
  readonly input: Input;
  readonly place: Place;
  /** Where the name of the node stands. */
  readonly sourcePlace: Place;
}

export interface NodeInputs {
  /** Those that could be read. */
  readonly inputs: readonly PlacedInput[];
  /** Those that could not be read count too. */
  readonly inputCount: number;
  readonly fusion: FusionSettings | undefined;
}

type Written = Partial<Record<"from" | "window" | "match" | "lead" | "wait" | "initial", unknown>>;

function readRotations(written: Readonly<Record<string, unknown>>, place: Place): Rotation[] | undefined {
  const rotations = ROTATION_KINDS.flatMap((kind) =>
    [written[kind] ?? []].flat().flatMap((item, index) => {
      const path = readText(item, Array.isArray(written[kind]) ? place.at(kind).at(index) : place.at(kind));
      const steps = path?.replace(/\[(\d+|\*)\]/g, ".$1").split(".");
      return steps ? { kind, steps: steps.filter(Boolean) } : [];
    }),
  );
  return rotations.length > 0 ? rotations : undefined;
}

function readInput(value: unknown, place: Place, name: string | undefined): PlacedInput | undefined {
  const written = isRecord(value) ? (readKeys(value, place, INPUT_KEYS) ?? {}) : { node: value };
  const sourcePlace = isRecord(value) ? place.at("node") : place;
  const settings = {
    optional: readBoolean(written.optional, place.at("optional")) ?? false,
    feedback: readBoolean(written.feedback, place.at("feedback")) ?? false,
    match: readChoice(written.match, place.at("match"), MATCH_RULES),
    window: readDuration(written.window, place.at("window"), 1),
    rotations: readRotations(written, place),
  };
  if (settings.match === "all" || settings.match === "unique") {
    place
      .at("match")
      .report(
        `An input's own match cannot be "${settings.match}".`,
        "Set it on the node, or use nearest, latest, interpolate or between.",
      );
  }
  if (written.node === undefined)
    return place.reportKey('This input has no "node".', "Name the node that it reads from.");
  if (typeof written.node !== "string") {
    return reportType(
      sourcePlace,
      "a node's name",
      written.node,
      "Write it like camera, or both.unmatched for a port.",
    );
  }
  const [node = "", ...rest] = written.node.split(".");
  const port = rest.length > 0 ? rest.join(".") : MAIN_PORT;
  return { input: present({ name: name ?? node, node, port, ...settings }), place, sourcePlace };
}

/** Two ports of one node would share its name, which matters only where the value has a member for each. */
function nameApart(entries: readonly PlacedInput[], fused: boolean): PlacedInput[] {
  const names = new Set<string>();
  const sources = new Set<string>();
  return entries.map((entry) => {
    const { name, node, port } = entry.input;
    const source = `${node}.${port}`;
    const clashes = names.has(name);
    if (clashes && (fused || sources.has(source))) {
      entry.place.report(
        `Two inputs are named ${describe(name)}.`,
        `Name each in a map, like { first: ${node}, second: ${source} }.`,
      );
    }
    names.add(name);
    sources.add(source);
    return clashes ? { ...entry, input: { ...entry.input, name: source } } : entry;
  });
}

function readFrom(from: unknown, place: Place): (PlacedInput | undefined)[] {
  if (from === undefined) return [];
  if (Array.isArray(from)) return from.map((item, index) => readInput(item, place.at(index), undefined));
  if (!isRecord(from)) return [readInput(from, place, undefined)];
  const entries = Object.entries(from).filter(
    ([name, item]) => !isAnnotation(name) || sourcesOf([item]).length > 0,
  );
  return entries.map(([name, item]) => {
    checkName(name, place.at(name), "an input");
    return readInput(item, place.at(name), name);
  });
}

/** The names of the nodes that an unchecked `from` mentions. */
export function sourcesOf(from: unknown): string[] {
  return (isRecord(from) ? Object.values(from) : [from].flat())
    .map((item) => ownMember(item, "node") ?? item)
    .flatMap((source) => (typeof source === "string" ? source.split(".", 1) : []));
}

/** Among the nodes, `ui` or `x-axis` is a node's name if it is wired to another or is an output, and else an annotation. */
export function withoutAnnotations(
  entries: [string, unknown][],
  outputs: readonly string[] = [],
): [string, unknown][] {
  const sources = new Set([
    ...sourcesOf(outputs),
    ...entries.flatMap(([, node]) => sourcesOf(ownMember(node, "from"))),
  ]);
  return entries.filter(
    ([name, node]) => !isAnnotation(name) || sources.has(name) || ownMember(node, "from"),
  );
}

function checkLead({ input, place }: PlacedInput): void {
  for (const key of ["optional", "feedback", "match", "window"] as const) {
    if (!input[key]) continue;
    const trait = {
      optional: "be optional",
      feedback: "be feedback",
      match: "have its own match",
      window: "have its own window",
    };
    place
      .at(key)
      .reportKey(
        `The lead input ${describe(input.name)} cannot ${trait[key]}.`,
        `Name another input as "lead", or remove "${key}".`,
      );
  }
}

function reportIdleSettings(written: Written, inputs: readonly PlacedInput[], place: Place): void {
  const hint =
    'Add one to the node, such as "window: 40ms", or write "match: combine". With neither, inputs are merged.';
  const report = (at: Place, key: string): void => at.at(key).reportKey(`"${key}" needs a window.`, hint);
  for (const key of ["match", "lead", "wait"] as const) if (written[key] !== undefined) report(place, key);
  for (const { input, place: at } of inputs) {
    for (const key of ["match", "optional"] as const) if (input[key]) report(at, key);
  }
}

function readCombine(written: Written, inputs: readonly PlacedInput[], place: Place): FusionSettings {
  const hint = "It gives a result whenever any input changes, however old the others are. Remove this key.";
  const refuse = (at: Place, key: string): void =>
    at.at(key).reportKey(`"match: combine" takes no "${key}".`, hint);
  for (const key of ["window", "lead", "wait"] as const) if (written[key] !== undefined) refuse(place, key);
  for (const { input, place: at } of inputs)
    for (const key of ["match", "window"] as const) if (input[key]) refuse(at, key);
  if (inputs.length > 0 && inputs.every(({ input }) => input.feedback))
    place
      .at("from")
      .reportKey("Every input is feedback, so nothing can cause a result.", "Add another input.");
  const initial = readMap(written.initial, place.at("initial"), "{ dark: false }");
  const names = inputs.map(({ input }) => input.name);
  for (const name of Object.keys(initial ?? {})) {
    if (!names.includes(name))
      place
        .at("initial")
        .at(name)
        .reportKey(`Unknown input ${describe(name)}.`, suggest(name, names));
  }
  return present({ window: 0, match: "combine", lead: 0, initial });
}

function checkRotations(inputs: readonly PlacedInput[], fusion: FusionSettings | undefined): void {
  for (const [index, { input, place }] of inputs.entries()) {
    const isBlended =
      index !== fusion?.lead && !input.feedback && (input.match ?? fusion?.match) === "interpolate";
    for (const { kind } of isBlended ? [] : (input.rotations ?? []))
      place
        .at(kind)
        .reportKey(
          `"${kind}" is for an input that is interpolated.`,
          'Give an input other than the lead "match: interpolate", or remove this key.',
        );
  }
}

/** Reads a node's `from`, and the keys that say how its inputs are fused. */
export function readInputs(written: Written, place: Place): NodeInputs {
  const read = readJoinedInputs(written, place);
  if (read.inputs.length === read.inputCount) checkRotations(read.inputs, read.fusion);
  return read;
}

function readJoinedInputs(written: Written, place: Place): NodeInputs {
  const entries = readFrom(written.from, place.at("from"));
  const inputCount = entries.length;
  const readable = entries.filter((entry) => entry !== undefined);
  const ownWindows = readable.flatMap(({ input }) => input.window ?? []);
  const fused = written.match === "combine" || written.window !== undefined || ownWindows.length > 0;
  const inputs = Array.isArray(written.from) ? nameApart(readable, fused) : readable;
  const match = readChoice(written.match, place.at("match"), NODE_MATCH_RULES) ?? "nearest";
  if (match === "combine") {
    if (inputCount < 2)
      place.at("match").report('"combine" joins two or more inputs.', 'List them in "from".');
    return { inputs, inputCount, fusion: readCombine(written, inputs, place) };
  }
  if (written.initial !== undefined)
    place
      .at("initial")
      .reportKey(
        '"initial" needs "match: combine".',
        'Add that. An operator\'s own "initial" goes under "with".',
      );
  const window = readDuration(written.window, place.at("window"), 1);
  const wait = readDuration(written.wait, place.at("wait"), 0);
  const leadName = readText(written.lead, place.at("lead"));
  if (!fused) {
    reportIdleSettings(written, inputs, place);
    return { inputs, inputCount, fusion: undefined };
  }
  if (inputCount < 2) {
    place
      .at("window")
      .reportKey(
        'A "window" fuses two or more inputs.',
        'List them in "from". An operator\'s own window goes under "with".',
      );
    return { inputs, inputCount, fusion: undefined };
  }

  const names = inputs.map(({ input }) => input.name);
  const lead = leadName === undefined ? 0 : names.indexOf(leadName);
  if (inputs.length === inputCount) {
    if (lead >= 0) checkLead(inputs[lead] as PlacedInput);
    else place.at("lead").report(`Unknown input ${describe(leadName)}.`, suggest(leadName ?? "", names));
    for (const [index, { input, place: at }] of inputs.entries()) {
      if (written.window !== undefined || lead < 0 || index === lead || input.window !== undefined) continue;
      at.reportKey(`The input ${describe(input.name)} has no window.`, "Give it one, or give the node one.");
    }
  }
  const widest = ownWindows.reduce((a, b) => Math.max(a, b), 1);
  return {
    inputs,
    inputCount,
    fusion: present({ window: window ?? widest, match, lead: Math.max(lead, 0), wait }),
  };
}
