import { type Stats, unwatchFile, watchFile } from "node:fs";
import { resolve } from "node:path";

/** Polling sees every way of saving, by rename and through links or network drives too. */
const POLL_MS = 50;
/** An editor may empty a file before it writes it. */
const SETTLE_MS = 30;

/** Calls back when one of a changing set of files has been saved. */
export class FileWatcher {
  private readonly files = new Set<string>();
  private readonly onChange: () => void;
  private timer: NodeJS.Timeout | undefined;

  constructor(onChange: () => void) {
    this.onChange = onChange;
  }

  add(paths: readonly string[]): void {
    for (const file of paths.map((path) => resolve(path))) {
      if (!this.files.has(file)) watchFile(file, { interval: POLL_MS }, this.noteChange);
      this.files.add(file);
    }
  }

  close(): void {
    clearTimeout(this.timer);
    for (const file of this.files) unwatchFile(file, this.noteChange);
  }

  private readonly noteChange = (now: Stats, before: Stats): void => {
    // Node also calls once for a file that is missing from the start.
    if (now.nlink === 0 && before.nlink === 0) return;
    clearTimeout(this.timer);
    this.timer = setTimeout(this.onChange, SETTLE_MS);
  };
}
