import type { Cancel } from "../../core/clock.ts";
import { FaultError } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { reportWarnings } from "../../engine/observe/events.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";
import type { RunController } from "../../engine/run/run-controller.ts";
import type { FirstPlan } from "../../engine/run/version.ts";
import { firstPlanOf } from "../../engine/run/version.ts";
import { planWorkflow } from "../../planner/plan.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { PeerProfile } from "../directory/screening.ts";
import { shortfalls } from "../directory/screening.ts";
import type { Publication } from "../registry/entry.ts";
import { runIdOf } from "../registry/entry.ts";
import type { RunLeases } from "../registry/run-leases.ts";
import type { ClusterEvent } from "../run/deployment.ts";
import { describeNode } from "../run/describe.ts";
import type { PeerId } from "../substrate.ts";
import type { MeshClient } from "./client.ts";
import { toRunEvent } from "./events.ts";
import type { Hosting, Share } from "./hosting.ts";
import type { PublishOptions } from "./publish.ts";
import { newVersion, nodesKeptByOrigin, publish } from "./publish.ts";
import { idleStats, summariseNodes, viewsOf, withLosses } from "./summary.ts";
import type { Survey } from "./survey.ts";
import { describeUnplaced, refusalOf, survey } from "./survey.ts";
import type { WorkflowReport } from "./topics.ts";
import { REPORT } from "./topics.ts";
import { SHORT_PATIENCE, watchStart } from "./watch-start.ts";

const COUNT_EVERY = SECOND;
const COUNTS_BEFORE_TELLING = 3;
/** Peers take part for this much longer than `hold` after they last heard from the origin. */
const LEASE_MARGIN = 20 * SECOND;
/** Nothing can drain through a node that no peer runs, so a stop waits this long for one. */
const LONGEST_WAIT_AT_STOP = 2 * SECOND;

interface OriginParts {
  readonly self: PeerId;
  readonly profile: PeerProfile;
  readonly client: MeshClient;
  readonly hosting: Hosting;
  readonly leases: RunLeases;
}

export interface OriginOptions extends Pick<PublishOptions, "pace" | "adapt" | "profiled"> {
  report(event: RunEvent): void;
}

type Edition = Share["running"];

/** What the peer that runs a workflow does for it: it tells the others of each version, and gathers their counts. */
export class OriginRun {
  readonly options: OriginOptions;
  private readonly parts: OriginParts;
  /** The nodes for which a survey found no peer, and that have had no owner since. */
  private readonly unplaced = new Set<string>();
  private readonly reports = new Map<PeerId, WorkflowReport>();
  private readonly risks = new Map<string, number>();
  /** The nodes that no member could run. Others that wait may have a peer that is only cut off. */
  private unfit = new Set<string>();
  private share!: Share;
  private cancelCount: Cancel = () => {};
  private stoppedAt: Micros | undefined;

  private constructor(parts: OriginParts, options: OriginOptions) {
    this.parts = parts;
    this.options = options;
  }

  /** The run is yet to be started. */
  static async open(parts: OriginParts, workflow: Workflow, options: OriginOptions): Promise<OriginRun> {
    const origin = new OriginRun(parts, options);
    const plan = planWorkflow(options.profiled?.(workflow) ?? workflow, { tolerateLoops: true });
    const { edition, unplaced } = await origin.survey(workflow, firstPlanOf(workflow, plan), 1);
    const id = runIdOf(edition.publication);
    origin.share = await parts.hosting.open(id, edition, {
      publish: (edited, first) => origin.publish(edited, first),
      statsOf: (node, here) => origin.statsOf(node, here),
      report: (event) => origin.onEvent(event),
    });
    const { run } = origin;
    reportWarnings(workflow, options.report);
    run.planning.warnOf(plan);
    origin.warnOf(unplaced);
    run.afterwards(() => origin.count());
    const release = (): void => {
      origin.cancelCount();
      parts.leases.withdraw(id);
      void parts.hosting.remove(id);
    };
    run.finished.then(release, release);
    return origin;
  }

  get run(): RunController {
    return this.share.cluster.run;
  }

  get publication(): Publication {
    return this.share.running.publication;
  }

  /** The nodes that have no peer now. */
  private get waiting(): Set<string> {
    return new Set([...this.unplaced, ...this.share.cluster.placement.waiting.keys()]);
  }

  /** Other peers are told only once the nodes here have opened, since a missing input must be found first. */
  async start(): Promise<void> {
    await this.run.start();
    if (this.run.phase !== "running") return;
    this.offer(this.share.running);
    this.keepCounting();
  }

  private async survey(
    workflow: Workflow,
    plan: FirstPlan,
    serial: number,
  ): Promise<{ edition: Edition; unplaced: Survey["unplaced"] }> {
    const { self, client, profile } = this.parts;
    const { rpc, members } = client.parts;
    const draft = await publish(client.parts, workflow, {
      ...this.options,
      plan,
      kept: nodesKeptByOrigin(workflow, this.options.pace),
    });
    const { publication, unplaced, isComplete } = await survey(
      rpc,
      members().filter((peer) => peer !== self),
      draft,
      workflow,
    );
    // The workflow is this process's own, so it needs no grants here.
    const refusals = new Map<string, string>();
    for (const node of workflow.nodes) {
      const lacking = shortfalls(profile, node);
      if (node.use !== undefined && !node.operator) lacking.push("the node's variables");
      if (lacking.length > 0) refusals.set(node.name, `it lacks ${lacking.join(" and ")}`);
    }
    const nowhere = [...unplaced].flatMap(([node, reasons]): [string, string[]][] =>
      refusals.has(node) ? [[node, [`this peer: ${refusals.get(node)}`, ...reasons]]] : [],
    );
    this.unfit = new Set(isComplete ? nowhere.map(([node]) => node) : []);
    const screening = { workflow, refusals, shortages: new Map() };
    return { edition: { publication, serial, origin: self, screening }, unplaced: new Map(nowhere) };
  }

  private warnOf(unplaced: Survey["unplaced"]): void {
    for (const [node, reasons] of unplaced) {
      this.unplaced.add(node);
      const message = describeUnplaced([...reasons, "It starts when a fit peer joins."]);
      this.options.report({ type: "warning", node, message });
    }
  }

  private offer({ publication, serial }: Edition): void {
    this.parts.leases.offer({ publication, serial, lease: this.run.graph.longestHold + LEASE_MARGIN });
  }

  /** If it throws, the version before is running. */
  private async publish(workflow: Workflow, plan: FirstPlan): Promise<void> {
    const { run } = this;
    const { client } = this.parts;
    const former = this.share.running;
    const { edition, unplaced } = await this.survey(workflow, plan, run.nextSerial());
    const isHealthy = this.waiting.size === 0;
    if (isHealthy && unplaced.size > 0) throw refusalOf(unplaced, workflow);
    await this.putInForce(edition, isHealthy);
    for (const node of this.unplaced) if (!run.graph.find(node)) this.unplaced.delete(node);
    this.warnOf(unplaced);
    const { failures } = await watchStart({
      clock: run.clock,
      publication: this.publication,
      isWaiting: unplaced.size > 0,
      reports: () => client.reports(),
      isOver: () => run.phase !== "running",
    });
    if (failures.length === 0) return;
    const publication = { ...former.publication, version: newVersion(client.parts.random) };
    await this.putInForce({ ...former, publication, serial: run.nextSerial() }, false);
    throw new FaultError("deploy-failed", failures.join("\n"));
  }

  private async putInForce(edition: Edition, isHealthy: boolean): Promise<void> {
    const { share } = this;
    const patience = isHealthy ? undefined : SHORT_PATIENCE;
    const edit = {
      ...edition,
      publication: { ...edition.publication, run: share.cluster.deployment.id, patience },
    };
    if (this.run.phase !== "running") return;
    this.offer(edit);
    await this.parts.hosting.edit(share, edit).finally(() => {
      if (this.run.phase === "running" && share.running !== edit) this.offer(share.running);
    });
  }

  private statsOf(node: WorkflowNode, here: NodeStats | undefined): NodeStats {
    const { cluster } = this.share;
    const own = describeNode(cluster, node);
    const others = [...this.reports].flatMap(([peer, { nodes }]) => {
      const seen = nodes.get(node.name);
      return seen ? [{ peer, ...seen }] : [];
    });
    // Until a new owner has been asked, the last one's counts stand.
    const [latest] = others.filter(({ stats }) => stats).sort((a, b) => b.generation - a.generation);
    const role =
      node.inputs.length === 0 ? "sensor" : node.fusion ? "fusion" : (node.operator?.role ?? "filter");
    const owned = others.find(({ peer, stats }) => stats && peer === own.owner) ?? latest;
    const stats: NodeStats = own.stats ?? here ?? owned?.stats ?? { ...idleStats(role), status: "waiting" };
    const losses = [own, ...others].map(({ lost }) => lost);
    return { ...withLosses(stats, losses), status: this.waiting.has(node.name) ? "waiting" : stats.status };
  }

  private async count(): Promise<void> {
    const { self, client } = this.parts;
    const { rpc, members } = client.parts;
    const reports = await rpc.askAll(
      members().filter((peer) => peer !== self),
      REPORT,
      null,
    );
    for (const [peer, report] of viewsOf(reports, this.share.cluster.deployment.id))
      this.reports.set(peer, report);
  }

  /** Says once what the loss of a node's peer would cost, when that risk has lasted for a few counts. */
  private tellRisks(): void {
    const { self, hosting } = this.parts;
    const views = [
      ...viewsOf(new Map([[self, hosting.report()]]), this.share.cluster.deployment.id),
      ...this.reports,
    ];
    for (const [node, { risk, peer }] of Object.entries(summariseNodes(views, this.publication.version))) {
      const seen = risk === undefined || peer === self ? 0 : (this.risks.get(node) ?? 0) + 1;
      this.risks.set(node, seen);
      if (risk !== undefined && seen === COUNTS_BEFORE_TELLING)
        this.options.report({ type: "note", node, message: risk });
    }
  }

  private keepCounting(): void {
    const { run, waiting } = this;
    const now = run.clock.now();
    this.cancelCount = run.clock.at(now + COUNT_EVERY, () => this.keepCounting());
    if (run.phase !== "running") return;
    void this.count().then(() => this.tellRisks());
    if (run.state.get("ending")) this.stoppedAt ??= now;
    const patience = [...waiting].some((node) => this.unfit.has(node))
      ? LONGEST_WAIT_AT_STOP
      : run.graph.longestHold;
    if (waiting.size === 0 || now - (this.stoppedAt ?? now) < patience) return;
    const message = `Ended before all was known to be delivered: no peer runs ${[...waiting].join(", ")}.`;
    void run.abort(new FaultError("undelivered", message));
  }

  private onEvent(event: ClusterEvent): void {
    const { self } = this.parts;
    // These reach the program through `finished`.
    if (event.type === "finished" || (event.type === "failed" && !event.isRetried)) return;
    const isOldNews =
      event.type === "placed"
        ? event.peer === self && event.generation === 1
        : event.type === "waiting" && this.unplaced.has(event.node);
    if (event.type === "placed") this.unplaced.delete(event.node);
    const told = toRunEvent(event, self);
    if (told && !isOldNews) this.options.report(told);
  }
}
