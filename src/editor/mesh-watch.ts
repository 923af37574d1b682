import type { PeerReport } from "../cluster/deploy/topics.ts";
import { messageOf } from "../core/errors.ts";
import type { Connection } from "../platform/mesh/connect.ts";
import type { MeshStatus } from "../platform/mesh/types.ts";
import type { MeshPeerCard, MeshPicture } from "./protocol.ts";
import type { Runner } from "./runner.ts";

const SURVEY_EVERY_MS = 700;
const MOST_LOST = 8;

function pictureOf({ peers, workflows }: MeshStatus, reports: ReadonlyMap<string, PeerReport>): MeshPicture {
  const poolOf = (version: string, node: string): string[] =>
    [...reports].flatMap(([peer, report]) => {
      const share = report.workflows.find((each) => each.version === version);
      return share && !share.refusals.has(node) && !share.failures.has(node) ? peer : [];
    });
  return {
    peers: peers.flatMap(({ id, address = id, tags = [], load }) =>
      load === undefined ? [] : { id, address, tags, load },
    ),
    workflows: workflows.map(({ name, version, nodes }) => ({
      name,
      nodes: Object.entries(nodes).map(([node, { peer, behavior, rate, problems }]) => ({
        name: node,
        owner: peer,
        behavior,
        rate,
        waiting: problems[0],
        pool: [...new Set([peer ?? [], poolOf(version, node)].flat())],
      })),
    })),
  };
}

/** Surveys a mesh again and again, and tells of the peers that come and go and of the work that moves. */
export class MeshWatch {
  picture: MeshPicture = { peers: [], workflows: [] };
  private readonly connection: Connection;
  private readonly runner: Runner;

  private owners = new Map<string, string>();
  private timer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(connection: Connection, runner: Runner) {
    this.connection = connection;
    this.runner = runner;

    void this.look();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private async look(): Promise<void> {
    try {
      const [status, reports] = await Promise.all([
        this.connection.status(),
        this.connection.client.reports(),
      ]);
      this.compare(pictureOf(status, reports));
    } catch (error) {
      this.picture = { ...this.picture, trouble: messageOf(error) };
    }
    if (!this.closed) this.timer = setTimeout(() => this.look(), SURVEY_EVERY_MS);
  }

  private tell(message: string): void {
    this.runner.say("mesh", message);
  }

  private compare(next: MeshPicture): void {
    const { peers: before, lost = [] } = this.picture;
    const notIn = (peers: readonly MeshPeerCard[]) => (peer: MeshPeerCard) =>
      !peers.some(({ id }) => id === peer.id);
    const gone = before.filter(notIn(next.peers));
    for (const { address } of gone) this.tell(`${address} stopped answering.`);
    for (const { address } of before.length > 0 ? next.peers.filter(notIn(before)) : []) {
      this.tell(`${address} joined.`);
    }
    const addressOf = (id: string): string =>
      [...next.peers, ...before, ...lost].find((peer) => peer.id === id)?.address ?? id;
    const owners = new Map<string, string>();
    for (const workflow of next.workflows) {
      for (const { name, owner } of workflow.nodes) {
        const key = `${workflow.name}.${name}`;
        const earlier = this.owners.get(key);
        const latest = owner ?? earlier;
        if (latest !== undefined) owners.set(key, latest);
        if (owner === undefined || earlier === undefined || owner === earlier) continue;
        this.tell(`${name} of ${workflow.name} moved from ${addressOf(earlier)} to ${addressOf(owner)}.`);
      }
    }
    this.owners = owners;
    this.picture = { ...next, lost: [...lost, ...gone].filter(notIn(next.peers)).slice(-MOST_LOST) };
  }
}
