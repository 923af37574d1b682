import { MistakeError, messageOf } from "../../core/errors.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { applyOrder } from "../../workflow/orders.ts";
import { isElsewhere } from "./node-kinds.ts";

import type { Decision, RunState } from "./run-state.ts";
import type { Version } from "./version.ts";

/** One part of an order, and what it changes. */
type Part = readonly [subject: string, order: unknown];

function partsOf(order: unknown): Part[] {
  const { goal, ...rest } = order as Record<string, unknown>;
  const parts = ["atMost", "atLeast", "set", "pin"].flatMap((kind) =>
    Object.entries(rest[kind] ?? {}).map(
      ([name, value]): Part => [`${kind} ${name}`, { [kind]: { [name]: value } }],
    ),
  );
  return goal === undefined ? parts : [["goal", { goal }], ...parts];
}

/** Leaves out the parameters of nodes whose operators only other peers have, and can check. */
function checkableHere({ nodes }: Workflow, order: unknown): unknown {
  const set = ownMember(order, "set");
  if (!isRecord(set)) return order;
  const isRemote = (target: string): boolean =>
    nodes.some((node) => isElsewhere(node) && target.startsWith(`${node.name}.`));
  return {
    ...(order as object),
    set: Object.fromEntries(Object.entries(set).filter(([key]) => !isRemote(key))),
  };
}

/** A version's workflow, as the orders of its `control` nodes have changed it. Orders travel in the run state. */
export class Orders {
  workflow: Workflow;
  /** The node that gave the latest order. */
  from: string | undefined;
  private readonly state: RunState;
  private readonly serial: number;
  private readonly applied = new WeakSet<Decision>();
  private isGiving = false;

  constructor(state: RunState, { workflow, serial }: Version) {
    this.state = state;
    this.workflow = workflow;
    this.serial = serial;
  }

  /** Throws a `MistakeError`, and changes nothing, if any part of the order is wrong. */
  give(order: unknown, from: string): void {
    this.workflow = applyOrder(this.workflow, checkableHere(this.workflow, order));
    this.from = from;
    this.isGiving = true;
    for (const [subject, part] of partsOf(order)) {
      this.state.decide("order", { order: part, from }, this.serial, subject);
      this.applied.add(this.state.get("order", subject) as Decision);
    }
    this.isGiving = false;
  }

  /** Applies the orders that other peers have given, and gives the reasons for those that it refuses. */
  catchUp(): string[] {
    if (this.isGiving) return [];
    let waiting = this.state
      .all("order")
      .filter((each) => each.serial === this.serial && !this.applied.has(each));
    for (const decision of waiting) this.applied.add(decision);
    let refusals: string[] = [];
    // Only the last order for each parameter is kept, so one may be valid only after a later one for another.
    for (let before = Infinity; waiting.length < before && waiting.length > 0; ) {
      before = waiting.length;
      refusals = [];
      waiting = waiting.filter(({ value: { order, from } }) => {
        try {
          this.workflow = applyOrder(this.workflow, checkableHere(this.workflow, order));
          this.from = from;
          return false;
        } catch (error) {
          if (!(error instanceof MistakeError)) throw error;
          return refusals.push(`An order from ${from} was refused: ${messageOf(error)}`);
        }
      });
    }
    return refusals;
  }
}
