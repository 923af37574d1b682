import { type Stats, statSync } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";

/** Polling sees every way of saving, by rename and through links or network drives too. */
const POLL_MS = 50;
const MISSING = "missing";

function signatureOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}

function firstSignature(file: string, readAtMs: number): string {
  try {
    const stats = statSync(file);
    // A time in the future comes from another machine's clock, and says nothing.
    return stats.ctimeMs > readAtMs && stats.ctimeMs < Date.now() + 1 ? "outdated" : signatureOf(stats);
  } catch {
    return MISSING;
  }
}

/**
 * Calls back when one of a changing set of files has been saved. Node's `watchFile` takes its first look only
 * some time after it is called, and would miss a save before that.
 */
export class FileWatcher {
  private readonly signatures = new Map<string, string>();
  private readonly onChange: () => void;
  private timer: NodeJS.Timeout | undefined;
  private isUnsettled = false;
  private closed = false;

  constructor(onChange: () => void) {
    this.onChange = onChange;
  }

  /** For files that have already been read, `readAtMs` is when that began. A save since then counts. */
  add(paths: readonly string[], readAtMs = Infinity): void {
    for (const file of paths.map((path) => resolve(path))) {
      if (!this.signatures.has(file)) this.signatures.set(file, firstSignature(file, readAtMs));
    }
    if (!this.closed) this.timer ??= setTimeout(() => void this.poll(), POLL_MS);
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private async poll(): Promise<void> {
    let hasChanged = false;
    for (const [file, before] of this.signatures) {
      const now = await stat(file).then(signatureOf, () => MISSING);
      this.signatures.set(file, now);
      hasChanged ||= now !== before;
    }
    if (this.closed) return;
    this.timer?.refresh();
    // An editor may empty a file before it writes it, so a change counts once a look has found no more.
    const hasSettled = this.isUnsettled && !hasChanged;
    this.isUnsettled = hasChanged;
    if (hasSettled) this.onChange();
  }
}
