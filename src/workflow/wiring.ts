import type { Kind } from "../core/kinds.ts";
import { MAIN_PORT, UNMATCHED_PORT } from "../core/stream.ts";
import { suggest } from "../core/suggest.ts";
import { askOperator } from "./behaviors.ts";
import type { Input } from "./graph.ts";
import type { PlacedInput } from "./inputs.ts";
import type { DraftNode } from "./node.ts";
import { describe } from "./read.ts";

const KIND_NAMES: Readonly<Record<Kind, string>> = {
  any: "anything",
  number: "numbers",
  boolean: "booleans",
  text: "text",
  record: "records",
  video: "video frames",
  audio: "audio blocks",
};

type Ports = ReadonlyMap<string, Kind>;

function portsOf({ node, place, understood }: DraftNode, kindOf: (input: Input) => Kind): Ports | undefined {
  if (!understood) return undefined;
  const { operator, inputs, fusion } = node;
  const [merged = "any", ...others] = new Set(inputs.map(kindOf));
  const incoming = fusion ? "record" : others.length === 0 ? merged : "any";
  const declared = new Map<string, Kind | "input">();
  if (operator?.role !== "actuator" || operator.output) {
    declared.set(MAIN_PORT, operator ? (operator.output ?? "any") : "input");
  }
  for (const { params } of operator?.ports ? node.behaviors : []) {
    const named = askOperator(place, "ports", () => Object.entries(operator?.ports?.(params) ?? {}));
    for (const [port, kind] of named ?? []) declared.set(port, kind);
  }
  const lead = fusion && inputs[fusion.lead];
  if (fusion && fusion.match !== "combine") declared.set(UNMATCHED_PORT, lead ? kindOf(lead) : "any");
  return new Map([...declared].map(([port, kind]) => [port, kind === "input" ? incoming : kind]));
}

function acceptedKinds({ node: { operator, behaviors }, place, understood }: DraftNode): readonly Kind[] {
  if (!operator || operator.role === "sensor") return ["any"];
  const params = behaviors[0]?.params ?? {};
  const byParams = understood ? askOperator(place, "accepts", () => operator.accepts?.(params)) : undefined;
  return byParams ?? [operator.input ?? "any"];
}

function checkPort({ input, sourcePlace }: PlacedInput, source: DraftNode, ports: Ports): void {
  if (ports.has(input.port)) return;
  if (ports.size === 0) {
    sourcePlace.report(
      `"${input.node}" is an actuator, and emits nothing.`,
      "Read from the node that feeds it.",
    );
    return;
  }
  let hint = suggest(input.port, [...ports.keys()]);
  if (input.port === UNMATCHED_PORT) hint = 'Only a node with a "window" has this port.';
  else if (ports.size === 1 && !source.node.operator?.ports) {
    hint = `It has no named outputs: write ${input.node} alone. To take a member of its value, use a pick node.`;
  }
  sourcePlace.report(`The node "${input.node}" has no port ${describe(input.port)}.`, hint);
}

function checkKinds(draft: DraftNode, kindOf: (input: Input) => Kind): void {
  const accepted = acceptedKinds(draft);
  const fits = (kind: Kind): boolean => kind === "any" || accepted.includes("any") || accepted.includes(kind);
  const takes = `"${draft.node.name}" takes ${accepted.map((kind) => KIND_NAMES[kind]).join(" or ")}`;
  const hint = draft.node.operator?.params?.path
    ? 'Name a member of the value with the parameter "path".'
    : undefined;
  if (draft.node.fusion) {
    if (fits("record")) return;
    draft.place
      .at("from")
      .report(
        `${takes}, but fusing its inputs gives records.`,
        hint ?? "Fuse in a node of its own, and pick a member.",
      );
    return;
  }
  for (const { input, sourcePlace } of draft.inputs) {
    if (fits(kindOf(input))) continue;
    sourcePlace.report(
      `${takes}, but "${input.node}" emits ${KIND_NAMES[kindOf(input)]}.`,
      hint ?? "Read from another node, or put one between them that converts.",
    );
  }
}

/** Checks that each input names a node and a port that exist, and carries what its reader takes. */
export function checkWiring(ordered: readonly DraftNode[], drafts: ReadonlyMap<string, DraftNode>): void {
  const ports = new Map<string, Ports | undefined>();
  const kindOf = ({ node, port }: Input): Kind => ports.get(node)?.get(port) ?? "any";
  for (const draft of ordered) ports.set(draft.node.name, portsOf(draft, kindOf));
  for (const draft of ordered) {
    for (const entry of draft.inputs) {
      const { node } = entry.input;
      const [source, sourcePorts] = [drafts.get(node), ports.get(node)];
      if (source && sourcePorts) checkPort(entry, source, sourcePorts);
      if (source) continue;
      const others = [...drafts.keys()].filter((name) => name !== draft.node.name);
      const hint = node.includes(",") ? `Put a list in brackets: [${node}].` : suggest(node, others);
      entry.sourcePlace.report(`Unknown node ${describe(node)}.`, hint);
    }
    checkKinds(draft, kindOf);
  }
}
