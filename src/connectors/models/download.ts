import { mkdir, open, rename, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { FaultError, messageOf } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { hasHash, type PublishedFile } from "./catalog.ts";

const STALL_MS = 30_000;
/** A link that keeps breaking is tried again for as long as each try gets further. */
const MOST_TRIES = 20;

async function sizeOf(path: string): Promise<number> {
  return (await stat(path).catch(() => ({ size: 0 }))).size;
}

/** Adds the rest of the file to what `part` holds. */
async function fetchRest(
  wanted: PublishedFile,
  part: string,
  onProgress: (bytes: number) => void,
): Promise<void> {
  let held = await sizeOf(part);
  if (held >= wanted.bytes) return;
  const stopper = new AbortController();
  const stall = setTimeout(
    () => stopper.abort(new Error(`nothing came for ${STALL_MS / 1_000} s`)),
    STALL_MS,
  );
  try {
    const headers = { "accept-encoding": "identity", ...(held > 0 && { range: `bytes=${held}-` }) };
    const response = await fetch(wanted.url, { headers, signal: stopper.signal });
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    // A server that knows no ranges sends it all again.
    if (response.status !== 206) held = 0;
    const file = await open(part, held > 0 ? "a" : "w");
    try {
      for await (const chunk of response.body) {
        await file.writeFile(chunk);
        held += chunk.length;
        if (held > wanted.bytes) return;
        onProgress(held);
        stall.refresh();
      }
    } finally {
      await file.close();
    }
  } finally {
    clearTimeout(stall);
    stopper.abort();
  }
}

/** Puts the file in `folder`, unless it is there. It gets its name only once its hash is right. */
export async function download(
  wanted: PublishedFile,
  folder: string,
  onProgress: (bytes: number) => void,
): Promise<void> {
  const path = join(folder, wanted.file);
  if (await hasHash(path, wanted.sha256)) return;
  const [part, url] = [`${path}.part`, hidePasswords(wanted.url)];
  await mkdir(folder, { recursive: true });
  for (let tries = 1; ; tries++) {
    const before = await sizeOf(part);
    try {
      await fetchRest(wanted, part, onProgress);
      break;
    } catch (error) {
      if (tries < MOST_TRIES && (await sizeOf(part)) > before) continue;
      const cause = hidePasswords(messageOf((error as Error).cause ?? error)) || "no connection";
      throw new FaultError(
        "download-failed",
        `${wanted.file} could not be downloaded (${cause}). Run this again when the machine is online, and it will ` +
          `carry on. Or fetch ${url} elsewhere, and save it as ${path}.`,
      );
    }
  }
  if (await hasHash(part, wanted.sha256)) return rename(part, path);
  await rm(part, { force: true });
  throw new FaultError(
    "download-failed",
    `What ${url} sent is not the published ${wanted.file}, and was thrown away. ` +
      "A network's login page can cause this. Run this again to start afresh.",
  );
}
