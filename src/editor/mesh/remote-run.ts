import { randomInt } from "node:crypto";
import { versionOf, withRules } from "../../cluster/deploy/screening.ts";
import { idleStats, summariseNodes, viewsOf, withLosses } from "../../cluster/deploy/summary.ts";
import type { DeployOptions, NodeSummary } from "../../cluster/deploy/types.ts";
import { RUN_NEWS } from "../../cluster/deploy/watchers.ts";
import { type Publication, runIdOf } from "../../cluster/registry/entry.ts";
import { SAMPLES } from "../../cluster/run/remote-samples.ts";
import { type PeerId, shortId } from "../../cluster/substrate.ts";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { hashText } from "../../core/hash.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import type { Samples } from "../../engine/observe/sampler.ts";
import type { NodeStats, RunStats } from "../../engine/observe/stats.ts";
import { Grants } from "../../platform/mesh/grants.ts";
import { OperatorFolders } from "../../platform/mesh/operator-folders.ts";
import { screen } from "../../platform/mesh/screen.ts";
import { findProfile } from "../../platform/profile/find-profile.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Bounds, Taker, WatchedRun } from "../watch/watched-run.ts";
import type { Surveyor } from "./surveyor.ts";

/** A deployed workflow, or with `origin`, the run of that name that this peer holds. */
export interface Target {
  readonly name: string;
  readonly origin?: PeerId;
}

interface RemoteRunOptions {
  onEvent?(event: RunEvent, at?: number): void;
  /** Gives a definition its operators, if this machine has them all. Only then can it be tuned. */
  workflowOf?(definition: unknown): Promise<Workflow | undefined>;
}

/** Deploys as `tutti deploy` does, with the profile beside the file. */
export async function deploy(
  { client }: Surveyor,
  workflow: Workflow,
  options: DeployOptions,
): Promise<void> {
  const profile = await findProfile(workflow, () => {});
  await client.deploy(workflow, { ...options, profiled: profile?.apply });
}

/** Reads a publication as a peer that offers nothing would, so no module is loaded. */
async function outlineOf(publication: Publication): Promise<Workflow> {
  const screening = await screen(publication, {
    profile: { tags: [], cores: 1, memory: 0 },
    grants: new Grants([], { secret: [], readOnly: [] }),
    operators: new OperatorFolders([]),
  });
  return versionOf(publication, 0, screening, true).workflow;
}

/** A workflow in a mesh, as seen by a process that runs none of it. It follows the nodes as they move. */
export class RemoteRun implements WatchedRun {
  workflow!: Workflow;
  plan: WatchedRun["plan"];
  /** Gives the words for why it is no longer watched. */
  readonly finished: Promise<string>;
  private readonly surveyor: Surveyor;
  private readonly target: Target;
  private readonly options: RemoteRunOptions;
  private readonly counts = new Map<string, NodeStats>();
  private readonly heard = new Map<PeerId, number>();
  private readonly asking = new Set<PeerId>();
  private publication!: Publication;
  private nodes = new Map<string, NodeSummary>();
  private costs = new Map<string, readonly object[]>();
  private wantsCosts = false;
  private isAdopting = false;
  private conclude = (_: string): void => {};

  private constructor(surveyor: Surveyor, target: Target, options: RemoteRunOptions) {
    this.surveyor = surveyor;
    this.target = target;
    this.options = options;
    this.finished = new Promise((resolve) => {
      this.conclude = resolve;
    });
  }

  static async open(surveyor: Surveyor, target: Target, options: RemoteRunOptions = {}): Promise<RemoteRun> {
    const run = new RemoteRun(surveyor, target, options);
    await surveyor.ready;
    if (!(await run.adoptPublication()))
      throw new FaultError("not-running", `"${target.name}" does not run in this mesh.`);
    surveyor.listeners.add(run.onSurvey);
    run.onSurvey();
    return run;
  }

  node(name: string): WorkflowNode | undefined {
    return this.workflow.nodes.find((node) => node.name === name);
  }

  /** With the costs that the planning peer has measured. The first call only asks for them. */
  modelled(): Workflow {
    this.wantsCosts = true;
    const withCosts = (node: WorkflowNode): WorkflowNode =>
      withRules(
        node,
        this.costs.get(node.name) ?? this.publication.nodes.find(({ name }) => name === node.name)?.rules,
      );
    return { ...this.workflow, nodes: this.workflow.nodes.map(withCosts) };
  }

  stats(): RunStats {
    return { elapsedMs: this.surveyor.surveyedAtMs, nodes: Object.fromEntries(this.counts) };
  }

  sampler<Kind extends keyof Samples>(
    kind: Kind,
    node: string,
    port = MAIN_PORT,
    bounds?: Bounds,
  ): Taker<Kind> {
    const { rpc } = this.surveyor.client.parts;
    // The owner tells an asker's samplers apart by this, and the asker may have a run of its own.
    const sampler = randomInt(2 ** 32, 2 ** 40);
    let items: unknown[] = [];
    let askedPeer: PeerId | undefined;
    const take = (): Samples[Kind][] => {
      const owner = this.nodes.get(node)?.peer;
      if (owner !== undefined && owner !== askedPeer) {
        askedPeer = owner;
        const question = {
          run: hashText(runIdOf(this.publication)),
          sampler,
          spec: { ...bounds, kind, node, port },
        };
        void rpc.ask(owner, SAMPLES, question).then((answer) => {
          if (askedPeer !== owner) return;
          [askedPeer, items] = [undefined, answer ?? []];
        });
      }
      return items.splice(0) as Samples[Kind][];
    };
    // The owner forgets a sampler that is no longer asked.
    return { take, release: () => {} };
  }

  async revise(workflow: Workflow): Promise<boolean> {
    const { name, pace, adapts } = this.publication;
    if (workflow.name !== name)
      throw new MistakeError({
        message: `The workflow that runs is "${name}", and this one is "${workflow.name}".`,
        hint: "Give it that name again, or stop that one and deploy this.",
      });
    await deploy(this.surveyor, workflow, { pace, adapt: adapts });
    this.workflow = workflow;
    return true;
  }

  async stop(): Promise<void> {
    await this.surveyor.client.stop(this.target.name, { onlyDeployed: true });
    this.leave(`"${this.target.name}" has been stopped.`);
  }

  /** What is under way on other peers cannot be cut short from here, so it is only no longer waited for. */
  async abort(): Promise<void> {
    this.leave();
  }

  /** Stops watching, and leaves it running. */
  leave(why = `"${this.target.name}" is no longer watched from here.`): void {
    this.surveyor.listeners.delete(this.onSurvey);
    this.conclude(why);
  }

  /** The run and its version now. Nothing if it has ended. */
  private current(): { run: string; version: string } | undefined {
    const { client, reports } = this.surveyor;
    const { name, origin } = this.target;
    if (origin !== undefined)
      return reports.get(origin)?.workflows.find((each) => each.name === name && each.origin === origin);
    const { phase, publication } = client.parts.registry.get(name) ?? {};
    return phase === "running" && publication
      ? { run: runIdOf(publication), version: publication.version }
      : undefined;
  }

  private async adoptPublication(): Promise<boolean> {
    const { rpc, registry } = this.surveyor.client.parts;
    const { name, origin } = this.target;
    const { run } = this.current() ?? {};
    if (run === undefined) return false;
    const question = { run, since: Number.MAX_SAFE_INTEGER, wantsPublication: true, wantsCosts: false };
    const { publication } =
      (origin === undefined ? registry.get(name) : await rpc.ask(origin, RUN_NEWS, question)) ?? {};
    if (!publication) return false;
    const workflow =
      (await this.options.workflowOf?.(publication.definition)) ?? (await outlineOf(publication));
    [this.publication, this.workflow, this.costs] = [publication, { ...workflow, name }, new Map()];
    return true;
  }

  private readonly onSurvey = (): void => {
    const current = this.current();
    if (!current) {
      this.leave(`"${this.target.name}" has ended.`);
      return;
    }
    if (current.version !== this.publication.version) void this.followEdit();
    const views = viewsOf(this.surveyor.reports, current.run);
    this.nodes = new Map(Object.entries(summariseNodes(views, current.version)));
    for (const name of this.counts.keys()) if (!this.node(name)) this.counts.delete(name);
    for (const { name } of this.publication.nodes) this.count(name);
    for (const [peer] of views) void this.hearFrom(peer, current.run, this.wantsCosts);
    this.wantsCosts = false;
  };

  private async followEdit(): Promise<void> {
    if (this.isAdopting) return;
    this.isAdopting = true;
    try {
      if (await this.adoptPublication()) this.options.onEvent?.({ type: "reload", changed: [] });
    } catch (error) {
      this.leave(`The new version of "${this.target.name}" cannot be read here: ${messageOf(error)}`);
    }
    this.isAdopting = false;
  }

  /** Between two owners, the last one's counts stand. */
  private count(name: string): void {
    const { stats, lost = {}, problems = [], behavior } = this.nodes.get(name) ?? {};
    const status = this.surveyor.reports.size === 0 ? "out of reach" : "waiting";
    const last = this.counts.get(name) ?? idleStats("filter");
    this.counts.set(
      name,
      stats
        ? withLosses(stats, [lost])
        : {
            ...last,
            behavior,
            delayMs: undefined,
            status,
            fault: problems.join("\n") || "No peer runs it now.",
          },
    );
  }

  private async hearFrom(peer: PeerId, run: string, wantsCosts: boolean): Promise<void> {
    if (this.asking.has(peer) || !this.options.onEvent) return;
    this.asking.add(peer);
    const question = { run, since: this.heard.get(peer) ?? 0, wantsPublication: false, wantsCosts };
    const news = await this.surveyor.client.parts.rpc.ask(peer, RUN_NEWS, question);
    this.asking.delete(peer);
    if (!news || !this.surveyor.listeners.has(this.onSurvey)) return;
    this.heard.set(peer, news.serial);
    this.costs = news.costs ?? this.costs;
    if (news.plannedMs !== undefined) this.plan = { outcome: { delay: news.plannedMs } };
    for (const { event, ageMs } of news.events) {
      const told = "message" in event && {
        ...event,
        message: event.message.replace("this peer", `peer ${shortId(peer)}`),
      };
      this.options.onEvent(told || event, Date.now() - ageMs);
    }
  }
}
