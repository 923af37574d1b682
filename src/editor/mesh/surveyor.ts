import { setTimeout as sleep } from "node:timers/promises";
import type { MeshClient } from "../../cluster/deploy/client.ts";
import { type PeerReport, REPORT } from "../../cluster/deploy/topics.ts";
import type { PeerId } from "../../cluster/substrate.ts";

const SURVEY_EVERY_MS = 500;
/** A round waits this long for its slowest peer. One that is frozen must not freeze the view of the others. */
const LONGEST_ROUND_MS = 300;
/** A peer that has let this many rounds go by with no answer is not answering. */
const MOST_MISSED_ROUNDS = 4;
/** The registry is read when the peers' versions change, and at every so many rounds. */
const SYNC_EVERY = 10;

/** Asks each member of a mesh for its report, again and again. */
export class Surveyor {
  readonly client: MeshClient;
  /** Of the members that answer. */
  readonly reports = new Map<PeerId, PeerReport>();
  /** When the last round began. */
  surveyedAtMs = performance.now();
  readonly listeners = new Set<() => void>();
  /** Settles after the first round, which waits for every answer. */
  readonly ready: Promise<void>;
  /** The round in which each question that is still open was asked. */
  private readonly asked = new Map<PeerId, number>();
  private rounds = 0;
  private versions = "";
  private syncing: Promise<unknown> | undefined;
  private isClosed = false;

  constructor(client: MeshClient) {
    this.client = client;
    this.ready = Promise.all([this.askAll(), this.sync()]).then(() => {});
    void this.ready.then(() => this.keepSurveying());
  }

  close(): void {
    this.isClosed = true;
  }

  private sync(): Promise<unknown> {
    // That no peer answers shows in `reports`.
    this.syncing ??= this.client
      .sync()
      .catch(() => {})
      .then(() => {
        this.syncing = undefined;
      });
    return this.syncing;
  }

  private askAll(): Promise<unknown> {
    const { rpc, members } = this.client.parts;
    const ask = async (peer: PeerId): Promise<void> => {
      this.asked.set(peer, this.rounds);
      const report = await rpc.ask(peer, REPORT, null);
      this.asked.delete(peer);
      if (report) this.reports.set(peer, report);
      else this.reports.delete(peer);
    };
    const present = members();
    for (const peer of this.reports.keys()) {
      const missed = this.rounds - (this.asked.get(peer) ?? this.rounds);
      if (!present.includes(peer) || missed >= MOST_MISSED_ROUNDS) this.reports.delete(peer);
    }
    return Promise.all(present.filter((peer) => !this.asked.has(peer)).map(ask));
  }

  private async keepSurveying(): Promise<void> {
    while (!this.isClosed) {
      const beganAtMs = performance.now();
      const round = this.askAll().then(() => {
        const shares = [...this.reports.values()].flatMap(({ workflows }) => workflows);
        const versions = [...new Set(shares.map(({ version }) => version))].sort().join();
        const isDue = versions !== this.versions || this.rounds % SYNC_EVERY === 0;
        this.versions = versions;
        return isDue ? this.sync() : undefined;
      });
      await Promise.race([round, sleep(LONGEST_ROUND_MS)]);
      if (this.isClosed) return;
      this.rounds++;
      this.surveyedAtMs = beganAtMs;
      for (const listener of [...this.listeners]) listener();
      await sleep(Math.max(0, beganAtMs + SURVEY_EVERY_MS - performance.now()));
    }
  }
}
