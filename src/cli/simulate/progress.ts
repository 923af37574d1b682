const QUIET_MS = 2_000;
const REDRAW_MS = 200;
/** Where the output goes to a log, each report is a line of its own. */
const LOG_MS = 5_000;

/**
 * Shows how far a long run has got. A simulation holds the thread, so it calls `update` where a timer could not
 * fire.
 */
export class Progress {
  private dueAt = performance.now() + QUIET_MS;
  private drawn = false;

  update(share: number, what: string): void {
    if (performance.now() < this.dueAt) return;
    const line = `${Math.min(99, Math.floor(100 * share))}% ${what}`;
    this.drawn = process.stderr.isTTY === true;
    this.dueAt = performance.now() + (this.drawn ? REDRAW_MS : LOG_MS);
    process.stderr.write(this.drawn ? `\r${line}\x1b[K` : `${line}\n`);
  }

  clear(): void {
    if (this.drawn) process.stderr.write("\r\x1b[K");
    this.drawn = false;
  }
}
