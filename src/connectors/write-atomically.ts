import { readdir, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** No write takes this long, so an older draft was left by a process that was killed. */
const ABANDONED_AFTER_MS = 60_000;
/** Windows refuses a rename while a virus scanner, an editor or a backup has the file open. */
const RETRY_MS = 5_000;

const swept = new Set<string>();

async function removeAbandonedDrafts(path: string): Promise<void> {
  for (const name of await readdir(dirname(path))) {
    if (/^(.*)\.\d+\.draft$/.exec(name)?.[1] !== basename(path)) continue;
    const draft = join(dirname(path), name);
    if (Date.now() - (await stat(draft)).mtimeMs > ABANDONED_AFTER_MS) await rm(draft);
  }
}

/**
 * After a kill or a power cut at any moment, the file holds all of its old content or all of the new. It keeps its
 * links and its owner, and its permissions unless `mode` is given.
 */
export async function writeAtomically(
  path: string,
  content: Uint8Array | string | AsyncIterable<Uint8Array | string>,
  mode?: number,
): Promise<void> {
  const [{ writeFile }, { Readable, promises }] = [await import("atomically"), await import("node:stream")];
  // What cannot be swept does no harm, and the write reports any real trouble with the folder.
  if (swept.size < swept.add(path).size) await removeAbandonedDrafts(path).catch(() => {});
  // Given anything but a stream, the library takes a short write to a full disk for a whole one.
  const stream = Readable.from(content instanceof Uint8Array ? [content] : content);
  const tmpCreate = (target: string): string => `${target}.${process.pid}.draft`;
  await Promise.all([
    writeFile(path, stream, { mode, tmpCreate, timeout: RETRY_MS }),
    promises.finished(stream),
  ]);
}
