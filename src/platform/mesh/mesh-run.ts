import { type PeerProfile, shortfalls } from "../../cluster/directory/screening.ts";
import { nodesKeptByOrigin, type WorkflowEvent } from "../../cluster/peer/deployment.ts";
import type { Publication } from "../../cluster/registry/entry.ts";
import type { RunLeases } from "../../cluster/registry/run-leases.ts";
import { Shape } from "../../cluster/routing/shape.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { FaultError } from "../../core/errors.ts";
import { SECOND } from "../../core/time.ts";
import type { RunStats } from "../../engine/engine.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { StateStore } from "../state/state-store.ts";
import type { MeshClient } from "./client.ts";
import { toRunEvent } from "./events.ts";
import { type Hosting, slotOf } from "./hosting.ts";
import { isProgramsOwn, type PublishOptions, publish } from "./publish.ts";
import type { Rpc } from "./rpc.ts";
import { withBehaviorsOf } from "./screen.ts";
import { summariseWorkflows } from "./status.ts";
import { describeUnplaced, survey } from "./survey.ts";
import type { PeerReport } from "./topics.ts";
import type { MeshRun, NodeSummary } from "./types.ts";

const POLL_MS = 1_000;
/** Peers take part for this much longer than `hold` after they last heard from the origin. */
const LEASE_MARGIN = 20 * SECOND;
/** After a failure, what is under way has this long to be delivered. */
const LONGEST_FAILURE_DRAIN_MS = 2_000;

export interface RunParts {
  readonly self: PeerId;
  readonly profile: PeerProfile;
  readonly client: MeshClient;
  readonly rpc: Rpc;
  readonly hosting: Hosting;
  readonly leases: RunLeases;
  readonly store: StateStore | undefined;
}

function statsOf(node: WorkflowNode, summary: NodeSummary | undefined): NodeStats {
  const role =
    node.inputs.length === 0 ? "sensor" : node.fusion ? "fusion" : (node.operator?.role ?? "filter");
  const idle = { role, received: 0, emitted: 0, ports: {}, filtered: 0, dropped: {}, queued: 0 } as const;
  const stats: NodeStats = summary?.stats ?? { ...idle, status: "waiting" };
  const lost = Object.entries(summary?.lost ?? {}).map(([reason, count]) => [`lost (${reason})`, count]);
  return { ...stats, dropped: { ...stats.dropped, ...Object.fromEntries(lost) } };
}

export class OriginRun implements MeshRun {
  readonly finished: Promise<RunStats>;
  readonly report: (event: RunEvent) => void;
  readonly slot: string;
  readonly publication: Publication;
  private readonly parts: RunParts;
  private readonly workflow: Workflow;
  private readonly startedAtMs = performance.now();
  private readonly waiting = new Set<string>();
  private reports = new Map<PeerId, PeerReport>();
  private finalStats: RunStats | undefined;
  private failure: Error | undefined;
  private end = (): void => {};

  private constructor(
    parts: RunParts,
    workflow: Workflow,
    publication: Publication,
    report: OriginRun["report"],
  ) {
    this.parts = parts;
    this.workflow = workflow;
    this.publication = publication;
    this.report = report;
    this.slot = slotOf({ publication, origin: parts.self });
    this.finished = this.carryOut();
    // A program may learn of a failure from `stop`, and never look here.
    this.finished.catch(() => {});
  }

  static async start(
    parts: RunParts,
    workflow: Workflow,
    options: Pick<PublishOptions, "pace" | "adapt">,
    report: OriginRun["report"],
  ): Promise<OriginRun> {
    const kept = [
      ...nodesKeptByOrigin(workflow),
      ...workflow.nodes.filter(isProgramsOwn).map(({ name }) => name),
    ];
    const draft = await publish(workflow, { ...options, kept, report });
    const others = parts.client.members().filter((peer) => peer !== parts.self);
    const { publication, unplaced } = await survey(parts.rpc, others, draft, workflow);
    const run = new OriginRun(parts, workflow, publication, report);
    for (const [node, reason] of run.refusals()) {
      const reasons = unplaced.get(node);
      if (!reasons) continue;
      run.waiting.add(node);
      const message = describeUnplaced([
        `this peer: ${reason}`,
        ...reasons,
        "It starts when a fit peer joins.",
      ]);
      report({ type: "warning", node, message });
    }
    return run;
  }

  stats(): RunStats {
    if (this.finalStats) return this.finalStats;
    const { self, hosting } = this.parts;
    const summaries = summariseWorkflows(new Map([...this.reports, [self, hosting.report()]]), []);
    const summary = summaries.find(({ version }) => version === this.publication.version);
    const nodes = this.workflow.nodes.map((node) => [node.name, statsOf(node, summary?.nodes[node.name])]);
    return { elapsedMs: performance.now() - this.startedAtMs, nodes: Object.fromEntries(nodes) };
  }

  stop(): Promise<RunStats> {
    void this.parts.hosting.settled().then(() => {
      if (this.finalStats) return;
      this.parts.hosting.peer.endInput(this.slot);
      // Nothing can drain through a node that no peer runs.
      const giveUp = (): void => {
        if (this.finalStats) return;
        const message = `Ended before all was known to be delivered: no peer runs ${[...this.waiting].join(", ")}.`;
        if (this.waiting.size > 0) void this.abort(new FaultError("undelivered", message));
        else setTimeout(giveUp, LONGEST_FAILURE_DRAIN_MS).unref();
      };
      setTimeout(giveUp, LONGEST_FAILURE_DRAIN_MS).unref();
    });
    return this.finished;
  }

  abort(error?: Error): Promise<RunStats> {
    this.failure ??= error;
    this.end();
    return this.finished;
  }

  /** The workflow is this process's own, so it needs no grants here. */
  private refusals(): Map<string, string> {
    const refusals = this.workflow.nodes.flatMap((node): [string, string][] => {
      const lacking = shortfalls(this.parts.profile, node);
      if (node.use !== undefined && !node.operator) lacking.push("the node's variables");
      return lacking.length > 0 ? [[node.name, `it lacks ${lacking.join(" and ")}`]] : [];
    });
    return new Map(refusals);
  }

  private async carryOut(): Promise<RunStats> {
    const { self, hosting, leases, client } = this.parts;
    const { publication, workflow, slot } = this;
    const ended = new Promise<void>((resolve) => {
      this.end = resolve;
    });
    const shape = new Shape(workflow);
    const lease = Math.max(...workflow.nodes.map((_, node) => shape.hold(node))) + LEASE_MARGIN;
    const withdraw = leases.offer(publication, lease);
    const screening = {
      workflow: withBehaviorsOf(publication, workflow),
      refusals: this.refusals(),
      shortages: new Map(),
    };
    void hosting.set(slot, {
      publication,
      origin: self,
      own: { screening, store: this.parts.store, onEvent: (event) => this.onEvent(event) },
    });
    const poll = async (): Promise<void> => {
      this.reports = new Map([...this.reports, ...(await client.reports())]);
    };
    const timer = setInterval(poll, POLL_MS);
    await ended;
    clearInterval(timer);
    await poll();
    this.finalStats = this.stats();
    withdraw();
    await hosting.set(slot, undefined);
    if (this.failure) throw this.failure;
    return this.finalStats;
  }

  private onEvent(event: WorkflowEvent): void {
    const { self } = this.parts;
    if (event.type === "finished") this.end();
    else if (event.type === "failed") {
      this.failure ??= event.error;
      setTimeout(this.end, LONGEST_FAILURE_DRAIN_MS).unref();
    } else {
      if (event.type === "placed") this.waiting.delete(event.node);
      const isOldNews =
        event.type === "placed"
          ? event.peer === self && event.generation === 1
          : event.type === "waiting" && this.waiting.has(event.node);
      if (event.type === "waiting") this.waiting.add(event.node);
      const told = toRunEvent(event, self);
      if (told && !isOldNews) this.report(told);
    }
  }
}
