import { within } from "../../core/clock.ts";
import { messageOf } from "../../core/errors.ts";
import { SECOND } from "../../core/time.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { modeOf } from "../../engine/run/node-kinds.ts";
import type { Workflow } from "../../workflow/graph.ts";

import type { Publication } from "../registry/entry.ts";
import { runIdOf } from "../registry/entry.ts";
import { RunLeases } from "../registry/run-leases.ts";
import type { MeshClient } from "./client.ts";
import { FORWARDED } from "./events.ts";
import type { HostingOptions } from "./hosting.ts";
import { Hosting } from "./hosting.ts";
import type { OriginOptions } from "./origin-run.ts";
import { OriginRun } from "./origin-run.ts";
import { END_RUN, REPORT, SCREEN, SYNC, TIME } from "./topics.ts";

/** A version may take longer to drain than whoever stopped it waits for an answer. */
const LONGEST_SETTLING = 3 * SECOND;

interface ParticipantOptions
  extends Pick<HostingOptions, "substrate" | "host" | "roundTrip" | "onMalformed"> {
  readonly client: MeshClient;
  /** Saves the registry, where that is kept over a restart. */
  remember?(): Promise<void>;
}

/** A member's part in deploying and running workflows, on real peers and simulated ones alike. */
export class Participant {
  readonly hosting: Hosting;
  readonly leases: RunLeases;
  private readonly options: ParticipantOptions;
  private readonly runs = new Set<OriginRun>();

  constructor(options: ParticipantOptions) {
    const { substrate, client } = options;
    const { registry, rpc, report } = client.parts;
    this.options = options;
    const onFinished = ({ name, version }: Publication): void => registry.end(name, version, "finished");
    const hosting = new Hosting({ ...options, rpc, report, onFinished });
    this.hosting = hosting;
    this.leases = new RunLeases(substrate, {
      onOffered: ({ publication, serial }, origin) =>
        void hosting.set(runIdOf(publication), { publication, serial, origin }),
      onEnded: (publication) => void hosting.set(runIdOf(publication), undefined),
    });
    this.serve();
  }

  /** Runs what the registry holds, now and from now on. */
  async followRegistry(): Promise<void> {
    const { client, remember } = this.options;
    client.parts.registry.follow(({ name, publication, serial, phase }) => {
      void this.hosting.set(
        `deployed ${name}`,
        publication && phase === "running" ? { publication, serial } : undefined,
      );
      void remember?.();
    });
    await Promise.all([this.hosting.settled(), remember?.()]);
  }

  /** Makes this peer the origin of a run, which is yet to be started. */
  async open(workflow: Workflow, options: OriginOptions): Promise<OriginRun> {
    const { substrate, host, client } = this.options;
    const { hosting, leases, runs } = this;
    const origin = await OriginRun.open(
      { self: substrate.id, profile: host.profile, client, hosting, leases },
      workflow,
      options,
    );
    runs.add(origin);
    const forget = (): boolean => runs.delete(origin);
    origin.run.finished.then(forget, forget);
    return origin;
  }

  /** Ends its runs, and hands its other work over. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.runs].map(({ run }) => run.abort()));
    this.leases.close();
    await this.hosting.close();
  }

  private serve(): void {
    const { substrate, host, client, remember } = this.options;
    const { rpc, registry, clock } = client.parts;
    const find = (test: (publication: Publication) => boolean): OriginRun | undefined =>
      [...this.runs].find(({ publication }) => test(publication));
    substrate.handle("mesh.event", (message) => {
      const { run, event } = FORWARDED.parse(message);
      find((publication) => runIdOf(publication) === run)?.options.report(event as RunEvent);
    });
    rpc.serve(TIME, () => clock.now() + (clock.wallOffset?.() ?? 0));
    rpc.serve(REPORT, () => this.hosting.report());
    rpc.serve(END_RUN, (asked) => find(({ version }) => version === asked)?.run.stop() !== undefined);
    rpc.serve(SYNC, async (entries) => {
      registry.merge(entries);
      if (entries.length > 0)
        await Promise.all([within(clock, LONGEST_SETTLING, this.hosting.settled()), remember?.()]);
      return registry.entries();
    });
    rpc.serve(SCREEN, async (publication) => {
      try {
        const { workflow, refusals, shortages } = await host.screen(publication);
        const sensors = workflow.nodes.filter(({ operator }) => operator?.role === "sensor");
        const isLive = new Map(sensors.map((node) => [node.name, modeOf([node]) === "live"]));
        return { refusals: new Map([...shortages, ...refusals]), isLive };
      } catch (error) {
        const reason = host.hideValues(`it cannot read the workflow: ${messageOf(error)}`);
        return { refusals: new Map(publication.nodes.map(({ name }) => [name, reason])), isLive: new Map() };
      }
    });
  }
}
