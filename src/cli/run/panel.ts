import type { RunStats } from "../../engine/observe/stats.ts";
import { printable, widthOf } from "../output.ts";
import type { RunFlags } from "./options.ts";
import { formatLiveTable, formatProgress } from "./stats-text.ts";

const REDRAW_MS = 250;
/** Rates are taken over this many redraws, so that they do not flicker. */
const RATE_REDRAWS = 8;

export function wantsPanel({ quiet, json }: RunFlags): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb" && !quiet && !json;
}

function cutTo(line: string, columns: number): string {
  const characters = [...line].slice(0, columns);
  while (widthOf(characters.join("")) > columns) characters.pop();
  return characters.join("");
}

/**
 * Keeps a progress bar or a table of rates at the foot of the terminal, until the function that it returns is
 * called. Whatever else is written there pushes the panel down.
 */
export function showPanel(readStats: () => RunStats, live: boolean): () => void {
  const { stdout, stderr } = process;
  const draw = stderr.write.bind(stderr);
  const history = [readStats()];
  let linesShown = 0;

  const erase = (): void => {
    // The terminal's echo of Ctrl-C has moved the cursor along its line.
    if (linesShown > 0) draw(`\r\x1b[${linesShown}A\x1b[J`);
    linesShown = 0;
  };
  const redraw = (): void => {
    const stats = readStats();
    const progress = !live || stats.share !== undefined ? [formatProgress(stats)] : [];
    const table = live ? formatLiveTable(stats, history[0] as RunStats).split("\n") : [];
    if (history.push(stats) > RATE_REDRAWS) history.shift();
    // A line that wraps, or a panel taller than the screen, could not be erased.
    const lines = [...progress, ...table].slice(0, (stderr.rows || 24) - 2);
    erase();
    draw(lines.map((line) => `${cutTo(printable(line), (stderr.columns || 80) - 1)}\n`).join(""));
    linesShown = lines.length;
  };

  const restores = [stdout, stderr]
    .filter((stream) => stream.isTTY)
    .map((stream) => {
      const { write } = stream;
      stream.write = ((...parts: Parameters<typeof write>) => {
        erase();
        return write.apply(stream, parts);
      }) as typeof write;
      return () => Object.assign(stream, { write });
    });
  const timer = setInterval(redraw, REDRAW_MS).unref();
  return () => {
    clearInterval(timer);
    erase();
    for (const restore of restores) restore();
  };
}
