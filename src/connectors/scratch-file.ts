import { randomUUID } from "node:crypto";
import { type FileHandle, open, unlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FaultError, messageOf } from "../core/errors.ts";

function noRoom(error: unknown): never {
  const message = `A temporary file in ${tmpdir()} cannot be written (${messageOf(error)}). Set TMPDIR to a folder with room.`;
  throw new FaultError("no-scratch-space", message, { cause: error });
}

/** A temporary file with no name, so that nothing is left behind however the process ends. */
export class ScratchFile {
  readonly handle: FileHandle;
  size = 0;

  private constructor(handle: FileHandle) {
    this.handle = handle;
  }

  static async create(): Promise<ScratchFile> {
    const path = join(tmpdir(), `tutti-${randomUUID()}`);
    const handle = await open(path, "wx+", 0o600).catch(noRoom);
    await unlink(path);
    return new ScratchFile(handle);
  }

  async append(bytes: Uint8Array): Promise<void> {
    await this.handle.appendFile(bytes).catch(noRoom);
    this.size += bytes.length;
  }
}
