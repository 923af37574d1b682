import { setTimeout as sleep } from "node:timers/promises";
import type { Entry, Publication } from "../../cluster/registry/entry.ts";
import type { Registry } from "../../cluster/registry/registry.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { FaultError, MistakeError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { LONGEST_DRAIN_MS } from "./drain.ts";
import type { Libp2pSubstrate } from "./network/substrate.ts";
import { newVersion, publish } from "./publish.ts";
import type { Rpc } from "./rpc.ts";
import { measureClock, summariseWorkflows } from "./status.ts";
import { describeUnplaced, survey } from "./survey.ts";
import { END_RUN, type PeerReport, REPORT, SYNC, type WorkflowReport } from "./topics.ts";
import type { DeployOptions, MeshEvent, MeshStatus, WorkflowSummary } from "./types.ts";

/** How long a new version is watched for nodes that do not come up. */
const LONGEST_START_MS = 8_000;
/** It must have run for this long, since a node may fail a moment after it has been placed. */
const PROBATION_MS = 500;
const POLL_MS = 100;
/** How long a peer that has gone silent stays in the status. */
const SHOWN_FOR_MS = 30_000;

export interface ClientParts {
  readonly substrate: Libp2pSubstrate;
  readonly registry: Registry;
  readonly rpc: Rpc;
  report(event: MeshEvent): void;
}

/** Deploys, stops and looks at workflows, as a member or as a visitor. */
export class MeshClient {
  private readonly parts: ClientParts;

  constructor(parts: ClientParts) {
    this.parts = parts;
  }

  /** The members that answer, with this peer if it is one. */
  members(): PeerId[] {
    const { substrate } = this.parts;
    const others = [...substrate.remotes.values()]
      .filter(({ id, card }) => card?.isMember && substrate.wayTo(id))
      .map(({ id }) => id);
    return substrate.card.isMember ? [substrate.id, ...others] : others;
  }

  /** Gives the members these entries, and takes in all of theirs. */
  async sync(entries: Entry[] = []): Promise<void> {
    const { rpc, registry } = this.parts;
    const answers = await rpc.askAll(this.members(), SYNC, entries);
    if (answers.size === 0) throw new FaultError("unreachable", "No peer of the mesh answered.");
    for (const theirs of answers.values()) registry.merge(theirs);
  }

  reports(): Promise<Map<PeerId, PeerReport>> {
    return this.parts.rpc.askAll(this.members(), REPORT, null);
  }

  async status(): Promise<MeshStatus> {
    const { substrate, rpc, registry } = this.parts;
    const [reports] = await Promise.all([this.reports(), this.sync()]);
    const lately = [...substrate.remotes.values()].filter(
      ({ isDead, seenAtMs }) => !isDead && performance.now() - seenAtMs < SHOWN_FOR_MS,
    );
    const cards = [substrate.card, ...lately.flatMap(({ card }) => card ?? [])];
    const peers = cards
      .filter(({ isMember }) => isMember)
      .sort((a, b) => (`${a.addresses[0]}` < `${b.addresses[0]}` ? -1 : 1))
      .map(async ({ id, addresses: [address] }) => {
        const { host, tags, load } = reports.get(id) ?? {};
        return { id, address, host, tags, load, ...(reports.has(id) && (await measureClock(rpc, id))) };
      });
    return { peers: await Promise.all(peers), workflows: summariseWorkflows(reports, registry.entries()) };
  }

  /** Replaces any version that runs. That one goes on if this one cannot run, or is put back if this one fails. */
  async deploy(workflow: Workflow, { pace, adapt }: DeployOptions = {}): Promise<WorkflowSummary> {
    const { rpc, registry, report } = this.parts;
    const { name } = workflow;
    const draft = await publish(workflow, { pace, adapt, kept: [], report });
    await this.sync();
    const { publication, unplaced } = await survey(rpc, this.members(), draft, workflow);
    const former = await this.healthyVersionOf(name);
    if (former && unplaced.size > 0) {
      throw new MistakeError(
        ...[...unplaced].map(([node, reasons]) => ({
          message: `${node}: ${describeUnplaced(reasons)}`,
          location: workflow.nodes.find((each) => each.name === node)?.location,
        })),
        {
          message: `Version ${former.version} of "${name}" goes on running.`,
          hint: "Stop it first, to deploy this one anyway.",
        },
      );
    }
    await this.putInForce(registry.deploy(publication));
    for (const [node, reasons] of unplaced)
      report({
        type: "warning",
        node,
        message: `${describeUnplaced(reasons)}\n  It starts when a fit peer joins.`,
      });

    const { summary, failures } = await this.watchStart(publication, unplaced.size > 0);
    if (failures.length === 0) return summary;
    if (former) await this.putInForce(registry.deploy({ ...former, version: newVersion() }));
    else await this.end(name, publication.version);
    const outcome = former
      ? `The version of "${name}" that ran before has been put back.`
      : `"${name}" has been stopped.`;
    throw new FaultError("deploy-failed", [...failures, outcome].join("\n"));
  }

  /** Ends the deployed workflow of that name, and any runs of it. */
  async stop(name: string): Promise<void> {
    await this.sync();
    const workflows = await this.workflows();
    const named = workflows.filter((workflow) => workflow.name === name);
    if (named.length === 0) {
      const names = workflows.map((workflow) => workflow.name);
      const hint = names.length > 0 ? suggest(name, names) : "It has none.";
      throw new MistakeError({ message: `The mesh has no workflow "${name}".`, hint });
    }
    for (const { version, origin } of named) {
      if (origin === undefined) await this.end(name, version);
      else if ((await this.parts.rpc.ask(origin, END_RUN, version)) === undefined)
        throw new FaultError("unreachable", `The peer that runs "${name}" did not answer.`);
    }
  }

  private async end(name: string, version: string): Promise<void> {
    const { registry } = this.parts;
    registry.end(name, version, "stopped");
    await this.putInForce(registry.get(name) as Entry);
  }

  /** Tells the members, and waits until the deployed versions that the entry ends have drained. */
  private async putInForce(entry: Entry): Promise<void> {
    await this.sync([entry]);
    const isDraining = ({ name, version, origin }: WorkflowReport): boolean => {
      const current = this.parts.registry.get(entry.name);
      const isInForce = current?.phase === "running" && current.version === version;
      return name === entry.name && origin === undefined && !isInForce;
    };
    const deadline = performance.now() + LONGEST_DRAIN_MS;
    while (performance.now() < deadline) {
      const reports = [...(await this.reports()).values()];
      if (!reports.some(({ workflows }) => workflows.some(isDraining))) return;
      await sleep(POLL_MS);
    }
  }

  private async workflows(): Promise<WorkflowSummary[]> {
    return summariseWorkflows(await this.reports(), this.parts.registry.entries());
  }

  /** A version that itself waits for a peer is not worth protecting. */
  private async healthyVersionOf(name: string): Promise<Publication | undefined> {
    const publication = this.parts.registry.get(name)?.publication;
    if (!publication) return undefined;
    const summary = (await this.workflows()).find(({ version }) => version === publication.version);
    return Object.values(summary?.nodes ?? {}).some(({ problems }) => problems.length > 0)
      ? undefined
      : publication;
  }

  private async watchStart(
    { name, version }: Publication,
    isWaiting: boolean,
  ): Promise<{ summary: WorkflowSummary; failures: string[] }> {
    const deadline = performance.now() + LONGEST_START_MS;
    let upSince = Infinity;
    for (;;) {
      const reports = await this.reports();
      const summary = summariseWorkflows(reports, this.parts.registry.entries()).find(
        (each) => each.version === version,
      );
      if (!summary) throw new FaultError("superseded", `"${name}" was stopped or deployed again meanwhile.`);
      const views = [...reports.values()].flatMap(({ workflows }) =>
        workflows.filter((each) => each.version === version),
      );
      const nodes = Object.entries(summary.nodes);
      const hasFailedEverywhere = (node: string): boolean =>
        views.some(({ failures }) => failures.has(node)) &&
        views.every(({ failures, refusals }) => failures.has(node) || refusals.has(node));
      const failures = nodes
        .filter(([node, { problems }]) => problems.length > 0 && hasFailedEverywhere(node))
        .map(([node, { problems }]) => [`${node}: It failed to start.`, ...problems].join("\n  "));
      const now = performance.now();
      upSince = nodes.length > 0 && nodes.every(([, { stats }]) => stats) ? Math.min(upSince, now) : Infinity;
      const isDecided = failures.length > 0 || summary.phase === "finished" || now - upSince >= PROBATION_MS;
      if (isDecided || isWaiting || now > deadline) return { summary, failures };
      await sleep(POLL_MS);
      await this.sync();
    }
  }
}
