import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { ENTRY } from "../../cluster/registry/entry.ts";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { fileMistake } from "../file-mistake.ts";
import { makeStateFolder } from "../state/state-folder.ts";
import { decodeMessage, encodeMessage } from "./network/codec.ts";
import { PEER_NAME } from "./peer-name.ts";

const VERSION = 1;
const FILE_NAME = "mesh.cbor";
/** Room for thousands of workflows. */
const LARGEST_FILE_BYTES = 16 * 2 ** 20;
const TOO_LARGE = `it is over ${LARGEST_FILE_BYTES / 2 ** 20} MB`;

const MEMORY = z.object({
  name: z.string().regex(PEER_NAME).optional(),
  members: z.array(z.string()),
  entries: z.array(ENTRY),
});
export type Memory = z.infer<typeof MEMORY>;

async function readBounded(file: string): Promise<Uint8Array> {
  const stats = await stat(file);
  if (!stats.isFile()) throw new Error("it is not a plain file");
  if (stats.size > LARGEST_FILE_BYTES) throw new Error(TOO_LARGE);
  return readFile(file);
}

export function decodeMemory(bytes: Uint8Array, file: string): Memory {
  let version: unknown;
  try {
    const saved = decodeMessage(bytes);
    version = ownMember(saved, "version");
    if (version === VERSION) return MEMORY.parse(saved);
  } catch {
    // It is reported below, as damaged or too new.
  }
  if (typeof version === "number" && version > VERSION)
    throw fileMistake(
      file,
      `The peer's memory has version ${version}, and this Tutti reads ${VERSION}.`,
      "Upgrade Tutti.",
    );
  throw fileMistake(
    file,
    "The peer's memory is damaged, and has been left as it is.",
    "Move it away. Other peers will tell this one of the members and workflows again.",
  );
}

async function read(file: string): Promise<Memory> {
  const bytes = await readBounded(file).catch((error) => {
    if (ownMember(error, "code") === "ENOENT") return undefined;
    throw fileMistake(
      file,
      `The peer's memory cannot be read: ${messageOf(error)}`,
      "Check the folder given to --state.",
    );
  });
  return bytes ? decodeMemory(bytes, file) : { members: [], entries: [] };
}

/** The peer's name, the members' addresses and the registry, kept over a restart. */
export class PeerMemory {
  readonly recalled: Memory;
  private readonly file: string;
  private readonly warn: (message: string) => void;
  private written: Memory;
  private writing = Promise.resolve();
  private isFailing = false;

  private constructor(file: string, recalled: Memory, warn: (message: string) => void) {
    this.file = file;
    this.recalled = this.written = recalled;
    this.warn = warn;
  }

  static async open(folder: string, warn: (message: string) => void): Promise<PeerMemory> {
    await makeStateFolder(folder);
    const file = join(folder, FILE_NAME);
    return new PeerMemory(file, await read(file), warn);
  }

  /** Writes only what has changed. A failure is a warning, and the next call tries again. */
  save(memory: Memory): Promise<void> {
    this.writing = this.writing.then(() => this.write(memory));
    return this.writing;
  }

  private async write(memory: Memory): Promise<void> {
    const isSame = (part: "members" | "entries"): boolean =>
      memory[part].length === this.written[part].length &&
      memory[part].every((item, index) => item === this.written[part][index]);
    if (memory.name === this.written.name && isSame("members") && isSame("entries")) return;
    try {
      const bytes = encodeMessage({ version: VERSION, ...memory });
      if (bytes.length > LARGEST_FILE_BYTES) throw new Error(TOO_LARGE);
      await writeAtomically(this.file, bytes, 0o600);
      this.written = memory;
      this.isFailing = false;
    } catch (error) {
      if (!this.isFailing) this.warn(`State cannot be saved in ${this.file}: ${messageOf(error)}`);
      this.isFailing = true;
    }
  }
}
