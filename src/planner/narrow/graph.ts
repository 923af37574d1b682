import { Evaluation } from "../evaluation.ts";
import type { Model, Option } from "../model.ts";
import { combined } from "../rules.ts";
import { sharedCombine } from "../slopes.ts";

/** The work at each cut grows with the square of the nodes that wait there. */
const MOST_WAITING = 6;
const MOST_NODES = 200;
/** The bounds divide by precisions, and the quotients must not overflow. */
const LEAST_PRECISION = 1e-100;

/** An edge, from its sender's side. */
export interface Edge {
  readonly reader: number;
  /** The part of the sender's precision that the reader takes in. */
  readonly share: number;
}

/**
 * A graph whose precision is a sum over paths of products of gains, and that is narrow wherever its order is cut.
 * One more node, after the last, stands for the outcome.
 */
export interface NarrowGraph {
  /** By node. */
  readonly edges: readonly (readonly Edge[])[];
  readonly isSensor: readonly boolean[];
  /** For the cut after each node: the later nodes that read it or one before it, in order. */
  readonly waiting: readonly (readonly number[])[];
}

function edgesOf({ nodes, domains, ends }: Model): Edge[][] | undefined {
  const edges = nodes.map((): Edge[] => []);
  for (const [reader, { inputs, timedInputs }] of nodes.entries()) {
    const how = inputs.length > 1 ? sharedCombine(domains[reader] as Option[], "precision") : "sum";
    if ((how !== "mean" && how !== "sum") || timedInputs.length < inputs.length) return undefined;
    for (const input of inputs) edges[input]?.push({ reader, share: how === "mean" ? 1 / inputs.length : 1 });
  }
  edges[ends[0] as number]?.push({ reader: nodes.length, share: 1 });
  return edges.every(({ length }) => length > 0) ? edges : undefined;
}

/** Whether every precision is its input's times a gain, and none is ever held down to 1. */
function hasOnlyGains(model: Model): boolean {
  const least = new Evaluation(model, "least").sweep(model.domains);
  const most = new Evaluation(model, "most").sweep(model.domains);
  return model.nodes.every(
    ({ inputs, lead }, node) =>
      (least.precision[node] as number) >= LEAST_PRECISION &&
      (model.domains[node] as Option[]).every(
        ({ precision: { gain, fixed, curve, combine } }) =>
          !curve && fixed === 0 && gain * combined(combine, most.precision, inputs, lead) <= 1,
      ),
  );
}

/** Undefined for any other graph. Every node must lead to the one end, with no feedback. */
export function narrowGraphOf(model: Model): NarrowGraph | undefined {
  const edges = model.ends.length === 1 && model.nodes.length <= MOST_NODES && edgesOf(model);
  if (!edges) return undefined;
  const waiting: number[][] = [];
  for (const [node, own] of edges.entries()) {
    const next = new Set([...(waiting.at(-1) ?? []), ...own.map(({ reader }) => reader)]);
    next.delete(node);
    if (next.size > MOST_WAITING) return undefined;
    waiting.push([...next].sort((a, b) => a - b));
  }
  const isSensor = model.nodes.map(({ inputs }) => inputs.length === 0);
  return hasOnlyGains(model) ? { edges, isSensor, waiting } : undefined;
}
