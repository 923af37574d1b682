import { createHash } from "node:crypto";
import { mkdir, readFile, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { FaultError, messageOf } from "../../core/errors.ts";
import { isRecord } from "../../core/value-path.ts";
import { decodeText } from "../text.ts";
import { writeAtomically } from "../write-atomically.ts";
import type { Entries } from "./board.ts";
import type { Certificate } from "./certificate.ts";

const FORMAT = "tutti-panel";
const VERSION = 1;
const MOST_BYTES = 2 ** 20;
const SAVE_EVERY_MS = 200;

/** What a panel keeps between runs. The address and the values must last without `--state` too. */
export interface Remembered {
  token?: string;
  entries?: Entries;
  certificate?: Certificate;
}

export function defaultFile(workflow: string, node: string, port: number): string {
  const folder = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
  const hash = createHash("sha256")
    .update(JSON.stringify([workflow, node, port]))
    .digest("hex");
  return join(folder, "tuttiflow", "panels", `${hash.slice(0, 16)}.json`);
}

export function parseRemembered(text: string): Remembered {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // The parser's own words could quote the token.
  }
  if (!isRecord(json) || json.format !== FORMAT) throw new Error("it is damaged, or is not a panel's file");
  if (json.version !== VERSION) throw new Error("a later release of Tutti wrote it");
  const { token, entries, certificate } = json;
  const isCertificate =
    isRecord(certificate) && typeof certificate.cert === "string" && typeof certificate.key === "string";
  if (!/^[\w.~-]{8,}$/.test(typeof token === "string" ? token : "") && token !== undefined)
    throw new Error("its token is damaged");
  if (certificate !== undefined && !isCertificate) throw new Error("its certificate is damaged");
  return { token, entries, certificate } as Remembered;
}

async function readRemembered(path: string): Promise<Remembered> {
  try {
    const stats = await stat(path);
    if (!stats.isFile() || stats.size > MOST_BYTES) throw new Error("it is not a panel's file");
    return parseRemembered(decodeText(await readFile(path)));
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return {};
    const advice = "Move it away to start afresh, with a new address";
    throw new FaultError("state-unreadable", `${path} cannot be read: ${messageOf(error)}. ${advice}.`);
  }
}

/** A panel's file. With no path it keeps nothing beyond the run. */
export class Memory {
  readonly remembered: Remembered;
  private readonly path: string | undefined;
  private readonly warn: (message: string) => void;
  private timer: NodeJS.Timeout | undefined;
  private writing = Promise.resolve();

  private constructor(path: string | undefined, remembered: Remembered, warn: (message: string) => void) {
    this.path = path;
    this.remembered = remembered;
    this.warn = warn;
  }

  static async open(path: string | undefined, warn: (message: string) => void): Promise<Memory> {
    return new Memory(path, path === undefined ? {} : await readRemembered(path), warn);
  }

  keep(changes: Remembered): void {
    Object.assign(this.remembered, changes);
    this.timer ??= setTimeout(() => void this.flush(), SAVE_EVERY_MS);
  }

  /** Writes what has changed, now. */
  flush(): Promise<void> {
    const { path, timer } = this;
    clearTimeout(timer);
    this.timer = undefined;
    if (path === undefined || timer === undefined) return this.writing;
    this.writing = this.writing.then(async () => {
      try {
        await mkdir(dirname(path), { recursive: true, mode: 0o700 });
        const text = JSON.stringify({ format: FORMAT, version: VERSION, ...this.remembered }, null, 2);
        await writeAtomically(path, `${text}\n`, 0o600);
      } catch (error) {
        this.warn(
          `its address and values will not outlast a restart, since ${path} cannot be saved: ${messageOf(error)}`,
        );
      }
    });
    return this.writing;
  }
}
