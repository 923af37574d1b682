import type { Micros } from "../../core/time.ts";
import type { ControllerOptions, RunController } from "../../engine/run/run-controller.ts";
import { PoolDirectory } from "../directory/directory.ts";
import type { PeerProfile } from "../directory/screening.ts";
import { MeshPeer } from "../peer.ts";
import type { Publication } from "../registry/entry.ts";
import { runIdOf } from "../registry/entry.ts";
import type { Rpc } from "../rpc.ts";
import type { ClusterRun } from "../run/cluster-run.ts";
import type { ClusterEvent, Deployment } from "../run/deployment.ts";
import { describeRun } from "../run/describe.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { drain } from "./drain.ts";
import { Reporter } from "./reporter.ts";
import type { Screening } from "./screening.ts";
import { versionOf } from "./screening.ts";
import { seeOut } from "./see-out.ts";
import type { PeerReport } from "./topics.ts";
import { HELP_TO_DRAIN, RUNNING } from "./topics.ts";
import type { MeshEvent } from "./types.ts";

/** What a peer needs of the machine that it runs on. */
export interface PeerHost {
  readonly hostName: string;
  readonly profile: PeerProfile;
  readonly threads?: ControllerOptions["threads"];
  /** Works out which of a workflow's nodes it may run. Throws a `MistakeError` if it cannot read it at all. */
  screen(publication: Publication): Promise<Screening>;
  /** Takes the values of its variables out of a text for other peers. */
  hideValues(text: string): string;
  /** Restores a run's state before its start, and saves it from then on. Gives a function that saves it at once. */
  keepState?(run: RunController, isDeployed: boolean): Promise<() => Promise<void>>;
}

/** A version of a workflow that this peer is to take part in. */
interface Engagement {
  readonly publication: Publication;
  readonly serial: number;
  readonly origin?: PeerId;
}

/** What only the peer that runs a workflow has. */
export interface Own extends NonNullable<Deployment["atOrigin"]> {
  report(event: ClusterEvent): void;
}

/** This peer's part in one run. */
export interface Share {
  readonly cluster: ClusterRun;
  /** The version that runs here, and the newest that has been handed to the run. */
  running: Engagement & { readonly screening: Screening };
  latest: Engagement;
  readonly failures: Map<string, string>;
  saveState?: () => Promise<void>;
  isCatchingUp?: boolean;
  /** It joined a version that had been ended, only to see that out. */
  isHelping?: boolean;
}

export interface HostingOptions {
  readonly substrate: Substrate;
  readonly rpc: Rpc;
  readonly host: PeerHost;
  /** The longest round trip to expect, if it is not a LAN's. */
  readonly roundTrip?: Micros;
  report(event: MeshEvent): void;
  onMalformed(peer: PeerId | undefined, message: string): void;
  /** A deployed workflow has come to the end of its input. */
  onFinished(publication: Publication): void;
}

/**
 * Keeps what this peer runs in line with what it has been told of.
 *
 * A slot is a deployed workflow's name, or a run's id. Changes to one slot are made one at a time, and only the
 * newest counts. A version of the run that is there edits it in place. Any other drains it, and starts afresh.
 */
export class Hosting {
  readonly peer: MeshPeer;
  private readonly options: HostingOptions;
  private readonly directory: PoolDirectory;
  private readonly wanted = new Map<string, Engagement>();
  private readonly shares = new Map<string, Share>();
  private readonly changes = new Map<string, Promise<void>>();
  private readonly drains = new Set<() => void>();
  private readonly reporter: Reporter;
  private isClosed = false;

  constructor(options: HostingOptions) {
    const { substrate, rpc, host, roundTrip, onMalformed } = options;
    this.options = options;
    this.reporter = new Reporter(options, this.shares);
    this.directory = new PoolDirectory(substrate, {
      tags: host.profile.tags,
      roundTrip,
      isFullyLinked: true,
    });
    this.peer = new MeshPeer({
      substrate,
      rpc,
      directory: this.directory,
      threads: host.threads,
      onMalformed,
    });
    rpc.serve(RUNNING, (run) => {
      const share = this.shareIn(run);
      return share ? { publication: share.running.publication, serial: share.running.serial } : null;
    });
    rpc.serve(HELP_TO_DRAIN, (edition) => {
      this.helpToDrain(edition);
      return null;
    });
  }

  /** Puts a version, or nothing, in a slot. It settles once that has been begun, or has been warned of. */
  set(slot: string, engagement: Engagement | undefined): Promise<void> {
    if (engagement) this.wanted.set(slot, engagement);
    else this.wanted.delete(slot);
    return this.change(slot);
  }

  /** The versions that run here, or are about to. */
  publications(): Publication[] {
    const engagements = [...this.shares.values()].flatMap(({ running, latest }) => [running, latest]);
    return [...engagements, ...this.wanted.values()].map(({ publication }) => publication);
  }

  /** Leaves some runs and joins them again, for this peer may now run nodes that it had to refuse. */
  screenAgain(isAffected: (_publication: Publication) => boolean): void {
    for (const [slot, wanted] of this.wanted) {
      if (!isAffected(wanted.publication)) continue;
      void this.change(slot, async () => {
        const share = this.shares.get(slot);
        if (this.isClosed || share?.latest.publication !== wanted.publication) return;
        await share.saveState?.();
        share.cluster.vacateAll();
        await this.remove(slot);
      });
    }
  }

  async settled(): Promise<void> {
    await Promise.all(this.changes.values());
  }

  /** Makes this peer's part in a run, with its saved state. It is yet to be started. */
  async open(slot: string, running: Share["running"], own?: Own): Promise<Share> {
    const { publication, serial, origin, screening } = running;
    const { mode, pace, adapts } = publication;
    const cluster = this.peer.add({
      id: runIdOf(publication),
      version: versionOf(publication, serial, screening, origin === undefined),
      mode,
      pace,
      adapts,
      origin,
      atOrigin: own,
      report: (event) => this.reporter.onEvent(share, event, own),
      onSkippedVersion: own ? undefined : (peer) => void this.catchUp(slot, share, peer),
    });
    const share: Share = { cluster, running, latest: running, failures: new Map() };
    this.shares.set(slot, share);
    try {
      // Only a run's origin saves its state. Recorded input is read again from its start, so a deployed run of it
      // saves none.
      if (own || (origin === undefined && mode === "live" && this.wanted.has(slot)))
        share.saveState = await this.options.host.keepState?.(cluster.run, !own);
    } catch (error) {
      await this.remove(slot);
      throw error;
    }
    return share;
  }

  /** Has a run take a version in place, and says whether it did. */
  async edit(share: Share, running: Share["running"]): Promise<boolean> {
    const { publication, serial, origin, screening } = running;
    const onAdopted = (): void => {
      share.running = running;
      share.failures.clear();
    };
    share.latest = running;
    const isTaken = await share.cluster.run.takeOver(
      versionOf(publication, serial, screening, origin === undefined),
      onAdopted,
    );
    if (!isTaken && share.latest === running) share.latest = share.running;
    return isTaken;
  }

  async remove(slot: string): Promise<void> {
    const share = this.shares.get(slot);
    if (share) await this.peer.remove(share.cluster);
    this.shares.delete(slot);
  }

  report(): PeerReport {
    return this.reporter.report(this.peer.load);
  }

  /** Hands its nodes over to other peers first. */
  async close(): Promise<void> {
    this.isClosed = true;
    for (const interrupt of this.drains) interrupt();
    await this.settled();
    await Promise.all([...this.shares.values()].map(({ cluster }) => seeOut(cluster)));
    if (this.shares.size > 0 && this.options.substrate.neighbours().length > 0) {
      // All peers may be leaving at once, and then none takes over.
      await Promise.all([...this.shares.values()].map(({ saveState }) => saveState?.()));
      await new Promise<void>((done) => this.peer.leave(done));
    }
    await this.peer.close();
    this.directory.close();
  }

  private shareIn(run: string): Share | undefined {
    return [...this.shares.values()].find(({ cluster }) => cluster.deployment.id === run);
  }

  /** Does `first`, and then brings the slot in line with what is wanted, after the changes before this one. */
  private change(slot: string, first?: () => Promise<void>): Promise<void> {
    const change = Promise.resolve(this.changes.get(slot))
      .then(first)
      .then(() => this.reconcile(slot))
      .catch((error) => this.reporter.warn(this.wanted.get(slot)?.publication.name ?? slot, error))
      .finally(() => this.changes.get(slot) === change && this.changes.delete(slot));
    this.changes.set(slot, change);
    return change;
  }

  /**
   * Takes the version that another peer runs, and then the newest again. Until an edit is in force, the old
   * version's nodes may need this peer for a failover.
   */
  private async catchUp(slot: string, share: Share, peer: PeerId): Promise<void> {
    const { cluster } = share;
    if (share.isCatchingUp) return;
    share.isCatchingUp = true;
    const theirs = await this.options.rpc.ask(peer, RUNNING, cluster.deployment.id);
    await this.change(slot, async () => {
      const screening = theirs && (await this.options.host.screen(theirs.publication).catch(() => undefined));
      if (!theirs || !screening || this.isClosed || !cluster.hasSkipped(theirs.serial)) return;
      const skipped = { ...theirs, origin: cluster.origin, screening };
      if (theirs.serial > share.running.serial) {
        cluster.run.dropEdit();
        await this.edit(share, skipped);
      } else {
        await this.remove(slot);
        await (await this.open(slot, skipped)).cluster.run.start();
      }
    });
    share.isCatchingUp = false;
  }

  /** Joins a version that has been ended. Its slot is not in `wanted`, so it drains as soon as it has begun. */
  private helpToDrain(edition: Engagement): void {
    const id = runIdOf(edition.publication);
    const slot = `draining ${id}`;
    void this.change(slot, async () => {
      const screening = await this.options.host.screen(edition.publication);
      if (this.shareIn(id) || this.isClosed) return;
      const share = await this.open(slot, { ...edition, screening });
      share.isHelping = true;
      await share.cluster.run.start();
    });
  }

  /**
   * Gives a function that asks the neighbours with no known part in the run to help it drain, until each has
   * answered.
   */
  private helpFor({ cluster, running: { publication, serial } }: Share): () => void {
    const { rpc, substrate } = this.options;
    const asked = new Set(
      substrate.neighbours().filter((peer) => cluster.gossip.standingOf(peer, -Infinity)),
    );
    return async () => {
      const newcomers = substrate.neighbours().filter((peer) => !asked.has(peer));
      const answers = await rpc.askAll(newcomers, HELP_TO_DRAIN, { publication, serial });
      for (const peer of answers.keys()) asked.add(peer);
    };
  }

  private async reconcile(slot: string): Promise<void> {
    const wanted = this.wanted.get(slot);
    const former = this.shares.get(slot);
    if (this.isClosed || former?.latest.publication.version === wanted?.publication.version) return;
    const isSameRun = former && wanted && former.cluster.deployment.id === runIdOf(wanted.publication);
    const [screened] = await Promise.allSettled([
      wanted && this.options.host.screen(wanted.publication),
      former && !isSameRun && this.retire(slot, former),
    ]);
    const screening = screened.status === "fulfilled" ? screened.value : undefined;
    if (isSameRun && former.running.publication.version === wanted.publication.version) {
      // The origin has taken back the edit that is under way.
      former.latest = former.running;
      return;
    }
    if (
      isSameRun &&
      screening &&
      wanted.serial > former.latest.serial &&
      former.cluster.run.phase === "running"
    ) {
      const { run } = former.cluster;
      this.edit(former, { ...wanted, screening }).then(
        // A deployed run whose input ended first must begin again.
        (isTaken) =>
          !isTaken && run.isComplete && wanted.origin === undefined
            ? this.set(slot, this.wanted.get(slot))
            : undefined,
        (error) => this.reporter.warn(wanted.publication.name, error),
      );
      return;
    }
    if (isSameRun) {
      // It cannot follow the run, or began at a version that never took over. To the others this is a failover.
      former.cluster.vacateAll();
      await this.remove(slot);
    }
    if (screened.status === "rejected") throw screened.reason;
    if (!wanted || !screening || wanted !== this.wanted.get(slot) || this.isClosed) return;
    const share = await this.open(slot, { ...wanted, screening });
    await share.cluster.run.start();
    this.reporter.tell(share, { type: "note", message: `Version ${wanted.publication.version} has begun.` });
  }

  private async retire(slot: string, share: Share): Promise<void> {
    const { cluster } = share;
    if (cluster.origin === undefined && cluster.run.phase === "running") {
      let interrupt = (): void => {};
      const interrupted = new Promise<void>((resolve) => {
        interrupt = resolve;
      });
      this.drains.add(interrupt);
      // A helper asks for no help itself, or two peers could go on asking each other.
      const askForHelp = share.isHelping ? () => {} : this.helpFor(share);
      await drain(cluster, this.options.rpc, interrupted, askForHelp);
      this.drains.delete(interrupt);
      const undelivered = Object.values(describeRun(cluster).nodes).reduce((sum, { kept }) => sum + kept, 0);
      if (!cluster.run.isComplete && undelivered > 0)
        this.reporter.tell(share, {
          type: "warning",
          message: `It ended before ${undelivered} objects were known to be delivered.`,
        });
    }
    await this.remove(slot);
    this.reporter.tell(share, {
      type: "note",
      message: `Version ${share.running.publication.version} has ended.`,
    });
  }
}
