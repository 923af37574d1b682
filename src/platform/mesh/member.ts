import type { PeerHost } from "../../cluster/deploy/hosting.ts";
import { Participant } from "../../cluster/deploy/participant.ts";
import type { PeerReport } from "../../cluster/deploy/topics.ts";
import type { DeployOptions, WorkflowSummary } from "../../cluster/deploy/types.ts";
import { shortId } from "../../cluster/substrate.ts";
import { within } from "../../core/clock.ts";
import { FaultError } from "../../core/errors.ts";
import { SECOND } from "../../core/time.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import { graphOf, type Workflow } from "../../workflow/public.ts";
import type { RunOptions, StartOptions } from "../run.ts";
import { checkPace, startUnlessAborted } from "../run.ts";
import { codeHashesOf } from "./code-exchange.ts";
import { CodeStore } from "./code-store.ts";
import { type Connection, connect, reporterOf } from "./connect.ts";
import { type HostOptions, hostOf } from "./host.ts";
import { isLoopback } from "./network/address.ts";
import { PeerMemory } from "./peer-memory.ts";
import { checkPeerName } from "./peer-name.ts";
import type { Mesh, MeshOptions, MeshRun, MeshStatus } from "./types.ts";

const ANY_LOOPBACK_PORT = "127.0.0.1:0";
/** Long enough for peers that are started together. */
const JOIN_PATIENCE_MS = 8_000;
/** For members that are only remembered, or sought by multicast. */
const SEARCH_MS = 2_000;
/** Less than a deployer waits for an answer. The fetch itself goes on. */
const LONGEST_FETCH = 10 * SECOND;

/** This process, as a peer on libp2p. */
export class Member implements Mesh {
  readonly id: string;
  readonly name: string;
  readonly addresses: readonly string[];
  readonly connection: Connection;
  private readonly participant: Participant;
  private readonly memory: PeerMemory | undefined;
  private readonly code: CodeStore;
  private leaving: Promise<void> | undefined;

  private constructor(
    connection: Connection,
    host: PeerHost,
    memory: PeerMemory | undefined,
    options: MeshOptions,
  ) {
    const { substrate, client } = connection;
    this.memory = memory;
    this.id = substrate.id;
    this.name = shortId(substrate.id);
    this.addresses = substrate.card.addresses;
    this.connection = connection;
    this.participant = new Participant({
      substrate,
      client,
      host,
      remember: () => this.remember(),
      onMalformed: (peer, message) => peer !== undefined && substrate.reject(peer, message),
    });
    const { leases, hosting } = this.participant;
    const { registry, report } = client.parts;
    this.code = new CodeStore(connection.code, options, {
      deployed: () =>
        registry.entries().flatMap(({ publication }) => (publication ? codeHashesOf(publication) : [])),
      running: () => hosting.publications().flatMap(codeHashesOf),
      onLate: (hash) => hosting.screenAgain((publication) => codeHashesOf(publication).includes(hash)),
      warn: (message) => report({ type: "warning", message }),
    });
    substrate.onLinked((peer) => {
      leases.greet(peer);
      if (substrate.neighbours().includes(peer)) registry.pullFrom(peer);
    });
    substrate.onLinkClosed((peer) => substrate.isDead(peer) && leases.forget(peer));
  }

  static async join(options: HostOptions): Promise<Member> {
    if (options.name !== undefined) checkPeerName(options.name);
    const host = hostOf(options, { install: (hash, needs) => member.code.install(hash, needs) });
    const warn = (message: string): void => reporterOf(options)({ type: "warning", message });
    const memory = options.state === undefined ? undefined : await PeerMemory.open(options.state, warn);
    const connection = await connect(
      options,
      options.listen ?? ANY_LOOPBACK_PORT,
      options.name ?? memory?.recalled.name,
    );
    const member: Member = new Member(connection, host, memory, options);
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
    await this.code.close();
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
    await this.code.recall();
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
    // What it remembers is merged after the sync, because the members may know that a workflow has been stopped.
    registry.merge(entries);
    substrate.onLinked(() => void this.remember());
    await this.participant.followRegistry();
  }

  private async remember(): Promise<void> {
    const { membership, client } = this.connection;
    const entries = client.parts.registry.entries();
    // `deploy` waits for this, and so does not leave with the only copy of the code.
    await Promise.all([
      this.memory?.save({ name: this.name, members: membership.addresses, entries }),
      within(client.parts.clock, LONGEST_FETCH, this.code.review()),
    ]);
  }
}
