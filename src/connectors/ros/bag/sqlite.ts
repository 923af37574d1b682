import { type FileBytes, LARGEST_RECORD_BYTES } from "../../containers/file-bytes.ts";

export const SQLITE_MAGIC = Buffer.from("SQLite format 3\0");
const FILE_HEAD_BYTES = 100;
const PAGE = { tableInterior: 0x05, tableLeaf: 0x0d } as const;
const WAL = { headBytes: 32, frameHeadBytes: 24 } as const;
/** By serial type, for the types below text and blobs. */
const COLUMN_BYTES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];

export type Column = null | number | bigint | string | Buffer;

export interface Row {
  readonly id: number;
  readonly bytes: number;
  /** With `isWhole` false, it reads only the row's own page, and a long column is cut short. */
  columns(isWhole?: boolean): Column[];
}

/** Thrown for a page that lies past the file's end. */
export class MissingPage extends Error {}

function varintAt(bytes: Buffer, start: number): [value: number, end: number] {
  let value = 0;
  for (let at = start; at < start + 8; at++) {
    const byte = bytes.readUInt8(at);
    value = value * 128 + (byte & 0x7f);
    if (byte < 0x80) return [value, at + 1];
  }
  return [value * 256 + bytes.readUInt8(start + 8), start + 9];
}

function columnOf(type: number, bytes: Buffer): Column {
  if (type >= 12) return type % 2 === 0 ? bytes : bytes.toString();
  if (type === 0) return null;
  if (type === 6) return bytes.readBigInt64BE();
  if (type === 7) return bytes.readDoubleBE();
  return type >= 8 ? type - 8 : bytes.readIntBE(0, bytes.length);
}

function columnsIn(payload: Buffer): Column[] {
  const columns: Column[] = [];
  const [headEnd, firstType] = varintAt(payload, 0);
  for (let at = firstType, start = headEnd; at < headEnd; ) {
    const [type, next] = varintAt(payload, at);
    const end = start + (COLUMN_BYTES[type] ?? Math.floor((type - 12) / 2));
    columns.push(columnOf(type, payload.subarray(start, end)));
    [at, start] = [next, end];
  }
  return columns;
}

/**
 * Reads the tables of an SQLite file, as https://www.sqlite.org/fileformat.html lays them out. SQLite itself
 * refuses a file that is cut off, and its builds for Node hold the file in memory or write beside it.
 */
export class SqliteFile {
  readonly pageBytes: number;
  readonly pageCount: number;
  /** Whether pages that the file once had are missing. */
  readonly isCut: boolean;
  private readonly file: FileBytes;
  private readonly wal: FileBytes | undefined;
  private readonly usableBytes: number;
  /** Where the write-ahead log has a newer copy of a page. */
  private readonly inWal = new Map<number, number>();

  /** A recorder that died leaves its last rows in `wal`. */
  constructor(file: FileBytes, wal?: FileBytes) {
    const head = file.read(0, FILE_HEAD_BYTES);
    this.file = file;
    this.wal = wal;
    this.pageBytes = head.readUInt16BE(16) === 1 ? 65_536 : head.readUInt16BE(16);
    this.usableBytes = this.pageBytes - head.readUInt8(20);
    if (this.usableBytes < 480) throw new Error("its page size is wrong");
    const inFile = Math.floor(file.size / this.pageBytes);
    const claimed = this.readWal() ?? head.readUInt32BE(28);
    let present = inFile;
    while (this.inWal.has(present + 1)) present++;
    this.pageCount = present;
    this.isCut = present < claimed || file.size % this.pageBytes !== 0;
  }

  /** Notes the pages of each whole transaction, and gives the number of pages after the last. */
  private readWal(): number | undefined {
    const { wal, pageBytes } = this;
    if (!wal) return undefined;
    const salt = wal.read(16, 8);
    const frameBytes = WAL.frameHeadBytes + pageBytes;
    const open: [number, number][] = [];
    let pages: number | undefined;
    for (let offset = WAL.headBytes; offset + frameBytes <= wal.size; offset += frameBytes) {
      const head = wal.read(offset, WAL.frameHeadBytes);
      // Frames with another salt are left from before the log was last emptied.
      if (!head.subarray(8, 16).equals(salt)) break;
      open.push([head.readUInt32BE(0), offset + WAL.frameHeadBytes]);
      if (head.readUInt32BE(4) === 0) continue;
      pages = head.readUInt32BE(4);
      for (const [page, start] of open.splice(0)) this.inWal.set(page, start);
    }
    return pages;
  }

  private page(number: number): Buffer {
    if (number < 1) throw new Error("it points to page 0");
    const start = this.inWal.get(number);
    const [file, offset] = start
      ? [this.wal as FileBytes, start]
      : [this.file, (number - 1) * this.pageBytes];
    const page = file.read(offset, this.pageBytes);
    if (page.length < this.pageBytes) throw new MissingPage(`page ${number} is missing`);
    return page;
  }

  /** A page's kind, and where each of its cells starts. */
  private cellsOf(number: number): { page: Buffer; head: Buffer; cells: number[] } {
    const page = this.page(number);
    const head = page.subarray(number === 1 ? FILE_HEAD_BYTES : 0);
    const isLeaf = head[0] === PAGE.tableLeaf;
    if (!isLeaf && head[0] !== PAGE.tableInterior) throw new Error(`page ${number} is not part of a table`);
    const pointerAt = (_: unknown, cell: number): number => head.readUInt16BE((isLeaf ? 8 : 12) + 2 * cell);
    return { page, head, cells: Array.from({ length: head.readUInt16BE(3) }, pointerAt) };
  }

  isLeaf(number: number): boolean {
    return this.page(number)[0] === PAGE.tableLeaf;
  }

  /** The pages that hold a table's rows, in order. In a file that is cut off, those that are left. */
  *leavesOf(root: number): Generator<number> {
    const waiting = [root];
    for (let visits = 0; waiting.length > 0; ) {
      const number = waiting.pop() as number;
      if (this.isCut && number > this.pageCount) continue;
      if (++visits > this.pageCount) throw new Error("its pages form a loop");
      const { page, head, cells } = this.cellsOf(number);
      if (head[0] === PAGE.tableLeaf) yield number;
      else waiting.push(head.readUInt32BE(8), ...cells.map((cell) => page.readUInt32BE(cell)).reverse());
    }
  }

  rowsOn(leaf: number): Row[] {
    const { page, cells } = this.cellsOf(leaf);
    return cells.map((cell) => {
      const [bytes, idStart] = varintAt(page, cell);
      const [id, start] = varintAt(page, idStart);
      const end = start + this.localBytes(bytes);
      const local = page.subarray(start, end);
      const whole = (): Buffer =>
        local.length < bytes ? this.gather(local, page.readUInt32BE(end), bytes) : local;
      return { id, bytes, columns: (isWhole = true) => columnsIn(isWhole ? whole() : local) };
    });
  }

  /** How much of a row is on its own page. The rest is on a chain of others. */
  private localBytes(bytes: number): number {
    const usable = this.usableBytes;
    if (bytes <= usable - 35) return bytes;
    const least = Math.floor(((usable - 12) * 32) / 255) - 23;
    const filling = least + ((bytes - least) % (usable - 4));
    return filling <= usable - 35 ? filling : least;
  }

  private gather(local: Buffer, firstPage: number, bytes: number): Buffer {
    if (bytes > LARGEST_RECORD_BYTES) throw new Error("a row is over 1 GiB");
    if (bytes > this.pageCount * this.pageBytes) throw new MissingPage("a row is longer than the file");
    const payload = Buffer.allocUnsafe(bytes);
    for (let filled = local.copy(payload), next = firstPage; filled < bytes; ) {
      const page = this.page(next);
      filled += page.copy(payload, filled, 4, this.usableBytes);
      next = page.readUInt32BE(0);
    }
    return payload;
  }
}
