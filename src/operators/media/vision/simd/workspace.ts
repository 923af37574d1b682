import { KERNELS_BASE64 } from "./module.ts";

/** The little of WebAssembly that is used here. TypeScript declares it only along with a browser's globals. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object) => { exports: Kernels };
};

/** A detector marks one row, lists the columns where runs start and end at `edges`, and returns how many. */
type Detector<More extends number[]> = (
  row: number,
  columns: number,
  marks: number,
  edges: number,
  ...more: More
) => number;

/** What `kernels/index.ts` exports. */
interface Kernels {
  readonly memory: { readonly buffer: ArrayBuffer; grow(pages: number): void };
  findColor: Detector<[red: number, green: number, blue: number, radiusSquared: number]>;
  findFigures: Detector<[rowBelow: number, reach: number, threshold: number, flip: number]>;
  subtractBackground: Detector<[cells: number, threshold: number, votes: number, share: number]>;
  countLevels(row: number, columns: number, flip: number, counts: number): void;
  gather(row: number, out: number, moves: number, movesEnd: number): void;
  gatherEvenly(row: number, out: number, length: number, order: number, read: number, written: number): void;
  toGray(row: number, out: number, columns: number): void;
  halve(rows: number, length: number, out: number, depth: number): void;
  blendRows(rows: number, length: number, count: number, shares: number, sums: number): void;
  blendColumns(sums: number, out: number, columns: number, depth: number, filter: number, taps: number): void;
  stretchRow(row: number, sums: number, steps: number, stepsEnd: number): void;
  mixRows(upper: number, lower: number, share: number, out: number, length: number): void;
  lookUp(row: number, columns: number, depth: number, table: number, out: number, stride: number): void;
}

const PAGE_BYTES = 65_536;
/** A kernel may read and write this far past the end of a row. */
const SLACK_BYTES = 128;
const CACHE_LINE_BYTES = 64;

let compiled: object | undefined;
let shared: Workspace | undefined;

/** The kernels with a memory of their own, in which a job reserves what it needs. */
export class Workspace {
  readonly kernels: Kernels;
  /** Views of the memory. `reserve` may replace them. */
  bytes = new Uint8Array();
  halves = new Uint16Array();
  words = new Int32Array();
  private used = 0;

  constructor() {
    compiled ??= new WebAssembly.Module(Uint8Array.from(atob(KERNELS_BASE64), (byte) => byte.charCodeAt(0)));
    this.kernels = new WebAssembly.Instance(compiled).exports;
  }

  /** Gives the address of `length` bytes, which hold whatever an earlier job left there. */
  reserve(length: number): number {
    const address = this.used;
    this.used += Math.ceil((length + SLACK_BYTES) / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
    if (this.used > this.bytes.length) {
      const { memory } = this.kernels;
      memory.grow(Math.ceil((this.used - this.bytes.length) / PAGE_BYTES));
      this.bytes = new Uint8Array(memory.buffer);
      this.halves = new Uint16Array(memory.buffer);
      this.words = new Int32Array(memory.buffer);
    }
    return address;
  }

  /** Gives the address of a copy of the table. */
  place({ buffer, byteOffset, byteLength }: ArrayBufferView): number {
    const address = this.reserve(byteLength);
    this.bytes.set(new Uint8Array(buffer, byteOffset, byteLength), address);
    return address;
  }

  /** Frees what was reserved at `address`, and everything since. */
  freeFrom(address: number): void {
    this.used = address;
  }
}

/** The thread's one workspace, emptied. Jobs never wait, so they can share it. */
export function scratchSpace(): Workspace {
  shared ??= new Workspace();
  shared.freeFrom(0);
  return shared;
}

/** False on a processor without vectors, under `node --jitless`, and under a `ulimit -v` too low for WebAssembly. */
export function canRunKernels(): boolean {
  try {
    scratchSpace();
    return true;
  } catch {
    return false;
  }
}
