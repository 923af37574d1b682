import { MistakeError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { isHelper, usesTimers } from "./node-kinds.ts";

const DEFAULT_HOLD = 10 * SECOND;

/** Carries one port's objects to one input. */
export interface Channel {
  /** The same on every peer, and in every version that has this edge. */
  readonly key: string;
  readonly from: string;
  readonly port: string;
  readonly to: string;
  readonly input: number;
  readonly feedback: boolean;
}

/** One version of a workflow, compiled: a task for each node, by name, and the channels between them. */
export class Graph {
  /** Each comes after those that it reads from, feedback aside. */
  readonly nodes: readonly WorkflowNode[];
  readonly sensors: readonly string[];
  private readonly fixed: ReadonlySet<string> | undefined;
  private readonly byName: ReadonlyMap<string, WorkflowNode>;
  private readonly incoming = new Map<string, Channel[]>();
  private readonly outgoing = new Map<string, Channel[]>();
  private readonly sources = new Map<string, readonly string[]>();
  private readonly ancestors = new Map<unknown, Set<string>>();

  /** `fixed` names the nodes that cannot move. Without it, none can. */
  constructor(nodes: readonly WorkflowNode[], fixed?: ReadonlySet<string>) {
    this.nodes = nodes;
    this.fixed = fixed;
    this.byName = new Map(nodes.map((node) => [node.name, node]));
    for (const { name } of nodes) this.outgoing.set(name, []);
    for (const { name: to, inputs } of nodes) {
      const channels = inputs.map(({ node: from, port, feedback }, input) => {
        return { key: `${from}.${port}>${to}.${input}`, from, port, to, input, feedback };
      });
      this.incoming.set(to, channels);
      for (const channel of channels) this.outgoing.get(channel.from)?.push(channel);
      const above = channels.flatMap(({ from, feedback }) => (feedback ? [] : this.sensorsOf(from)));
      this.sources.set(to, inputs.length === 0 ? [to] : [...new Set(above)]);
    }
    this.sensors = nodes.filter(({ inputs }) => inputs.length === 0).map(({ name }) => name);
  }

  find(name: string): WorkflowNode | undefined {
    return this.byName.get(name);
  }

  node(name: string): WorkflowNode {
    const node = this.byName.get(name);
    if (node) return node;
    const hint = suggest(name, [...this.byName.keys()]);
    throw new MistakeError({ message: `There is no node "${name}".`, hint });
  }

  inputs(name: string): readonly Channel[] {
    return this.incoming.get(name) ?? [];
  }

  outputs(name: string): readonly Channel[] {
    return this.outgoing.get(name) ?? [];
  }

  isSensor(name: string): boolean {
    return this.incoming.get(name)?.length === 0;
  }

  isFixed(name: string): boolean {
    const node = this.byName.get(name);
    return node !== undefined && (!this.fixed || this.fixed.has(name) || isHelper(node));
  }

  /** Between nodes that cannot move, nothing is ever sent again, so a call will do. */
  isDirect({ from, to }: Channel): boolean {
    return this.isFixed(from) && this.isFixed(to);
  }

  /** The sensors that a node's objects come from. */
  sensorsOf(name: string): readonly string[] {
    return this.sources.get(name) ?? [];
  }

  /** The node whose peer this one had best share. */
  leadOf(name: string): string | undefined {
    const inputs = this.inputs(name);
    return (inputs[this.node(name).fusion?.lead ?? -1] ?? inputs.find(({ feedback }) => !feedback))?.from;
  }

  /** How long senders keep live objects for a node that they cannot reach. */
  hold(name: string): Micros {
    const hold = this.find(name)?.routing.options.hold;
    return typeof hold === "number" ? hold : DEFAULT_HOLD;
  }

  get longestHold(): Micros {
    return this.nodes.reduce((longest, { name }) => Math.max(longest, this.hold(name)), 0);
  }

  /** Whether any node from here on has timers. */
  keepsTime(name: string): boolean {
    return this.leadsTo(name, usesTimers);
  }

  /** Whether a node, or any that its objects go on to, passes the test. Answers are kept for each `test`. */
  leadsTo(name: string, test: (node: WorkflowNode) => boolean): boolean {
    let found = this.ancestors.get(test);
    if (!found) {
      found = new Set(this.nodes.filter(test).map((node) => node.name));
      for (const each of found) for (const { from } of this.inputs(each)) found.add(from);
      this.ancestors.set(test, found);
    }
    return found.has(name);
  }
}
