import { summariseWorkflows } from "../../cluster/deploy/summary.ts";
import type { WorkflowSummary } from "../../cluster/deploy/types.ts";
import { type PeerId, shortId } from "../../cluster/substrate.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { type NodeStats, totalOf } from "../../engine/observe/stats.ts";
import type { Connection } from "../../platform/mesh/connect.ts";
import type { EditorSession } from "../editor-session.ts";
import type { MeshCommand, MeshNodeCard, MeshPeerCard, MeshPicture, MeshWorkflowCard } from "../protocol.ts";
import type { Staging } from "../runner.ts";
import { Tally } from "../watch/figures.ts";
import { deploy, RemoteRun } from "./remote-run.ts";
import { Surveyor } from "./surveyor.ts";

const MOST_LOST = 8;

/** What is remembered of one workflow from survey to survey. */
interface History {
  readonly tally: Tally;
  readonly owners: Map<string, PeerId>;
}

/** The editor's way into a mesh: it shows the peers and their work, tells what changes, and deploys and stops. */
export class MeshWatch {
  picture: MeshPicture = { peers: [], workflows: [] };
  private readonly connection: Connection;
  private readonly session: EditorSession;
  private readonly surveyor: Surveyor;
  /** By name and origin, since a run may have the name of a deployed workflow, or of another run. */
  private histories = new Map<string, History>();
  private followed: RemoteRun | undefined;
  private isClosed = false;

  constructor(connection: Connection, session: EditorSession) {
    this.connection = connection;
    this.session = session;
    this.surveyor = new Surveyor(connection.client);
    this.surveyor.listeners.add(() => {
      try {
        this.look();
      } catch (error) {
        this.picture = { ...this.picture, trouble: `The mesh cannot be shown: ${messageOf(error)}` };
      }
    });
  }

  /** A deployed workflow goes on. */
  close(): void {
    this.isClosed = true;
    this.followed?.leave();
    this.surveyor.close();
  }

  async obey(command: MeshCommand): Promise<void> {
    const { session, surveyor } = this;
    if (command.type === "unfollow") return this.followed?.leave();
    if (command.type === "undeploy") {
      await surveyor.client.stop(command.name, { onlyDeployed: true });
      return this.tell(`Stopped ${command.name}.`);
    }
    if (session.runner.state.phase !== "stopped")
      throw new MistakeError({ message: "The editor has one run at a time. Stop the present one first." });
    if (command.type === "deploy")
      return session.start(command.paced ? 1 : undefined, this.staging(undefined));
    // The file plays no part in this, so it may have mistakes.
    await session.runner.start({ name: command.name, nodes: [] }, undefined, this.staging(command.name));
  }

  /** Follows the workflow of that name, or with none, deploys the editor's own and follows that. */
  private staging(name: string | undefined): Staging {
    const { session, surveyor } = this;
    const launch: Staging["launch"] = async (workflow, pace, { onStart, onEvent }) => {
      if (name === undefined) await deploy(surveyor, workflow, { pace });
      const workflowOf = (definition: unknown) => session.workflowOf(definition);
      const run = await RemoteRun.open(surveyor, { name: workflow.name }, { onEvent, workflowOf });
      this.followed = run;
      onStart(run);
      if (this.isClosed) run.leave();
      return run.finished;
    };
    return { kind: "deployed", launch };
  }

  private tell(message: string): void {
    this.session.runner.say("mesh", message);
  }

  private look(): void {
    const { substrate, client } = this.connection;
    const { reports } = this.surveyor;
    const { peers: before, lost = [] } = this.picture;
    const peers = [...reports].map(([id, { host, tags, load }]): MeshPeerCard => {
      const isSelf = id === substrate.id;
      const address = (isSelf ? substrate : substrate.remotes.get(id))?.card?.addresses[0] ?? "";
      return { id, name: shortId(id), address, host, tags, load, isSelf };
    });
    peers.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    const gone = before.filter(({ id }) => !reports.has(id));
    const come = peers.filter(({ id }) => !before.some((peer) => peer.id === id));
    for (const { name } of gone) this.tell(`${name} stopped answering.`);
    for (const { name } of before.length + lost.length > 0 ? come : []) this.tell(`${name} joined.`);
    // A peer that starts again has a new id, but its old name or address.
    const isBack = ({ name, address, host }: MeshPeerCard): boolean =>
      peers.some((peer) => peer.name === name || (peer.address === address && peer.host === host));
    const former = this.histories;
    this.histories = new Map();
    const workflows = summariseWorkflows(reports, client.parts.registry.entries()).map((summary) => {
      const key = `${summary.origin} ${summary.name}`;
      const history = former.get(key) ?? { tally: new Tally(this.session.secrets.scrub), owners: new Map() };
      this.histories.set(key, history);
      return this.cardOf(summary, history);
    });
    this.picture = {
      peers,
      workflows,
      lost: [...lost, ...gone].filter((peer) => !isBack(peer)).slice(-MOST_LOST),
      trouble: peers.length === 0 ? "No peer of the mesh answers. The editor keeps trying." : undefined,
    };
  }

  private cardOf(summary: WorkflowSummary, { tally, owners }: History): MeshWorkflowCard {
    const { name, version, phase, origin } = summary;
    const { runner, secrets } = this.session;
    const entries = Object.entries(summary.nodes);
    const counted = entries.flatMap(([node, { stats }]): [string, NodeStats][] =>
      stats ? [[node, stats]] : [],
    );
    const figures = tally.count({
      elapsedMs: this.surveyor.surveyedAtMs,
      nodes: Object.fromEntries(counted),
    });
    const nodes = entries.map(([node, each]): MeshNodeCard => {
      const { peer: owner, behavior, stats, lost, problems, risk, standbys, gaps } = each;
      const earlier = owners.get(node);
      if (owner !== undefined) owners.set(node, owner);
      if (owner !== undefined && earlier !== undefined && owner !== earlier)
        this.tell(`${node} of ${name} moved from ${shortId(earlier)} to ${shortId(owner)}.`);
      return {
        name: node,
        owner,
        behavior,
        rate: stats && figures.nodes[node]?.outRate,
        trouble: stats && figures.nodes[node]?.trouble,
        dropped: totalOf(stats?.dropped ?? {}),
        lost: totalOf(lost),
        problems: problems.map(secrets.scrub),
        others: this.fitPeers(version, node).filter((peer) => peer !== owner),
        risk: risk && secrets.scrub(risk),
        standbys,
        gaps,
      };
    });
    const { staging } = runner.state;
    const isOwn =
      origin === undefined ? staging === "deployed" : !staging && origin === this.connection.substrate.id;
    return { name, phase, origin, nodes, isShown: isOwn && runner.run?.workflow.name === name };
  }

  private fitPeers(version: string, node: string): PeerId[] {
    return [...this.surveyor.reports].flatMap(([peer, { workflows }]) => {
      const share = workflows.find((each) => each.version === version);
      return share && !share.refusals.has(node) && !share.failures.has(node) ? peer : [];
    });
  }
}
