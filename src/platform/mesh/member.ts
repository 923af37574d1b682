import { availableParallelism, totalmem } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import type { Publication } from "../../cluster/registry/entry.ts";
import { RunLeases } from "../../cluster/registry/run-leases.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { modeOf } from "../../engine/sensors/sensor-group.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { graphOf, type Workflow } from "../../workflow/public.ts";
import { readAmount } from "../../workflow/read.ts";
import { realClock } from "../real-clock.ts";
import type { RunOptions } from "../run.ts";
import { StateStore } from "../state/state-store.ts";
import type { MeshClient } from "./client.ts";
import { type Connection, connect, reporterOf } from "./connect.ts";
import { FORWARDED } from "./events.ts";
import { Grants } from "./grants.ts";
import { Hosting, slotOf } from "./hosting.ts";
import { OriginRun } from "./mesh-run.ts";
import { isLoopback } from "./network/address.ts";
import { OperatorFolders } from "./operator-folders.ts";
import { PeerMemory } from "./peer-memory.ts";
import { type Offer, screen } from "./screen.ts";
import { END_RUN, type PeerReport, REPORT, SCREEN, SYNC, TIME } from "./topics.ts";
import type { DeployOptions, Mesh, MeshOptions, MeshStatus, WorkflowSummary } from "./types.ts";

const ANY_LOOPBACK_PORT = "127.0.0.1:0";
/** Long enough for peers that are started together. */
const JOIN_PATIENCE_MS = 8_000;
/** For members that are only remembered, or sought by multicast. */
const SEARCH_MS = 2_000;
/** A version may take longer to drain than whoever stopped it waits for an answer. */
const LONGEST_SETTLING_MS = 3_000;

function offerOf({ key, tags = [], operators = [], allow = [], bandwidth, state }: MeshOptions): Offer {
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const place = new Place(new Mistakes()).at("bandwidth");
  const profile = {
    tags,
    cores: availableParallelism(),
    memory,
    bandwidth: readAmount(bandwidth, place, "bytesPerSecond"),
  };
  place.mistakes.throwIfAny();
  return {
    profile,
    grants: new Grants(allow, { secret: state === undefined ? [key] : [key, state], readOnly: operators }),
    operators: new OperatorFolders(operators),
  };
}

export class Member implements Mesh {
  readonly id: string;
  readonly addresses: readonly string[];
  private readonly connection: Connection;
  private readonly offer: Offer;
  private readonly hosting: Hosting;
  private readonly leases: RunLeases;
  private readonly runs = new Map<string, OriginRun>();
  private readonly state: string | undefined;
  private readonly memory: PeerMemory | undefined;
  private leaving: Promise<void> | undefined;

  private constructor(
    connection: Connection,
    offer: Offer,
    state: string | undefined,
    memory: PeerMemory | undefined,
  ) {
    const { substrate, registry, rpc, report } = connection;
    this.state = state;
    this.memory = memory;
    this.id = substrate.id;
    this.addresses = substrate.card.addresses;
    this.connection = connection;
    this.offer = offer;
    const onFinished = ({ name, version }: Publication): void => registry.end(name, version, "finished");
    const hosting = new Hosting({ substrate, rpc, offer, state, report, onFinished });
    this.hosting = hosting;
    this.leases = new RunLeases(substrate, {
      onBegun: (publication, origin) =>
        void hosting.set(slotOf({ publication, origin }), { publication, origin }),
      onEnded: (publication) => void hosting.set(slotOf({ publication, origin: "" }), undefined),
    });
    this.serve();
  }

  static async join(options: MeshOptions): Promise<Member> {
    const offer = offerOf(options);
    const warn = (message: string): void => reporterOf(options)({ type: "warning", message });
    const memory = options.state === undefined ? undefined : await PeerMemory.open(options.state, warn);
    const connection = await connect(options, options.listen ?? ANY_LOOPBACK_PORT);
    const member = new Member(connection, offer, options.state, memory);
    try {
      await member.begin(options);
    } catch (error) {
      await member.leave();
      throw error;
    }
    return member;
  }

  async run(
    given: Workflow,
    { pace, adapt, onEvent }: Pick<RunOptions, "pace" | "adapt" | "onEvent"> = {},
  ): Promise<OriginRun> {
    const workflow = graphOf(given);
    const { client, rpc, report } = this.connection;
    const { id: self, hosting, leases } = this;
    const store = this.state === undefined ? undefined : await StateStore.open(this.state, workflow.name);
    const parts = { store, self, profile: this.offer.profile, client, rpc, hosting, leases };
    const run = await OriginRun.start(
      parts,
      workflow,
      { pace, adapt },
      onEvent ?? ((event) => report({ ...event, workflow: workflow.name })),
    );
    const { version } = run.publication;
    this.runs.set(version, run);
    const forget = (): boolean => this.runs.delete(version);
    run.finished.then(forget, forget);
    return run;
  }

  async deploy(workflow: Workflow, options?: DeployOptions): Promise<WorkflowSummary> {
    return this.connection.client.deploy(graphOf(workflow), options);
  }

  stop(name: string): Promise<void> {
    return this.connection.client.stop(name);
  }

  status(): Promise<MeshStatus> {
    return this.connection.client.status();
  }

  get client(): MeshClient {
    return this.connection.client;
  }

  /** This peer's own counters. */
  report(): PeerReport {
    return this.hosting.report();
  }

  leave(): Promise<void> {
    this.leaving ??= this.close();
    return this.leaving;
  }

  private async close(): Promise<void> {
    await Promise.allSettled([...this.runs.values()].map((run) => run.abort()));
    this.leases.close();
    await this.hosting.close();
    await this.connection.close();
  }

  private async begin({ join = [], mdns }: MeshOptions): Promise<void> {
    const { membership, registry, client, report, substrate } = this.connection;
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
    registry.follow(({ name, publication, phase }) => {
      void this.hosting.set(name, publication && phase === "running" ? { publication } : undefined);
      void this.remember();
    });
    substrate.onLinked(() => void this.remember());
    await Promise.all([this.hosting.settled(), this.remember()]);
  }

  private async remember(): Promise<void> {
    const { membership, registry } = this.connection;
    await this.memory?.save({ members: membership.addresses, entries: registry.entries() });
  }

  private serve(): void {
    const { substrate, rpc, registry } = this.connection;
    substrate.onLinked((peer) => {
      this.leases.greet(peer);
      if (substrate.neighbours().includes(peer)) registry.pullFrom(peer);
    });
    substrate.onLinkClosed((peer) => substrate.isDead(peer) && this.leases.forget(peer));
    substrate.handle("mesh.event", (message) => {
      const { version, event } = FORWARDED.parse(message);
      this.runs.get(version)?.report(event);
    });
    rpc.serve(TIME, () => realClock.now());
    rpc.serve(REPORT, () => this.hosting.report());
    rpc.serve(END_RUN, (version) => this.runs.get(version)?.stop() !== undefined);
    rpc.serve(SYNC, async (entries) => {
      registry.merge(entries);
      if (entries.length > 0) {
        const impatience = sleep(LONGEST_SETTLING_MS, undefined, { ref: false });
        await Promise.all([Promise.race([this.hosting.settled(), impatience]), this.remember()]);
      }
      return registry.entries();
    });
    rpc.serve(SCREEN, async (publication) => {
      try {
        const { workflow, refusals, shortages } = await screen(publication, this.offer);
        const sensors = workflow.nodes.filter(({ operator }) => operator?.role === "sensor");
        const isLive = new Map(sensors.map((node) => [node.name, modeOf([node]) === "live"]));
        return { refusals: new Map([...shortages, ...refusals]), isLive };
      } catch (error) {
        const reason = this.offer.grants.hideValues(`it cannot read the workflow: ${messageOf(error)}`);
        return { refusals: new Map(publication.nodes.map(({ name }) => [name, reason])), isLive: new Map() };
      }
    });
  }
}
