import type { Cancel } from "../../core/clock.ts";
import type { Eventually } from "../../core/eventually.ts";
import { allOf } from "../../core/eventually.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import { keepsOperator } from "../../engine/run/node-changes.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { DansNodes } from "../dans/dans-nodes.ts";
import { isDans } from "../dans/dans-nodes.ts";
import type { Directory } from "../directory/types.ts";
import { CallServer } from "../spread/call-server.ts";
import type { SharedVersion } from "./deployment.ts";
import type { RunContext } from "./run-context.ts";

/** How long a peer on which a node failed leaves it to others. */
const SHUNNED_FOR = 5 * SECOND;

/** The nodes of a run that this peer would take on, its places in their pools, and the calls that it serves for them. */
export class Offers {
  readonly nodes = new Set<string>();
  /** By node, and by copy where the node is parallel. */
  private readonly servers = new Map<string, CallServer>();
  private readonly context: RunContext;
  private readonly directory: Directory;
  private readonly dansNodes: DansNodes;
  private readonly shunnedUntil = new Map<string, Micros>();
  private readonly closing = new Set<Promise<void>>();
  private memberships: Cancel[] = [];

  constructor(context: RunContext, directory: Directory, dansNodes: DansNodes) {
    this.context = context;
    this.directory = directory;
    this.dansNodes = dansNodes;
  }

  follow(version: SharedVersion): void {
    const fit = version.workflow.nodes.filter((node) => !version.fixed.has(node.name) && version.fits(node));
    // Joining first keeps its place in the pools that both versions use.
    const pools = [...new Set(fit.map(version.poolOf))].map((pool) => this.directory.join(pool));
    this.withdraw();
    this.context.run.options.threads?.prepare?.(fit);
    for (const { name } of fit) this.nodes.add(name);
    this.memberships = [...pools, ...fit.filter(isDans).map(({ name }) => this.dansNodes.serve(name))];
    this.closeServers(
      (node) => !this.nodes.has(node.name) || !keepsOperator(node, this.context.graph.node(node.name)),
    );
  }

  /** Leaves a node to other peers for a while. False if it does so already. */
  shun(node: string): boolean {
    const { clock } = this.context;
    if (!this.nodes.delete(node)) return false;
    this.shunnedUntil.set(node, clock.now() + SHUNNED_FOR);
    clock.defer(() => this.closeServers(({ name }) => name === node));
    return true;
  }

  get isShunning(): boolean {
    return this.shunnedUntil.size > 0;
  }

  /** Says whether it offers more than before. */
  tick(): boolean {
    const { size } = this.nodes;
    for (const [node, until] of this.shunnedUntil) {
      if (until <= this.context.clock.now() && this.shunnedUntil.delete(node)) this.nodes.add(node);
    }
    return this.nodes.size > size;
  }

  serverOf(node: string, copy?: number): CallServer {
    const { context } = this;
    const key = `${copy} ${node}`;
    const server =
      this.servers.get(key) ?? new CallServer(context.graph.node(node), context.environmentFor(node), copy);
    this.servers.set(key, server);
    return server;
  }

  servedFor(name: string): number {
    return [...this.servers.values()].reduce(
      (sum, { node, served }) => sum + (node.name === name ? served : 0),
      0,
    );
  }

  withdraw(): void {
    this.nodes.clear();
    this.shunnedUntil.clear();
    for (const leave of this.memberships.splice(0)) leave();
  }

  /** The servers' counts can still be read. */
  close(): Eventually {
    this.withdraw();
    return allOf([...this.closing, ...[...this.servers.values()].map((server) => server.close())]);
  }

  private closeServers(isDue: (node: WorkflowNode) => boolean): void {
    for (const [key, server] of this.servers) {
      if (!isDue(server.node)) continue;
      const closing = server.close();
      this.servers.delete(key);
      if (closing) this.closing.add(closing);
      void closing?.then(() => this.closing.delete(closing));
    }
  }
}
