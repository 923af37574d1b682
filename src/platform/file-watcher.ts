import { existsSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";

/** The system's own events miss saves on network drives, and in folders shared with a container or WSL. */
const POLLING = { usePolling: true, interval: 40, binaryInterval: 40 };
/** An editor may empty a file before it writes it, so a change counts once it has been the last for this long. */
const SETTLE_MS = 60;

/** Differs after each save. It is `outdated` if the file was saved after `readAtMs`. */
function versionOf(file: string, readAtMs = Infinity): string {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(file, { bigint: true });
    const savedAtMs = Number(ctimeNs) / 1e6;
    // A time in the future comes from another machine's clock, and says nothing.
    if (savedAtMs > readAtMs && savedAtMs < Date.now() + 1) return "outdated";
    return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
  } catch {
    return "missing";
  }
}

/** From the file's own folder up to the first that exists. A file is seen to come, and come back, only in these. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return existsSync(folder) || folder === path ? [folder] : [folder, ...foldersAbove(folder)];
}

/**
 * Calls back when one of a changing set of files has been saved. Chokidar takes its first look only some time
 * after it is given a file, so each file's version is noted at once, and its events say when to compare.
 */
export class FileWatcher {
  private readonly versions = new Map<string, string>();
  private readonly folders = new Set<string>();
  private readonly onChange: () => void;
  private watcher: Promise<import("chokidar").FSWatcher> | undefined;
  private settling: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(onChange: () => void) {
    this.onChange = onChange;
  }

  /** For files that have already been read, `readAtMs` is when that began. A save since then counts. */
  add(paths: readonly string[], readAtMs = Infinity): void {
    const files = paths.map((path) => resolve(path)).filter((file) => !this.versions.has(file));
    if (this.closed || files.length === 0) return;
    for (const file of files) this.versions.set(file, versionOf(file, readAtMs));
    const folders = new Set(files.flatMap(foldersAbove));
    for (const folder of folders) this.folders.add(folder);
    const present = [...folders, ...files].filter(existsSync);
    this.watcher ??= this.start();
    void this.watcher.then((watcher) => this.closed || watcher.add(present)).then(this.compareSoon);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.settling);
    void this.watcher?.then((watcher) => watcher.close());
  }

  private async start(): Promise<import("chokidar").FSWatcher> {
    const { FSWatcher } = await import("chokidar");
    const ignored = (path: string): boolean =>
      !this.versions.has(resolve(path)) && !this.folders.has(resolve(path));
    const compareIfWatched = (_event: string, path: string): void => {
      if (this.versions.has(resolve(path))) this.compareSoon();
    };
    // Only `raw` tells of a file replaced by an older one of the same size. One that cannot be read is `missing`.
    return new FSWatcher({ ...POLLING, ignored })
      .on("all", compareIfWatched)
      .on("raw", compareIfWatched)
      .on("error", this.compareSoon);
  }

  private readonly compareSoon = (): void => {
    clearTimeout(this.settling);
    if (!this.closed) this.settling = setTimeout(() => this.compare(), SETTLE_MS);
  };

  private compare(): void {
    let hasChanged = false;
    for (const [file, before] of this.versions) {
      const now = versionOf(file);
      this.versions.set(file, now);
      hasChanged ||= now !== before;
    }
    if (hasChanged) this.onChange();
  }
}
