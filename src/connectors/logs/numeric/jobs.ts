// Turns lines of plain numbers into arrays and back, with the kernels in kernels/tables. Any thread can do a job.
import { KERNELS_BASE64 } from "./module.ts";

/** The little of WebAssembly that is used here. TypeScript declares it only along with a browser's globals. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Kernels };
};

interface Kernels {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): void };
  firstFreeAddress(): number;
  stoppedAt(): number;
  readRows(text: number, times: number, cells: number, columns: number, ...form: number[]): number;
  readTimes(text: number, times: number, ...form: number[]): number;
  writeRows(cells: number, rows: number, columns: number, pieces: number, text: number): number;
}

/** The most text that one job reads or writes. */
export const TEXT_BYTES = 2 ** 19;
/** A cell takes at least a byte of text, and a row with its time at least two. */
const MOST_CELLS = TEXT_BYTES;
const MOST_ROWS = TEXT_BYTES / 2;
/** A kernel may read and write this far past the end of what it is given. */
const SLACK_BYTES = 64;
const PAGE_BYTES = 65_536;
const QUOTE = 0x22;

/** What a job works on. It is shared between threads, and takes up memory only as far as it is used. */
export interface Slot {
  readonly text: Uint8Array;
  readonly times: Float64Array;
  readonly cells: Float64Array;
}

/** Slots are used again, since one that has been on another thread is not freed until that collects its garbage. */
export const freeSlots: Slot[] = [];

export function takeSlot(): Slot {
  return (
    freeSlots.pop() ?? {
      text: new Uint8Array(new SharedArrayBuffer(TEXT_BYTES)),
      times: new Float64Array(new SharedArrayBuffer(8 * MOST_ROWS)),
      cells: new Float64Array(new SharedArrayBuffer(8 * MOST_CELLS)),
    }
  );
}

/** `set` and `copy` move shared memory a word at a time, and `fill` does it as fast as any other. */
export function copy(from: ArrayBufferView, to: ArrayBufferView): void {
  const { byteLength } = from;
  const source = new Uint8Array(from.buffer, from.byteOffset, byteLength);
  if (byteLength > 0) Buffer.from(to.buffer, to.byteOffset, byteLength).fill(source);
}

/** How a table's lines are written, with characters by their codes. */
export interface NumericForm {
  /** 0 to read the times alone. */
  readonly columns: number;
  /** -1 where there is none. */
  readonly timeColumn: number;
  readonly delimiter: number;
  readonly point: number;
  /** The power of ten that turns a time into microseconds. */
  readonly shift: number;
}

/** Reads the slot's text from `start`, until a line is not plain numbers or is cut short by `end`. */
interface ReadJob {
  readonly form: NumericForm;
  readonly start: number;
  readonly end: number;
}

/** Writes the slot's cells as text. `pieces` stand around the numbers of a row, and `missing` for one that is NaN. */
interface WriteJob {
  readonly rows: number;
  readonly pieces: readonly string[];
  readonly missing: string;
}

export type Job = ReadJob | WriteJob;

export interface JobResult {
  readonly rows: number;
  /** Where the text that was read or written ends. */
  readonly end: number;
}

class Workspace {
  private readonly kernels: Kernels;
  private readonly bytes: Buffer;
  /** Addresses in the kernels' memory. */
  private readonly text: number;
  private readonly times: number;
  private readonly cells: number;

  constructor() {
    const host = {
      readLongNumber: (start: number, end: number): number =>
        Number(this.bytes.toString("latin1", start, end).replace(",", ".")),
      writeLongNumber: (number: number, at: number): number =>
        at + this.bytes.write(`${number}`, at, "latin1"),
    };
    const module = new WebAssembly.Module(Buffer.from(KERNELS_BASE64, "base64"));
    this.kernels = new WebAssembly.Instance(module, { host }).exports;
    this.text = Math.ceil(this.kernels.firstFreeAddress() / SLACK_BYTES) * SLACK_BYTES;
    this.times = this.text + TEXT_BYTES + SLACK_BYTES;
    this.cells = this.times + 8 * MOST_ROWS + SLACK_BYTES;
    this.kernels.memory.grow(Math.ceil((this.cells + 8 * MOST_CELLS + SLACK_BYTES) / PAGE_BYTES));
    this.bytes = Buffer.from(this.kernels.memory.buffer);
  }

  read({ form, start, end }: ReadJob, slot: Slot): JobResult {
    const { kernels, bytes, text, times, cells } = this;
    const { columns, timeColumn, delimiter, point, shift } = form;
    copy(slot.text.subarray(start, end), bytes.subarray(text));
    bytes[text + end - start] = QUOTE;
    const rows =
      columns === 0
        ? kernels.readTimes(text, times, timeColumn, delimiter, point, shift)
        : kernels.readRows(text, times, cells, columns, timeColumn, delimiter, point, shift);
    copy(this.numbersAt(times, rows), slot.times);
    copy(this.numbersAt(cells, rows * columns), slot.cells);
    return { rows, end: start + kernels.stoppedAt() - text };
  }

  write({ rows, pieces, missing }: WriteJob, slot: Slot): JobResult {
    // Writing needs no times, so the list of pieces and their text take that room.
    const { kernels, bytes, text, times: list, cells } = this;
    const columns = pieces.length - 1;
    let at = list + 8 * (pieces.length + 1);
    for (const [index, piece] of [...pieces, missing].entries()) {
      const length = bytes.write(piece, at);
      bytes.writeUInt32LE(at, list + 8 * index);
      bytes.writeUInt32LE(length, list + 8 * index + 4);
      at += length;
    }
    copy(slot.cells.subarray(0, rows * columns), bytes.subarray(cells));
    const end = kernels.writeRows(cells, rows, columns, list, text);
    copy(bytes.subarray(text, end), slot.text);
    return { rows, end: end - text };
  }

  private numbersAt(address: number, count: number): Float64Array {
    return new Float64Array(this.bytes.buffer, address, count);
  }
}

let workspace: Workspace | null | undefined;

/** False where WebAssembly is turned off, or has no vectors. */
export function canDoJobs(): boolean {
  try {
    if (workspace === undefined) workspace = new Workspace();
  } catch {
    workspace = null;
  }
  return workspace !== null;
}

export function doJob(job: Job, slot: Slot): JobResult {
  workspace ??= new Workspace();
  return "form" in job ? workspace.read(job, slot) : workspace.write(job, slot);
}
