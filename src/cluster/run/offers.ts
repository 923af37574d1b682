import type { Cancel } from "../../core/clock.ts";
import type { Eventually } from "../../core/eventually.ts";
import { allOf } from "../../core/eventually.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import { keepsOperator } from "../../engine/run/node-changes.ts";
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
  readonly servers = new Map<string, CallServer>();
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
    for (const [name, { node }] of this.servers) {
      if (!this.nodes.has(name) || !keepsOperator(node, this.context.graph.node(name)))
        this.closeServer(name);
    }
  }

  /** Leaves a node to other peers for a while. False if it does so already. */
  shun(node: string): boolean {
    const { clock } = this.context;
    if (!this.nodes.delete(node)) return false;
    this.shunnedUntil.set(node, clock.now() + SHUNNED_FOR);
    clock.defer(() => this.closeServer(node));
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

  serverOf(node: string): CallServer {
    const { context } = this;
    const server =
      this.servers.get(node) ?? new CallServer(context.graph.node(node), context.environmentFor(node));
    this.servers.set(node, server);
    return server;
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

  private closeServer(node: string): void {
    const closing = this.servers.get(node)?.close();
    this.servers.delete(node);
    if (closing) this.closing.add(closing);
    void closing?.then(() => this.closing.delete(closing));
  }
}
