import { mkdir, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { CODE_HASH } from "../../cluster/registry/entry.ts";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { messageOf } from "../../core/errors.ts";
import { linkNeeds, moduleFileIn } from "../modules/pack-module.ts";
import { sha256 } from "../sha256.ts";
import type { CodeExchange } from "./code-exchange.ts";
import type { MeshOptions } from "./types.ts";

const REVIEW_EVERY_MS = 2_000;
/** A version that fails is replaced by the one before it, whose code must still be there. */
const KEPT_UNUSED_MS = 10 * 60_000;
/** A peer that the deployer cannot call gets the code from another, which is fetching it at the same moment. */
const RETRY_GAPS_MS = [200, 400, 800];

interface CodeUsers {
  /** The hashes that deployed workflows name. */
  deployed(): string[];
  /** Those of every workflow that this peer takes part in. */
  running(): string[];
  /** Code has come after a node was refused for the lack of it. */
  onLate(hash: string): void;
  warn(message: string): void;
}

/**
 * A member's copies of the code that workflows bring. Every member holds deployed code in memory, for peers that
 * join later. Only one with `--allow code` writes it to its disk: under `--state`, or else in a temporary folder.
 */
export class CodeStore {
  private readonly exchange: CodeExchange;
  private readonly users: CodeUsers;
  private readonly lastingFolder: string | undefined;
  private readonly packageFolders: readonly string[];
  private readonly saved = new Map<string, Promise<void>>();
  private readonly missed = new Set<string>();
  private readonly usedAtMs = new Map<string, number>();
  private readonly timer = setInterval(() => void this.review(), REVIEW_EVERY_MS).unref();
  private isFailing = false;
  private temporaryFolder: Promise<string> | undefined;

  constructor(exchange: CodeExchange, { state, allow = [], operators = [] }: MeshOptions, users: CodeUsers) {
    this.exchange = exchange;
    this.users = users;
    this.lastingFolder = state !== undefined && allow.includes("code") ? resolve(state, "code") : undefined;
    this.packageFolders = [".", ...operators, dirname(fileURLToPath(import.meta.url))].map((folder) =>
      resolve(folder),
    );
  }

  /** Takes in what an earlier start saved. A damaged file is fetched again. */
  async recall(): Promise<void> {
    const folder = this.lastingFolder;
    if (folder === undefined) return;
    for (const hash of await readdir(folder).catch(() => [])) {
      if (!CODE_HASH.safeParse(hash).success) continue;
      const code = await readFile(moduleFileIn(folder, hash), "utf8").catch(() => "");
      this.usedAtMs.set(hash, performance.now());
      if (sha256(code) !== hash) continue;
      this.exchange.held.set(hash, code);
      this.saved.set(hash, Promise.resolve());
    }
  }

  /** Gives the path to load, or nothing if no peer has the code. Throws a `MistakeError` if a need is not met. */
  async install(hash: string, needs: readonly string[]): Promise<string | undefined> {
    let code = await this.exchange.fetch(hash);
    for (const gap of RETRY_GAPS_MS) code ??= await sleep(gap).then(() => this.exchange.fetch(hash));
    if (code === undefined) {
      this.missed.add(hash);
      return undefined;
    }
    await this.save(hash, code);
    return linkNeeds(moduleFileIn(await this.folder(), hash), needs, this.packageFolders);
  }

  /** Fetches what is wanted and missing, and lets go of what has long been unused. */
  async review(): Promise<void> {
    const { exchange, users, missed, usedAtMs } = this;
    const now = performance.now();
    const [deployed, running] = [users.deployed(), users.running()];
    for (const hash of exchange.held.keys()) if (!usedAtMs.has(hash)) usedAtMs.set(hash, now);
    for (const hash of [...deployed, ...running]) usedAtMs.set(hash, now);
    const unused = [...usedAtMs].flatMap(([hash, atMs]) => (now - atMs > KEPT_UNUSED_MS ? hash : []));
    const wanted = new Set([...deployed, ...running.filter((hash) => missed.has(hash))]);
    const obtain = async (hash: string): Promise<void> => {
      const code = await exchange.fetch(hash);
      if (code === undefined) return;
      if (missed.delete(hash)) users.onLate(hash);
      if (this.lastingFolder !== undefined) await this.save(hash, code);
    };
    try {
      await Promise.all([...[...wanted].map(obtain), ...unused.map((hash) => this.forget(hash))]);
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) users.warn(`A workflow's code cannot be kept: ${messageOf(error)}`);
      this.isFailing = true;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await Promise.allSettled(this.saved.values());
    await this.temporaryFolder
      ?.then((folder) => rm(folder, { recursive: true, force: true }))
      .catch(() => {});
  }

  private async folder(): Promise<string> {
    if (this.lastingFolder !== undefined) return this.lastingFolder;
    this.temporaryFolder ??= mkdtemp(join(tmpdir(), "tutti-code-"));
    return this.temporaryFolder;
  }

  private save(hash: string, code: string): Promise<void> {
    const write = async (): Promise<void> => {
      const file = moduleFileIn(await this.folder(), hash);
      await mkdir(dirname(file), { recursive: true, mode: 0o700 });
      await writeAtomically(file, code, 0o600);
    };
    const saving = this.saved.get(hash) ?? write();
    this.saved.set(hash, saving);
    saving.catch(() => this.saved.delete(hash));
    return saving;
  }

  private async forget(hash: string): Promise<void> {
    for (const kept of [this.exchange.held, this.saved, this.missed, this.usedAtMs]) kept.delete(hash);
    const folder = this.lastingFolder ?? (await this.temporaryFolder);
    if (folder !== undefined) await rm(join(folder, hash), { recursive: true, force: true });
  }
}
