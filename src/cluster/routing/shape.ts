import { type Micros, SECOND } from "../../core/time.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";

const DEFAULT_HOLD = 10 * SECOND;

/** Nodes go by their indexes. */
export interface Edge {
  readonly from: number;
  readonly port: string;
  readonly to: number;
  readonly input: number;
  readonly feedback: boolean;
}

/** What routing needs to know of a workflow's graph. */
export class Shape {
  readonly nodes: readonly WorkflowNode[];
  readonly sensors: readonly number[];
  private readonly incoming: readonly (readonly Edge[])[];
  private readonly outgoing: readonly (readonly Edge[])[];
  private readonly sources: (readonly number[])[] = [];

  constructor({ nodes }: Workflow) {
    this.nodes = nodes;
    const indexes = new Map(nodes.map(({ name }, index) => [name, index]));
    this.incoming = nodes.map(({ inputs }, to) =>
      inputs.map(({ node, port, feedback }, input) => ({
        from: indexes.get(node) as number,
        port,
        to,
        input,
        feedback,
      })),
    );
    const outgoing = nodes.map((): Edge[] => []);
    for (const edge of this.incoming.flat()) outgoing[edge.from]?.push(edge);
    this.outgoing = outgoing;
    this.sensors = [...nodes.keys()].filter((node) => this.isSensor(node));
    for (const node of nodes.keys()) {
      const above = this.inputs(node).flatMap(({ from, feedback }) => (feedback ? [] : this.sensorsOf(from)));
      this.sources.push(this.isSensor(node) ? [node] : [...new Set(above)]);
    }
  }

  node(index: number): WorkflowNode {
    return this.nodes[index] as WorkflowNode;
  }

  isSensor(node: number): boolean {
    return this.inputs(node).length === 0;
  }

  inputs(node: number): readonly Edge[] {
    return this.incoming[node] ?? [];
  }

  outputs(node: number): readonly Edge[] {
    return this.outgoing[node] ?? [];
  }

  /** The sensors that a node's objects come from. */
  sensorsOf(node: number): readonly number[] {
    return this.sources[node] ?? [];
  }

  /** The node whose peer this one had best share. */
  leadOf(node: number): number | undefined {
    const forward = this.inputs(node).find(({ feedback }) => !feedback);
    const lead = this.node(node).fusion?.lead;
    return (lead === undefined ? forward : this.inputs(node)[lead])?.from;
  }

  /** Whether any node from here on has timers. A peer need not have the operators that it does not run. */
  keepsTime(start: number): boolean {
    return this.leadsTo(start, ({ use, operator }) =>
      operator ? "onTimer" in operator || "onEnd" in operator : use !== undefined,
    );
  }

  hold(node: number): Micros {
    const { hold } = this.node(node).routing.options;
    return typeof hold === "number" ? hold : DEFAULT_HOLD;
  }

  /** Whether a node, or any that its objects go on to, passes the test. */
  leadsTo(start: number, test: (node: WorkflowNode) => boolean): boolean {
    const reached = new Set([start]);
    for (const node of reached) {
      if (test(this.node(node))) return true;
      for (const { to } of this.outputs(node)) reached.add(to);
    }
    return false;
  }
}
