import { lstatSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { FaultError } from "../../core/errors.ts";

/** Where runs on this machine can be reached by `tutti watch`: each has a socket that is named by its process id. */

export const PROTOCOL_VERSION = 1;

/** A run's first line. The watcher answers with a line that names an output, and is then sent sightings. */
export interface Greeting {
  readonly version: number;
  readonly workflow: string;
  readonly pid: number;
  readonly nodes: readonly string[];
}

const WINDOWS_PIPES = "\\\\.\\pipe\\";
const SOCKET_NAME = /^tutti-watch-(\d+)$/;

/** Only its owner may enter it, since whoever reaches a socket sees every value. */
function folderOfSockets(): string {
  const uid = process.getuid?.();
  if (uid === undefined) return WINDOWS_PIPES;
  const folder = join(tmpdir(), `tutti-runs-${uid}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (stats.isDirectory() && stats.uid === uid && (stats.mode & 0o077) === 0) return folder;
  throw new FaultError("not-private", `${folder} must be a folder that only you can enter. Remove it.`);
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** The sockets of this user's runs. Those that killed processes have left are removed. */
export function socketsOfRuns(): string[] {
  const folder = folderOfSockets();
  return readdirSync(folder).flatMap((name) => {
    const pid = Number(SOCKET_NAME.exec(name)?.[1] ?? 0);
    if (pid === 0) return [];
    if (pid !== process.pid && isAlive(pid)) return join(folder, name);
    if (folder !== WINDOWS_PIPES) rmSync(join(folder, name), { force: true });
    return [];
  });
}

/** A free place for this process's socket. */
export function ownSocket(): string {
  socketsOfRuns();
  return join(folderOfSockets(), `tutti-watch-${process.pid}`);
}
