import type { Cancel } from "../core/clock.ts";
import type { Micros } from "../core/time.ts";
import { SECOND } from "../core/time.ts";
import type { ControllerOptions } from "../engine/run/run-controller.ts";
import { LIVE_STATES, SAVED_STATES } from "./checkpoint/saved-states.ts";
import { DansPeer } from "./dans/peer.ts";
import type { Directory } from "./directory/types.ts";
import { Effort } from "./membership/effort.ts";
import { FailureDetector, TICK } from "./membership/failure-detector.ts";
import type { Rpc } from "./rpc.ts";
import type { PeerParts } from "./run/cluster-run.ts";
import { ClusterRun } from "./run/cluster-run.ts";
import type { Deployment } from "./run/deployment.ts";
import { expectWellFormed, MalformedMessage } from "./run/malformed.ts";
import type { Body, MessageType, RunMessageType } from "./run/messages.ts";
import { laneOf, SCHEMAS } from "./run/messages.ts";
import { SAMPLES } from "./run/remote-samples.ts";
import type { PeerId, Substrate } from "./substrate.ts";

const LONGEST_DRAIN = 2 * SECOND;
/** Peers that save state read it from a run's owners at its end, and some get there later than others. */
const STATE_KEPT_FOR = 10 * SECOND;

interface MeshPeerOptions {
  readonly substrate: Substrate;
  readonly directory: Directory;
  readonly rpc: Rpc;
  readonly threads?: ControllerOptions["threads"];
  /** The message was ignored. The host may close the link to its sender, where that is known. */
  onMalformed(peer: PeerId | undefined, message: string): void;
}

/** Runs this peer's share of any number of workflows, over any substrate. docs/routing.md says how. */
export class MeshPeer {
  private readonly options: MeshPeerOptions;
  private readonly parts: PeerParts;
  private readonly runs = new Map<number, ClusterRun>();
  private readonly ended = new Map<number, { share: ClusterRun; forget: Cancel }>();
  private readonly detach: Cancel[];
  private cancelTick: Cancel | undefined;
  private dans: DansPeer | undefined;
  private isClosed = false;

  constructor(options: MeshPeerOptions) {
    const { substrate, directory, rpc, threads } = options;
    this.options = options;
    this.parts = {
      substrate,
      directory,
      rpc,
      threads,
      contacts: new FailureDetector(substrate),
      effort: new Effort(substrate.clock),
      send: (to, message) => this.send(to, message),
      keepTicking: () => this.keepTicking(),
      runs: () => [...this.runs.values()],
      dans: () => {
        this.dans ??= new DansPeer(substrate, directory);
        return this.dans;
      },
      checked: (work) => this.checked("dans.object", undefined, work),
    };
    this.detach = [
      ...(Object.keys(SCHEMAS) as MessageType[]).map((type) =>
        substrate.handle(type, (message, from) =>
          this.checked(type, from, () => this.receive(type, message, from)),
        ),
      ),
      substrate.onLinkClosed((peer) => this.parts.contacts.onLinkClosed(peer) && this.wakeAll()),
      substrate.onLinkClosed((peer) => {
        for (const { savedStates } of this.runs.values()) savedStates.forget(peer);
      }),
    ];
    const find = (run: number): ClusterRun | undefined => this.runs.get(run) ?? this.ended.get(run)?.share;
    rpc.serve(
      LIVE_STATES,
      ({ run, nodes }, from) => find(run)?.savedStates.readHere(nodes, from) ?? new Map(),
    );
    rpc.serve(SAVED_STATES, ({ run, nodes }) => find(run)?.savedStates.savedHere(nodes) ?? new Map());
    rpc.serve(
      SAMPLES,
      ({ run, sampler, spec }, from) => find(run)?.samples.serve(`${from} ${sampler}`, spec) ?? [],
    );
  }

  /** The share of its main thread that its nodes take. */
  get load(): number {
    return this.parts.effort.load;
  }

  /** Takes part in a run, once its controller has been started. */
  add(deployment: Deployment): ClusterRun {
    const share = new ClusterRun(this.parts, deployment);
    this.runs.set(share.id, share);
    return share;
  }

  /** Closes a run's tasks here at once, and hands nothing over: it is for one that stops on every peer. */
  async remove(share: ClusterRun): Promise<void> {
    const { clock } = this.options.substrate;
    const { id } = share;
    await share.run.abort().catch(() => {});
    if (this.runs.get(id) !== share || !this.runs.delete(id) || this.isClosed) return;
    if (share.state.all("saver").length === 0) return;
    this.ended.get(id)?.forget();
    this.ended.set(id, {
      share,
      forget: clock.at(clock.now() + STATE_KEPT_FOR, () => this.ended.delete(id)),
    });
  }

  /** Hands this peer's nodes over to others, and calls back when it may be closed. */
  leave(done: () => void): void {
    const { clock } = this.options.substrate;
    const roundTrip = this.parts.contacts.longestRoundTrip();
    const deadline = clock.now() + LONGEST_DRAIN + 20 * roundTrip;
    const after = (span: Micros, next: () => void): void =>
      void clock.at(clock.now() + span + roundTrip, next);
    const vacate = (): void => {
      for (const share of this.runs.values()) share.vacateAll();
      after(2 * TICK, done);
    };
    const drain = (): void => {
      const isDrained = [...this.runs.values()].filter((share) => !share.drain()).length === 0;
      if (isDrained || clock.now() >= deadline) vacate();
      else after(TICK / 10, drain);
    };
    drain();
  }

  /** The substrate and the directory are left open. */
  async close(): Promise<void> {
    this.isClosed = true;
    this.cancelTick?.();
    this.dans?.close();
    for (const detach of this.detach) detach();
    for (const { forget } of this.ended.values()) forget();
    await Promise.all([...this.runs.values()].map((share) => this.remove(share)));
  }

  /** What a peer sends itself is neither encoded nor checked, so frames stay where they are. */
  private send(to: PeerId, message: { type: RunMessageType }): void {
    const { substrate } = this.options;
    if (to === substrate.id) {
      // It may still hold something from a checkpoint that another peer sent.
      const route = (): void => this.route(message.type, message as never, to);
      substrate.clock.defer(() => this.checked(message.type, undefined, route));
    } else substrate.send(to, message, laneOf(message.type));
  }

  private receive(type: MessageType, message: unknown, from: PeerId): void {
    const { contacts, effort } = this.parts;
    const { data, error } = SCHEMAS[type].safeParse(message);
    expectWellFormed(data, `${error?.issues[0]?.path.join(".")}: ${error?.issues[0]?.message}`);
    if (type === "route.ping") contacts.answer((data as Body<"route.ping">).sentAt, from, effort.longestTurn);
    else if (type === "route.pong") this.onPong(data as Body<"route.pong">, from);
    else this.route(type, data as never, from);
  }

  private onPong(pong: Body<"route.pong">, from: PeerId): void {
    const { contacts, effort } = this.parts;
    const wasSuspected = contacts.onPong(pong, from);
    if (pong.isPing) contacts.answer(pong.answeredAt, from, effort.longestTurn);
    for (const share of this.runs.values()) if (wasSuspected || !share.quorum.holds) share.wake();
  }

  /** Runs work on what another peer sent, and reports it if that is malformed. */
  private checked(type: string, peer: PeerId | undefined, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof MalformedMessage)) throw error;
      this.options.onMalformed(peer, `A ${type} message is malformed: ${error.message}`);
    }
  }

  private route(type: RunMessageType, body: Body<RunMessageType>, from: PeerId): void {
    this.runs.get(body.run)?.receive(type, body, from);
  }

  private wakeAll(): void {
    for (const share of this.runs.values()) share.wake();
  }

  /** A peer with nothing to look after has no timer. */
  private keepTicking(): void {
    if (this.cancelTick || this.isClosed) return;
    const { substrate, contacts } = this.parts;
    this.cancelTick = substrate.clock.at(substrate.clock.now() + TICK, () => {
      this.cancelTick = undefined;
      contacts.forgetUnwanted();
      const shares = [...this.runs.values()];
      for (const share of shares) share.tick();
      if (shares.some(({ isActive }) => isActive)) this.keepTicking();
    });
  }
}
