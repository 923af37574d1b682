import { hostname } from "node:os";
import { join } from "node:path";
import { PoolDirectory } from "../../cluster/directory/directory.ts";
import type { PeerEvent, WorkflowEvent } from "../../cluster/peer/deployment.ts";
import { MeshPeer } from "../../cluster/peer.ts";
import type { Publication } from "../../cluster/registry/entry.ts";
import type { NodeStatus } from "../../cluster/run/status.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { messageOf } from "../../core/errors.ts";
import { createExecutor } from "../create-executor.ts";
import { StateStore } from "../state/state-store.ts";
import { drain } from "./drain.ts";
import { toRunEvent } from "./events.ts";
import type { Libp2pSubstrate } from "./network/substrate.ts";
import type { Rpc } from "./rpc.ts";
import { readKeys, SavedNodes } from "./saved-nodes.ts";
import { type Offer, type Screening, screen } from "./screen.ts";
import { KEYS, type PeerReport, REPORT, type WorkflowReport } from "./topics.ts";
import type { MeshEvent } from "./types.ts";

/** A version of a workflow that this peer is to take part in. */
export interface Engagement {
  readonly publication: Publication;
  readonly origin?: PeerId;
  /** Where this peer is the origin, and so has the workflow already. */
  readonly own?: {
    readonly screening: Screening;
    readonly store: StateStore | undefined;
    onEvent(event: WorkflowEvent): void;
  };
}

interface Share extends Engagement {
  readonly screening: Screening;
  readonly failures: Map<string, string>;
  readonly saved: SavedNodes | undefined;
  isFinished: boolean;
}

export interface HostingOptions {
  readonly substrate: Libp2pSubstrate;
  readonly rpc: Rpc;
  readonly offer: Offer;
  /** The folder for nodes' state. */
  readonly state: string | undefined;
  report(event: MeshEvent): void;
  /** A deployed workflow has come to the end of its input. */
  onFinished(publication: Publication): void;
}

/** Several runs of one file may share a mesh, with each other and with its deployment. */
export function slotOf({ publication: { name, version }, origin }: Engagement): string {
  return origin === undefined ? name : `${name}#${version}`;
}

/** Keeps what this peer runs in line with what it has been told of. */
export class Hosting {
  readonly peer: MeshPeer;
  private readonly options: HostingOptions;
  private readonly directory: PoolDirectory;
  private readonly wanted = new Map<string, Engagement>();
  private readonly shares = new Map<string, Share>();
  private readonly changes = new Map<string, Promise<void>>();
  private isClosed = false;

  constructor(options: HostingOptions) {
    const { substrate, offer } = options;
    this.options = options;
    this.directory = new PoolDirectory(substrate, { tags: offer.profile.tags, isFullyLinked: true });
    const report = (event: PeerEvent): void => this.onEvent(event);
    this.peer = new MeshPeer({ substrate, directory: this.directory, createExecutor, report });
    options.rpc.serve(KEYS, ({ slot, version, nodes }) =>
      readKeys(this.peer, slot, this.shares.get(slot)?.publication.version === version ? nodes : []),
    );
  }

  /** Puts a version, or nothing, in a slot. It settles once that has been done, or has been warned of. */
  set(slot: string, engagement: Engagement | undefined): Promise<void> {
    if (engagement) this.wanted.set(slot, engagement);
    else this.wanted.delete(slot);
    const change = Promise.resolve(this.changes.get(slot))
      .then(() => this.reconcile(slot))
      .catch((error) => {
        const message = `This peer cannot take part: ${messageOf(error)}`;
        this.options.report({ type: "warning", workflow: slot, message });
      })
      .finally(() => this.changes.get(slot) === change && this.changes.delete(slot));
    this.changes.set(slot, change);
    return change;
  }

  async settled(): Promise<void> {
    await Promise.all(this.changes.values());
  }

  report(): PeerReport {
    const { load, workflows } = this.peer.status();
    const reports = workflows.flatMap(({ name: slot, version, nodes }): WorkflowReport[] => {
      const share = this.shares.get(slot);
      if (!share) return [];
      const { publication, origin, screening, failures } = share;
      for (const node of failures.keys()) if (nodes[node]?.stats?.emitted) failures.delete(node);
      const refusals = new Map(screening.refusals);
      return [
        {
          name: publication.name,
          version,
          origin,
          refusals,
          failures,
          nodes: new Map(Object.entries(nodes)),
        },
      ];
    });
    return { host: hostname(), tags: [...this.options.offer.profile.tags], load, workflows: reports };
  }

  /** Hands its nodes over to other peers first. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.settled();
    const hasSuccessors = this.shares.size > 0 && this.options.substrate.neighbours().length > 0;
    await Promise.all(
      [...this.shares].map(([slot, { saved }]) => saved?.close(() => hasSuccessors || this.peer.stop(slot))),
    );
    if (hasSuccessors) await new Promise<void>((done) => this.peer.leave(done));
    await this.peer.close();
    this.directory.close();
  }

  private async reconcile(slot: string): Promise<void> {
    const engagement = this.wanted.get(slot);
    const former = this.shares.get(slot);
    if (this.isClosed || former?.publication.version === engagement?.publication.version) return;
    const [screening] = await Promise.allSettled([
      engagement && (engagement.own?.screening ?? screen(engagement.publication, this.options.offer)),
      former && this.retire(slot, former),
    ]);
    if (screening.status === "rejected") throw screening.reason;
    if (!engagement || !screening.value) return;
    const store = await this.storeFor(engagement);
    if (engagement !== this.wanted.get(slot) || this.isClosed) return;
    const { rpc, report } = this.options;
    const { workflow } = screening.value;
    const warn = (message: string, node?: string): void =>
      report({ type: "warning", workflow: engagement.publication.name, node, message });
    const saved = store && new SavedNodes({ peer: this.peer, rpc, store, slot, workflow, warn });
    this.start(slot, {
      ...engagement,
      screening: screening.value,
      saved,
      failures: new Map(),
      isFinished: false,
    });
  }

  /** Another peer's run is that peer's to remember, and recorded input is read again from its start. */
  private async storeFor({ publication, origin, own }: Engagement): Promise<StateStore | undefined> {
    const { state } = this.options;
    if (origin !== undefined || state === undefined || publication.mode !== "live") return own?.store;
    return StateStore.open(join(state, "deployed"), publication.name);
  }

  private start(slot: string, share: Share): void {
    const { publication, origin, screening } = share;
    const { version, mode, pace, adapts, nodes } = publication;
    const pools = new Map(nodes.map(({ name, pool }) => [name, pool]));
    const kept = nodes.filter(({ isKept }) => isKept).map(({ name }) => name);
    this.shares.set(slot, share);
    this.peer.start({
      workflow: { ...screening.workflow, name: slot },
      version,
      mode,
      pace,
      adapts,
      behaviors: Object.fromEntries(nodes.flatMap(({ name, planned }) => (planned ? [[name, planned]] : []))),
      origin: origin === undefined ? undefined : { peer: origin, nodes: kept },
      savedKeys: (node) => share.saved?.recall(node) ?? [],
      poolOf: ({ name }) => pools.get(name) ?? "",
      // A deployed node tries again and again, so its file may come later. In a run, a failure is the end.
      fits: ({ name }) =>
        !screening.refusals.has(name) && (origin === undefined || !screening.shortages.has(name)),
    });
    if (!share.own) this.tell(share, { type: "note", message: `Version ${version} has begun.` });
  }

  private async retire(slot: string, share: Share): Promise<void> {
    if (share.origin === undefined && !share.isFinished) {
      this.peer.endInput(slot);
      await drain({
        version: share.publication.version,
        isOver: () => share.isFinished || this.isClosed,
        nodes: () => this.nodesOf(slot),
        reportsOf: (peers) => this.options.rpc.askAll(peers, REPORT, null),
      });
      const undelivered = this.nodesOf(slot).reduce((sum, { kept }) => sum + kept, 0);
      if (!share.isFinished && undelivered > 0) {
        const message = `It ended before ${undelivered} objects were known to be delivered.`;
        this.tell(share, { type: "warning", message });
      }
    }
    await share.saved?.close(() => this.peer.stop(slot));
    await this.peer.stop(slot);
    this.shares.delete(slot);
    if (!share.own)
      this.tell(share, { type: "note", message: `Version ${share.publication.version} has ended.` });
  }

  private nodesOf(slot: string): NodeStatus[] {
    return Object.values(this.peer.status().workflows.find(({ name }) => name === slot)?.nodes ?? {});
  }

  private onEvent(event: PeerEvent): void {
    const { substrate, offer } = this.options;
    if (event.type === "malformed") {
      if (event.peer !== undefined) substrate.reject(event.peer, event.message);
      return;
    }
    const share = this.shares.get(event.workflow);
    if (!share) return;
    if (event.type === "finished") {
      share.isFinished = true;
      if (share.origin === undefined) this.options.onFinished(share.publication);
    }
    if (event.type === "failed") {
      const message = offer.grants.hideValues(event.error.message);
      // It is tried again every few seconds, and need not be said each time.
      if (share.failures.get(event.node) === message) return;
      share.failures.set(event.node, message);
    }
    if (share.own) share.own.onEvent(event);
    else if (event.type !== "finished") this.relay(share, event);
  }

  private relay(share: Share, event: WorkflowEvent): void {
    const { substrate, offer } = this.options;
    const told = toRunEvent(event, substrate.id);
    if (!told || (event.type === "placed" && (event.peer !== substrate.id || share.failures.has(event.node))))
      return;
    this.tell(share, told);
    // The origin learns of owners and failures from routing itself.
    if (
      share.origin === undefined ||
      !("message" in told) ||
      event.type === "placed" ||
      event.type === "failed"
    )
      return;
    const forwarded = { type: told.type, node: told.node, message: offer.grants.hideValues(told.message) };
    substrate.send(
      share.origin,
      { type: "mesh.event", version: share.publication.version, event: forwarded },
      "control",
    );
  }

  private tell({ publication }: Share, event: MeshEvent): void {
    this.options.report({ ...event, workflow: publication.name });
  }
}
