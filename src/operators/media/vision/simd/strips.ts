// Kernels see only their own memory. Frames pass through it a strip at a time, and so stay in the processor's cache.
import type { Workspace } from "./workspace.ts";

const STRIP_BYTES = 65_536;
/** V8 copies to and from shared memory byte by byte, unless both ends lie alike within a word of this size. */
const WORD_BYTES = 8;

export function rowsInStrip(rowBytes: number): number {
  return Math.ceil(STRIP_BYTES / rowBytes);
}

/** The first address from `address`, which is aligned, that copies quickly to or from `data[index]`. */
function alignedWith(address: number, data: Uint8Array, index: number): number {
  return address + ((data.byteOffset + index) % WORD_BYTES);
}

/** Brings rows into a workspace, from the top down. */
export class RowReader {
  private readonly space: Workspace;
  private readonly data: Uint8Array;
  private readonly rowBytes: number;
  private readonly stripRows: number;
  private readonly strip: number;
  /** Where row 0 would be. */
  private origin = 0;
  private endRow = 0;

  /** `stripRows` are copied at once. One more row may be read past them, and holds anything. */
  constructor(space: Workspace, data: Uint8Array, rowBytes: number, stripRows: number) {
    this.space = space;
    this.data = data;
    this.rowBytes = rowBytes;
    this.stripRows = stripRows;
    this.strip = space.reserve((stripRows + 1) * rowBytes + WORD_BYTES);
  }

  /** Gives the address of `count` rows from `row` on. */
  read(row: number, count: number): number {
    const { data, rowBytes } = this;
    const start = row * rowBytes;
    if (row + count > this.endRow) {
      const address = alignedWith(this.strip, data, start);
      this.endRow = row + this.stripRows;
      this.origin = address - start;
      this.space.bytes.set(data.subarray(start, this.endRow * rowBytes), address);
    }
    return this.origin + start;
  }
}

/** Fills `data` with rows, each of which `write` makes at the address that it is given. */
export function writeRows(
  space: Workspace,
  data: Uint8Array,
  rowBytes: number,
  write: (row: number, address: number) => void,
): void {
  const rows = data.length / rowBytes;
  const stripRows = rowsInStrip(rowBytes);
  const strip = space.reserve(stripRows * rowBytes + WORD_BYTES);
  for (let first = 0; first < rows; first += stripRows) {
    const count = Math.min(stripRows, rows - first);
    const address = alignedWith(strip, data, first * rowBytes);
    for (let index = 0; index < count; index++) write(first + index, address + index * rowBytes);
    data.set(space.bytes.subarray(address, address + count * rowBytes), first * rowBytes);
  }
  space.freeFrom(strip);
}
