import {
  closeSync,
  constants,
  createWriteStream,
  fstatSync,
  ftruncateSync,
  openSync,
  readSync,
} from "node:fs";
import type { Writable } from "node:stream";
import type { NodeContext } from "../../../core/context.ts";
import type { Micros } from "../../../core/time.ts";
import { canDoJobs } from "../numeric/jobs.ts";
import { ByteWriter } from "./byte-writer.ts";
import { CsvTable } from "./csv.ts";
import { toJson, writeJsonLine } from "./json.ts";
import { Output, outputFault } from "./output.ts";
import { RowBuffer } from "./row-buffer.ts";
import { templateOf } from "./row-template.ts";
import { widenCsv } from "./widen-csv.ts";

export type Format = "jsonl" | "csv";
type Node = NodeContext<unknown>;

/** On recorded input, the first rows wait so that the CSV header can cover them all. */
const ROWS_BEFORE_HEADER = 256;
/** A template is tried after this many rows of recorded input, and again as long after a row did not fit it. */
const ROWS_BEFORE_TEMPLATE = 4_096;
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

/** By a handle of its own, since Windows does not let one that appends cut a file. */
function cutFile({ path, fd }: Target, keep: (size: number) => number): void {
  const { size } = fstatSync(fd);
  if (keep(size) === size) return;
  const cutter = openSync(path, constants.O_WRONLY);
  try {
    ftruncateSync(cutter, keep(size));
  } finally {
    closeSync(cutter);
  }
}

function isOutputFile(): boolean {
  try {
    return fstatSync(1).isFile();
  } catch {
    return false;
  }
}

/** Where standard output is a file, Node's own stream for it takes a short write for a whole one. */
function streamTo(target: Target | undefined): Writable {
  if (!target && !isOutputFile()) return process.stdout;
  return createWriteStream(target?.path ?? "", { fd: target?.fd ?? 1, autoClose: false });
}

/** One file or stream. All the nodes that write to it share this, so that their lines never overlap. */
export class LogWriter {
  readonly format: Format;
  readonly nodes = new Set<Node>();
  /** Set when the file turns out to be an input too, and must stay as it is. */
  isSpared = false;
  private readonly target: Target | undefined;
  private readonly output: Output;
  private readonly buffer: RowBuffer;
  private readonly table: CsvTable | undefined;
  private firstRows: [Micros, string | undefined, unknown, Node][] = [];
  private untilTemplate = ROWS_BEFORE_TEMPLATE;
  private headerWidth = 0;
  private hasStarted = false;
  private cancelFlush: (() => void) | undefined;

  constructor(target: Target | undefined, format: Format) {
    this.target = target;
    this.format = format;
    this.table = format === "csv" ? new CsvTable() : undefined;
    this.output = new Output(
      streamTo(target),
      target?.path ?? "standard output",
      format === "csv",
      (fault) => {
        for (const node of this.nodes) node.fail(fault);
      },
    );
    this.buffer = new RowBuffer(this.output, format === "csv" ? "" : "null");
  }

  write(time: Micros, key: string | undefined, value: unknown, node: Node): Promise<void> | undefined {
    if (this.isSpared) return undefined;
    if (!this.cancelFlush) this.flushSoon(node.live);
    const { buffer, output } = this;
    const { template } = buffer;
    if (template) {
      if (key === undefined && buffer.takeNumbers(template, time, value, node)) return output.room(false);
      buffer.setTemplate(undefined);
    }
    this.writeText(time, key, value, node);
    if (!node.live && --this.untilTemplate === 0) {
      this.untilTemplate = ROWS_BEFORE_TEMPLATE;
      if (key === undefined && canDoJobs()) buffer.setTemplate(templateOf(value, this.trialLine));
    }
    return output.room(node.live);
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
      this.buffer.close();
      await output.finish();
      if (target?.isFile) cutFile(target, (size) => size - output.strayBytes);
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
      if (!target.append) cutFile(target, () => 0);
      else if (endsWithinLine(target.path)) this.buffer.writeApart("\n");
    }
    this.hasStarted = true;
  }

  private flushSoon(isLive: boolean): void {
    this.start();
    const flush = (): void => {
      this.cancelFlush = undefined;
      if (this.table && this.headerWidth === 0) this.writeHeader(this.table);
      this.buffer.flush();
    };
    if (isLive) {
      const immediate = setImmediate(flush);
      this.cancelFlush = () => clearImmediate(immediate);
    } else {
      const timer = setTimeout(flush, LONGEST_HOLD_MS);
      this.cancelFlush = () => clearTimeout(timer);
    }
  }

  private writeText(time: Micros, key: string | undefined, value: unknown, node: Node): void {
    const { table, buffer } = this;
    if (!table) writeJsonLine(time, key, value, buffer.text);
    else if (this.headerWidth === 0) {
      // A copy, because a frame's memory may be used again once this call returns.
      const copy: unknown = JSON.parse(toJson(value));
      table.learn(key, copy);
      if (this.firstRows.push([time, key, copy, node]) === ROWS_BEFORE_HEADER) this.writeHeader(table);
      return;
    } else {
      table.take(key, value);
      if (table.width > this.headerWidth && !this.target?.isFile) {
        node.warn("New columns have appeared, so the CSV header is written again with them.");
        this.headerWidth = table.width;
        buffer.writeApart(table.header());
      }
      table.writeRow(time, buffer.text);
    }
    buffer.lineDone(node);
  }

  /** Empty if the row would need a new column. */
  private readonly trialLine = (time: Micros, value: unknown): string => {
    const bytes = new ByteWriter(1_024);
    if (!this.table) writeJsonLine(time, undefined, value, bytes);
    else if (this.table.tryTake(value)) this.table.writeRow(time, bytes);
    return bytes.take().toString();
  };

  private writeHeader(table: CsvTable): void {
    table.settle();
    this.headerWidth = table.width;
    this.buffer.writeApart(table.header());
    for (const row of this.firstRows.splice(0)) this.writeText(...row);
  }
}
