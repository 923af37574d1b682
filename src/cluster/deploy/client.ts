import type { Clock } from "../../core/clock.ts";
import { sleep } from "../../core/clock.ts";
import { FaultError, MistakeError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import { reportWarnings } from "../../engine/observe/events.ts";
import type { FirstPlan } from "../../engine/run/version.ts";
import { firstPlanOf, warningOfMiss } from "../../engine/run/version.ts";
import { planWorkflow } from "../../planner/plan.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Entry, Publication } from "../registry/entry.ts";
import { runIdOf } from "../registry/entry.ts";
import type { Registry } from "../registry/registry.ts";
import type { Rpc } from "../rpc.ts";
import type { PeerId } from "../substrate.ts";
import { LONGEST_DRAIN } from "./drain.ts";
import type { Publisher, PublishOptions } from "./publish.ts";
import { canEdit, newVersion, publish } from "./publish.ts";
import { summariseNodes, summariseWorkflows, viewsOf } from "./summary.ts";
import { describeUnplaced, refusalOf, survey } from "./survey.ts";
import type { PeerReport, WorkflowReport } from "./topics.ts";
import { END_RUN, REPORT, SYNC } from "./topics.ts";
import type { DeployOptions, MeshEvent, WorkflowSummary } from "./types.ts";
import { POLL_EVERY, SHORT_PATIENCE, watchStart } from "./watch-start.ts";

interface ClientParts extends Publisher {
  readonly clock: Clock;
  readonly registry: Registry;
  readonly rpc: Rpc;
  /** The members that answer, with this peer if it is one. */
  members(): PeerId[];
  report(event: MeshEvent): void;
}

/** Deploys, stops and looks at workflows, as a member or as a visitor. */
export class MeshClient {
  readonly parts: ClientParts;

  constructor(parts: ClientParts) {
    this.parts = parts;
  }

  /** Gives the members these entries, and takes in all of theirs. */
  async sync(entries: Entry[] = []): Promise<void> {
    const { rpc, registry, members } = this.parts;
    const answers = await rpc.askAll(members(), SYNC, entries);
    if (answers.size === 0) throw new FaultError("unreachable", "No peer of the mesh answered.");
    for (const theirs of answers.values()) registry.merge(theirs);
  }

  reports(): Promise<Map<PeerId, PeerReport>> {
    return this.parts.rpc.askAll(this.parts.members(), REPORT, null);
  }

  /**
   * Edits or replaces any running version. The old one goes on if no peer can run a node of the new, and is put
   * back if the new one fails to start.
   */
  async deploy(
    workflow: Workflow,
    options: DeployOptions & Pick<PublishOptions, "profiled"> = {},
  ): Promise<WorkflowSummary> {
    const { rpc, registry, report, members, clock, random } = this.parts;
    const { name } = workflow;
    const draft = await publish(this.parts, workflow, {
      ...options,
      plan: this.plan(workflow, options),
      kept: new Set(),
    });
    await this.sync();
    const { publication: surveyed, unplaced } = await survey(rpc, members(), draft, workflow);
    const former = registry.get(name)?.publication;
    const isHealthy = former !== undefined && (await this.isHealthy(former));
    if (isHealthy && unplaced.size > 0) {
      const message = `Version ${former.version} of "${name}" goes on running.`;
      throw refusalOf(unplaced, workflow, { message, hint: "Stop it first, to deploy this one anyway." });
    }
    const publication = following(former, surveyed, isHealthy);
    await this.putInForce(registry.deploy(publication));
    for (const [node, reasons] of unplaced)
      report({
        type: "warning",
        node,
        message: `${describeUnplaced(reasons)}\n  It starts when a fit peer joins.`,
      });

    const { version } = publication;
    const isOver = async (): Promise<boolean> => {
      await this.sync();
      const entry = registry.get(name);
      if (entry?.version === version && entry.phase !== "stopped") return entry.phase === "finished";
      throw new FaultError("superseded", `"${name}" was stopped or deployed again meanwhile.`);
    };
    const { nodes, failures } = await watchStart({
      clock,
      publication,
      isWaiting: unplaced.size > 0,
      reports: () => this.reports(),
      isOver,
    });
    const phase = registry.get(name)?.phase === "finished" ? "finished" : "running";
    if (failures.length === 0) return { name, version, phase, origin: undefined, nodes };
    if (isHealthy)
      await this.putInForce(
        registry.deploy(following(publication, { ...former, version: newVersion(random) }, false)),
      );
    else await this.end(name, version);
    const outcome = isHealthy
      ? `The version of "${name}" that ran before has been put back.`
      : `"${name}" has been stopped.`;
    throw new FaultError("deploy-failed", [...failures, outcome].join("\n"));
  }

  /** Ends the deployed workflow of that name, and any runs of it. */
  async stop(name: string, { onlyDeployed = false } = {}): Promise<void> {
    await this.sync();
    const workflows = summariseWorkflows(await this.reports(), this.parts.registry.entries());
    const named = workflows.filter(
      (workflow) => workflow.name === name && !(onlyDeployed && workflow.origin),
    );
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

  private plan(workflow: Workflow, { profiled }: Pick<PublishOptions, "profiled">): FirstPlan {
    const { report } = this.parts;
    const plan = planWorkflow(profiled?.(workflow) ?? workflow, { tolerateLoops: true });
    const miss = warningOfMiss(plan);
    reportWarnings(workflow, report);
    if (miss) report(miss);
    if (Object.keys(plan.behaviors).length > 0)
      report({ type: "plan", behaviors: plan.behaviors, reason: "as planned" });
    return firstPlanOf(workflow, plan);
  }

  private async end(name: string, version: string): Promise<void> {
    const { registry } = this.parts;
    registry.end(name, version, "stopped");
    await this.putInForce(registry.get(name) as Entry);
  }

  /** Tells the members, and waits until the deployed versions that the entry ends have drained or been edited. */
  private async putInForce(entry: Entry): Promise<void> {
    const { registry, clock } = this.parts;
    await this.sync([entry]);
    const isFormer = ({ name, version, origin }: WorkflowReport): boolean => {
      const current = registry.get(entry.name);
      const isInForce = current?.phase === "running" && current.version === version;
      return name === entry.name && origin === undefined && !isInForce;
    };
    for (
      const deadline = clock.now() + LONGEST_DRAIN;
      clock.now() < deadline;
      await sleep(clock, POLL_EVERY)
    ) {
      if (![...(await this.reports()).values()].some(({ workflows }) => workflows.some(isFormer))) return;
    }
    const message = `A former version of "${entry.name}" has not ended on every peer within a minute.`;
    this.parts.report({ type: "warning", message });
  }

  /** A version that itself waits for a peer is not worth protecting. */
  private async isHealthy(publication: Publication): Promise<boolean> {
    const nodes = summariseNodes(viewsOf(await this.reports(), runIdOf(publication)), publication.version);
    return Object.values(nodes).every(({ problems }) => problems.length === 0);
  }
}

/** Makes a version an edit of the one before it, where it can be. */
function following(former: Publication | undefined, next: Publication, isHealthy: boolean): Publication {
  const run = former && canEdit(former, next) ? runIdOf(former) : undefined;
  return { ...next, run, patience: run === undefined || isHealthy ? undefined : SHORT_PATIENCE };
}
