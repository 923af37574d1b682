import type { Cancel } from "../core/clock.ts";
import { MistakeError } from "../core/errors.ts";
import { allOf, type Eventually } from "../core/eventually.ts";
import { suggest } from "../core/suggest.ts";
import { type Micros, SECOND } from "../core/time.ts";
import type { Environment } from "../engine/task/environment.ts";
import type { KeyRecord } from "../engine/task/key-table.ts";
import { DansPeer } from "./dans/peer.ts";
import type { Directory } from "./directory/types.ts";
import { Effort } from "./membership/effort.ts";
import { FailureDetector, TICK } from "./membership/failure-detector.ts";
import type { Deployment, PeerEvent } from "./peer/deployment.ts";
import { describeWorkflow } from "./peer/describe.ts";
import { HostedWorkflow } from "./peer/hosted-workflow.ts";
import type { PeerParts } from "./peer/parts.ts";
import { HANDLERS } from "./run/dispatch.ts";
import {
  type Body,
  expectWellFormed,
  laneOf,
  MalformedMessage,
  type MessageType,
  type RunMessageType,
  SCHEMAS,
} from "./run/messages.ts";
import type { PeerStatus } from "./run/status.ts";
import type { PeerId, Substrate } from "./substrate.ts";

const LONGEST_DRAIN = 2 * SECOND;

export interface MeshPeerOptions {
  readonly substrate: Substrate;
  readonly directory: Directory;
  readonly createExecutor?: Environment["createExecutor"];
  report(event: PeerEvent): void;
}

/** Runs this peer's share of any number of workflows, over any substrate. docs/routing.md says how. */
export class MeshPeer {
  private readonly options: MeshPeerOptions;
  private readonly parts: PeerParts;
  private readonly byName = new Map<string, HostedWorkflow>();
  private readonly byRun = new Map<number, HostedWorkflow>();
  private readonly closing = new Map<string, Promise<void>>();
  private readonly detach: readonly Cancel[];
  private cancelTick: Cancel | undefined;
  private dans: DansPeer | undefined;
  private closed = false;

  constructor(options: MeshPeerOptions) {
    const { substrate, directory, createExecutor, report } = options;
    this.options = options;
    this.parts = {
      substrate,
      directory,
      createExecutor,
      report,
      contacts: new FailureDetector(substrate),
      effort: new Effort(substrate.clock),
      send: (to, message) => this.send(to, message),
      keepTicking: () => this.keepTicking(),
      dans: () => {
        this.dans ??= new DansPeer(substrate, directory);
        return this.dans;
      },
      distrusting: (work) => this.distrusting("dans.object", undefined, work),
    };
    this.detach = [
      ...(Object.keys(SCHEMAS) as MessageType[]).map((type) =>
        substrate.handle(type, (message, from) =>
          this.distrusting(type, from, () => this.receive(type, message, from)),
        ),
      ),
      substrate.onLinkClosed((peer) => this.parts.contacts.onLinkClosed(peer) && this.wakeAll()),
    ];
  }

  /** Takes part in a workflow, in place of any other version of it. The same version again changes nothing. */
  start(deployment: Deployment): void {
    const { name } = deployment.workflow;
    if (this.closed || this.byName.get(name)?.deployment.version === deployment.version) return;
    const hosted = new HostedWorkflow(this.parts, deployment, this.stop(name));
    this.byName.set(name, hosted);
    this.byRun.set(hosted.run, hosted);
  }

  /** Closes its nodes here at once, and hands nothing over: it is for a workflow that stops on every peer. */
  stop(name: string): Eventually {
    const hosted = this.byName.get(name);
    if (!hosted) return this.closing.get(name);
    this.byName.delete(name);
    this.byRun.delete(hosted.run);
    const closing = allOf([this.closing.get(name), hosted.lifecycle.stop()]);
    if (closing) {
      this.closing.set(name, closing);
      void closing.then(() => this.closing.get(name) === closing && this.closing.delete(name));
    }
    return closing;
  }

  /** Has the workflow's sensors, on all peers, take no more input. `finished` follows once all has drained. */
  endInput(name: string): void {
    this.hosted(name).endInput();
  }

  /** Sets a node's behavior on whichever peers run it, now and later. Where two peers differ, one wins everywhere. */
  setBehavior(name: string, node: string, behavior: string): void {
    const hosted = this.hosted(name);
    const { nodes } = hosted.shape;
    const index = indexOfName("node", node, nodes);
    hosted.setBehavior(index, indexOfName("behavior", behavior, hosted.shape.node(index).behaviors));
  }

  /** Gives a node's state between two calls of its operator, to be used at once, or nothing if it is not here. */
  keysOf(name: string, node: string, found: (keys: readonly KeyRecord[] | undefined) => void): void {
    const hosted = this.byName.get(name);
    const instance = hosted?.residents.instances.get(indexOfName("node", node, hosted.shape.nodes));
    if (instance) instance.readKeys(found);
    else found(undefined);
  }

  /** Hands this peer's nodes over to others, and calls back when it may be closed. */
  leave(done: () => void): void {
    const { clock } = this.options.substrate;
    const roundTrip = this.parts.contacts.longestRoundTrip();
    const deadline = clock.now() + LONGEST_DRAIN + 20 * roundTrip;
    const workflows = (): HostedWorkflow[] => [...this.byName.values()];
    const after = (span: Micros, next: () => void): void =>
      void clock.at(clock.now() + span + roundTrip, next);
    const vacate = (): void => {
      for (const hosted of workflows()) hosted.lifecycle.vacateAll();
      after(2 * TICK, done);
    };
    const drain = (): void => {
      const isDrained = workflows().filter((hosted) => !hosted.lifecycle.drain()).length === 0;
      if (isDrained || clock.now() >= deadline) {
        // The checkpoints go first, so that they are there when a standby takes over.
        for (const hosted of workflows()) hosted.lifecycle.shareCheckpoints(true);
        after(TICK / 5, vacate);
      } else after(TICK / 10, drain);
    };
    drain();
  }

  /** The substrate and the directory are left open. */
  close(): Eventually {
    this.closed = true;
    this.cancelTick?.();
    this.dans?.close();
    for (const detach of this.detach) detach();
    return allOf(
      [...new Set([...this.byName.keys(), ...this.closing.keys()])].map((name) => this.stop(name)),
    );
  }

  status(): PeerStatus {
    const { substrate, effort, contacts } = this.parts;
    const workflows = [...this.byName.values()].map(describeWorkflow);
    return { id: substrate.id, load: effort.load, contacts: contacts.status(), workflows };
  }

  private hosted(name: string): HostedWorkflow {
    const hosted = this.byName.get(name);
    if (hosted) return hosted;
    throw new MistakeError({
      message: `There is no workflow "${name}".`,
      hint: suggest(name, [...this.byName.keys()]),
    });
  }

  /** What a peer sends itself is neither encoded nor checked, so frames stay where they are. */
  private send(to: PeerId, message: { readonly type: RunMessageType }): void {
    const { substrate } = this.options;
    if (to === substrate.id) {
      // It may still hold something from a checkpoint that another peer sent.
      const route = (): void => this.route(message.type, message as never, to);
      substrate.clock.defer(() => this.distrusting(message.type, undefined, route));
    } else substrate.send(to, message, laneOf(message.type));
  }

  private receive(type: MessageType, message: unknown, from: PeerId): void {
    const { substrate, contacts, effort } = this.parts;
    const { data, error } = SCHEMAS[type].safeParse(message);
    expectWellFormed(data, `${error?.issues[0]?.path.join(".")}: ${error?.issues[0]?.message}`);
    if (type === "route.ping") {
      const { sentAt } = data as Body<"route.ping">;
      const pong = {
        type: "route.pong",
        sentAt,
        answeredAt: substrate.clock.now(),
        longestCall: effort.longestTurn,
      };
      substrate.send(from, pong, "control");
    } else if (type !== "route.pong") this.route(type, data as never, from);
    else if (contacts.onPong(data as Body<"route.pong">, from)) this.wakeAll();
  }

  private distrusting(type: string, peer: PeerId | undefined, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof MalformedMessage)) throw error;
      this.options.report({
        type: "malformed",
        peer,
        message: `A ${type} message is malformed: ${error.message}`,
      });
    }
  }

  private route(type: RunMessageType, body: Body<RunMessageType>, from: PeerId): void {
    const hosted = this.byRun.get(body.run);
    if (!hosted || hosted.lifecycle.phase === "waiting") return;
    expectWellFormed(!("node" in body) || body.node < hosted.shape.nodes.length, "there is no such node");
    // A peer that missed the end must learn of it, or it would look for new owners.
    if (hosted.lifecycle.phase === "over" && type !== "route.table") hosted.gossip.ask(from);
    else HANDLERS[type](hosted, body as never, from);
  }

  private wakeAll(): void {
    for (const hosted of this.byName.values()) hosted.lifecycle.wake();
  }

  /** A peer with nothing to look after has no timer. */
  private keepTicking(): void {
    if (this.cancelTick || this.closed) return;
    const { substrate, contacts } = this.parts;
    const due = substrate.clock.now() + TICK;
    this.cancelTick = substrate.clock.at(due, () => {
      this.cancelTick = undefined;
      contacts.forgetUnwanted();
      const workflows = [...this.byName.values()];
      for (const hosted of workflows) hosted.lifecycle.tick();
      if (workflows.some((hosted) => hosted.lifecycle.isActive)) this.keepTicking();
    });
  }
}

function indexOfName(kind: string, name: string, among: readonly { readonly name?: string }[]): number {
  const names = among.flatMap((item) => item.name ?? []);
  if (names.includes(name)) return among.findIndex((item) => item.name === name);
  throw new MistakeError({ message: `There is no ${kind} "${name}".`, hint: suggest(name, names) });
}
