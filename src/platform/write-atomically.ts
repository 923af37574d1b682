import { open, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** No write takes this long, so an older draft was left by a process that was killed. */
const ABANDONED_AFTER_MS = 60_000;

const swept = new Set<string>();

async function removeAbandonedDrafts(path: string): Promise<void> {
  for (const name of await readdir(dirname(path))) {
    if (/^(.*)\.\d+\.draft$/.exec(name)?.[1] !== basename(path)) continue;
    const draft = join(dirname(path), name);
    if (Date.now() - (await stat(draft)).mtimeMs > ABANDONED_AFTER_MS) await rm(draft);
  }
}

/** After a kill or a power cut at any moment, the file holds all of its old content or all of the new. */
export async function writeAtomically(
  path: string,
  content: Uint8Array | string,
  mode?: number,
): Promise<void> {
  // What cannot be swept does no harm, and the write reports any real trouble with the folder.
  if (swept.size < swept.add(path).size) await removeAbandonedDrafts(path).catch(() => {});
  const draft = `${path}.${process.pid}.draft`;
  try {
    const file = await open(draft, "w", mode);
    try {
      await file.writeFile(content);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
