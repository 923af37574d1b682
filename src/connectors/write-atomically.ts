import { readdir, rm, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** No write takes this long, so an older draft was left by a process that was killed. */
const ABANDONED_AFTER_MS = 60_000;
const RENAME_RETRIES = { timeout: 5_000, interval: 50 };

const swept = new Set<string>();

async function removeAbandonedDrafts(path: string): Promise<void> {
  for (const name of await readdir(dirname(path))) {
    if (/^(.*)\.\d+\.draft$/.exec(name)?.[1] !== basename(path)) continue;
    const draft = join(dirname(path), name);
    if (Date.now() - (await stat(draft)).mtimeMs > ABANDONED_AFTER_MS) await rm(draft);
  }
}

/**
 * After a kill or a power cut at any moment, the file holds all of its old content or all of the new.
 *
 * Of the `atomically` package it uses only the file calls, `stubborn-fs`. That package and `write-file-atomic`
 * both take a short write to a full disk for a whole one, and the first also raises each Ctrl-C a second time.
 */
export async function writeAtomically(
  path: string,
  content: Uint8Array | string | AsyncIterable<Uint8Array | string>,
  mode?: number,
): Promise<void> {
  const { retry } = (await import("stubborn-fs")).default;
  // What cannot be swept does no harm, and the write reports any real trouble with the folder.
  if (swept.size < swept.add(path).size) await removeAbandonedDrafts(path).catch(() => {});
  const draft = `${path}.${process.pid}.draft`;
  try {
    await writeFile(draft, content, { mode, flush: true });
    // Windows refuses while a virus scanner, an editor or a backup has the file open.
    await retry.rename(RENAME_RETRIES)(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
