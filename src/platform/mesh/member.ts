import type { PeerHost } from "../../cluster/deploy/hosting.ts";
import { Participant } from "../../cluster/deploy/participant.ts";
import type { PeerReport } from "../../cluster/deploy/topics.ts";
import type { DeployOptions, WorkflowSummary } from "../../cluster/deploy/types.ts";
import { FaultError } from "../../core/errors.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import { graphOf, type Workflow } from "../../workflow/public.ts";
import type { RunOptions, StartOptions } from "../run.ts";
import { checkPace, startUnlessAborted } from "../run.ts";
import { type Connection, connect, reporterOf } from "./connect.ts";
import { hostOf } from "./host.ts";
import { isLoopback } from "./network/address.ts";
import { PeerMemory } from "./peer-memory.ts";
import type { Mesh, MeshOptions, MeshRun, MeshStatus } from "./types.ts";

const ANY_LOOPBACK_PORT = "127.0.0.1:0";
/** Long enough for peers that are started together. */
const JOIN_PATIENCE_MS = 8_000;
/** For members that are only remembered, or sought by multicast. */
const SEARCH_MS = 2_000;

/** This process, as a peer on libp2p. */
export class Member implements Mesh {
  readonly id: string;
  readonly addresses: readonly string[];
  readonly connection: Connection;
  private readonly participant: Participant;
  private readonly memory: PeerMemory | undefined;
  private leaving: Promise<void> | undefined;

  private constructor(connection: Connection, host: PeerHost, memory: PeerMemory | undefined) {
    const { substrate, client } = connection;
    this.memory = memory;
    this.id = substrate.id;
    this.addresses = substrate.card.addresses;
    this.connection = connection;
    this.participant = new Participant({
      substrate,
      client,
      host,
      remember: () => this.remember(),
      onMalformed: (peer, message) => peer !== undefined && substrate.reject(peer, message),
    });
    const { leases } = this.participant;
    substrate.onLinked((peer) => {
      leases.greet(peer);
      if (substrate.neighbours().includes(peer)) client.parts.registry.pullFrom(peer);
    });
    substrate.onLinkClosed((peer) => substrate.isDead(peer) && leases.forget(peer));
  }

  static async join(options: MeshOptions): Promise<Member> {
    const host = hostOf(options);
    const warn = (message: string): void => reporterOf(options)({ type: "warning", message });
    const memory = options.state === undefined ? undefined : await PeerMemory.open(options.state, warn);
    const connection = await connect(options, options.listen ?? ANY_LOOPBACK_PORT);
    const member = new Member(connection, host, memory);
    try {
      await member.begin(options);
    } catch (error) {
      await member.leave();
      throw error;
    }
    return member;
  }

  async run(
    workflow: Workflow,
    { pace, adapt, onEvent }: Pick<RunOptions, "pace" | "adapt" | "onEvent"> = {},
  ): Promise<MeshRun> {
    return (await this.start(graphOf(workflow), { pace, adapt, onEvent })).offered();
  }

  async start(
    workflow: ReturnType<typeof graphOf>,
    { pace, adapt, profiled, signal, onEvent }: StartOptions,
  ): Promise<RunHandle> {
    checkPace(pace);
    const report =
      onEvent ?? ((event) => this.connection.client.parts.report({ ...event, workflow: workflow.name }));
    const origin = await this.participant.open(workflow, { pace, adapt, profiled, report });
    return startUnlessAborted(origin.run, signal, () => origin.start());
  }

  async deploy(workflow: Workflow, { pace, adapt }: DeployOptions = {}): Promise<WorkflowSummary> {
    return this.connection.client.deploy(graphOf(workflow), { pace, adapt });
  }

  stop(name: string): Promise<void> {
    return this.connection.client.stop(name);
  }

  status(): Promise<MeshStatus> {
    return this.connection.status();
  }

  /** This peer's own counters. */
  report(): PeerReport {
    return this.participant.hosting.report();
  }

  leave(): Promise<void> {
    this.leaving ??= this.close();
    return this.leaving;
  }

  private async close(): Promise<void> {
    await this.participant.close();
    await this.connection.close();
  }

  private async begin({ join = [], mdns }: MeshOptions): Promise<void> {
    const { membership, client, substrate } = this.connection;
    const { registry, report } = client.parts;
    const { members = [], entries = [] } = this.memory?.recalled ?? {};
    if (mdns && this.addresses.every(isLoopback))
      report({
        type: "warning",
        message: "Peers cannot find one that listens on loopback. Add --listen 0.0.0.0:7400.",
      });
    for (const address of members) membership.expect(address);
    const hasOtherWays = mdns || members.length > 0;
    await membership.join(join, join.length > 0 ? JOIN_PATIENCE_MS : SEARCH_MS).catch((error) => {
      // After a power cut, some peer has to be the first to come back.
      if (!hasOtherWays || !(error instanceof FaultError)) throw error;
      report({
        type: "warning",
        message: `${error.message}\n  This peer starts alone, and keeps trying.`,
      });
    });
    await client.sync();
    // Only now, because the members may know that what it remembers has been stopped.
    registry.merge(entries);
    substrate.onLinked(() => void this.remember());
    await this.participant.followRegistry();
  }

  private async remember(): Promise<void> {
    const { membership, client } = this.connection;
    await this.memory?.save({ members: membership.addresses, entries: client.parts.registry.entries() });
  }
}
