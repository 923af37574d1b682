import { closeSync, createWriteStream, fstatSync, ftruncateSync, openSync, readSync } from "node:fs";
import type { NodeContext } from "../../../core/context.ts";
import type { Micros } from "../../../core/time.ts";
import { CsvTable } from "./csv.ts";
import { toJson, writeJsonLine } from "./json.ts";
import { Output, outputFault } from "./output.ts";
import { widenCsv } from "./widen-csv.ts";

export type Format = "jsonl" | "csv";
type Node = NodeContext<unknown>;

/** On recorded input, the first rows wait so that the CSV header can cover them all. */
const ROWS_BEFORE_HEADER = 256;
/** Even recorded input shows its lines this soon, when they come slowly. */
const LONGEST_HOLD_MS = 500;

/** A file that we opened. Standard output has none. */
export interface Target {
  readonly path: string;
  readonly fd: number;
  /** False for a pipe or a device, which cannot be emptied or rewritten. */
  readonly isFile: boolean;
  readonly append: boolean;
}

/** As a run that was killed may leave it. */
function endsWithinLine(path: string): boolean {
  const fd = openSync(path, "r");
  const last = Buffer.from("\n");
  readSync(fd, last, 0, 1, Math.max(0, fstatSync(fd).size - 1));
  closeSync(fd);
  return last.toString() !== "\n";
}

/** One file or stream. All the nodes that write to it share this, so that their lines never overlap. */
export class LogWriter {
  readonly format: Format;
  readonly nodes = new Set<Node>();
  /** Set when the file turns out to be an input too, and must stay as it is. */
  isSpared = false;
  private readonly target: Target | undefined;
  private readonly output: Output;
  private readonly table: CsvTable | undefined;
  private firstRows: [Micros, string | undefined, unknown][] = [];
  private headerWidth = 0;
  private hasStarted = false;
  private cancelFlush: (() => void) | undefined;

  constructor(target: Target | undefined, format: Format) {
    this.target = target;
    this.format = format;
    this.table = format === "csv" ? new CsvTable() : undefined;
    const stream = target
      ? createWriteStream(target.path, { fd: target.fd, autoClose: false })
      : process.stdout;
    this.output = new Output(stream, target?.path ?? "standard output", (fault) => {
      for (const node of this.nodes) node.fail(fault);
    });
  }

  write(time: Micros, key: string | undefined, value: unknown, node: Node): Promise<void> | undefined {
    if (this.isSpared) return undefined;
    if (!this.cancelFlush) this.flushSoon(node.live);
    const { table, output } = this;
    if (!table) writeJsonLine(time, key, value, output.buffer);
    else if (this.headerWidth === 0) {
      // A copy, because a frame's memory may be used again once this call returns.
      const copy: unknown = JSON.parse(toJson(value));
      table.learn(key, copy);
      if (this.firstRows.push([time, key, copy]) === ROWS_BEFORE_HEADER) this.writeHeader(table);
    } else {
      table.take(key, value);
      if (table.width > this.headerWidth && !this.target?.isFile) {
        node.warn("New columns have appeared, so the CSV header is written again with them.");
        this.headerWidth = table.width;
        output.buffer.text(table.header());
      }
      table.writeRow(time, output.buffer);
    }
    return output.lineDone(node.live);
  }

  /** A run that failed before it wrote anything leaves the file as it was. */
  async close(ended: boolean): Promise<void> {
    const { target, table, output } = this;
    this.isSpared ||= !ended && !this.hasStarted;
    this.cancelFlush?.();
    try {
      if (!this.isSpared) {
        this.start();
        if (table && this.headerWidth === 0) this.writeHeader(table);
      }
      await output.finish();
    } finally {
      if (target) closeSync(target.fd);
    }
    if (!target?.isFile || !table || table.width === this.headerWidth || output.fault || this.isSpared)
      return;
    await widenCsv(target.path, table.header(), table.width).catch((error) => {
      throw outputFault(target.path, error);
    });
  }

  /** Empties the file only when there is something to write, by when every reader has made its claim. */
  private start(): void {
    const { target } = this;
    if (!this.hasStarted && target?.isFile) {
      if (!target.append) ftruncateSync(target.fd);
      else if (endsWithinLine(target.path)) this.output.buffer.text("\n");
    }
    this.hasStarted = true;
  }

  private flushSoon(isLive: boolean): void {
    this.start();
    const flush = (): void => {
      this.cancelFlush = undefined;
      if (this.table && this.headerWidth === 0) this.writeHeader(this.table);
      this.output.flush();
    };
    if (isLive) {
      const immediate = setImmediate(flush);
      this.cancelFlush = () => clearImmediate(immediate);
    } else {
      const timer = setTimeout(flush, LONGEST_HOLD_MS);
      this.cancelFlush = () => clearTimeout(timer);
    }
  }

  private writeHeader(table: CsvTable): void {
    table.settle();
    this.headerWidth = table.width;
    this.output.buffer.text(table.header());
    for (const [time, key, value] of this.firstRows) {
      table.take(key, value);
      table.writeRow(time, this.output.buffer);
    }
    this.firstRows = [];
  }
}
