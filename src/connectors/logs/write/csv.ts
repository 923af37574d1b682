import type { Micros } from "../../../core/time.ts";
import { isRecord } from "../../../core/value-path.ts";
import type { ByteWriter } from "./byte-writer.ts";
import { loggable, toJson } from "./json.ts";

/** As many as a spreadsheet takes. */
const MOST_COLUMNS = 16_384;
/** A member deeper than this is written as JSON in one cell. */
const DEEPEST_COLUMN = 8;

const COMMA = 0x2c;
const LINE_FEED = 0x0a;

/** A number, or text that is ready to write. */
type Cell = number | string;

/** Text that a spreadsheet would run as a formula gets an apostrophe first. A signed number is harmless. */
function textCell(text: string): string {
  const safe = /^(?:\s*[=+\-@]|[\t\r])/.test(text) && !/^[+-]\d+(?:\.\d+)?$/.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]|^ | $/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

function cellOf(value: unknown): Cell {
  if (typeof value === "string") return textCell(value);
  if (typeof value === "number") return value;
  const json = toJson(value);
  return json === "null" ? "" : textCell(json);
}

/** A place in the values. It has a column once something other than a record or null has stood there. */
class Member {
  readonly name: string;
  readonly path: string;
  readonly members: Member[] = [];
  readonly byName = new Map<string, Member>();
  column = -1;
  holdsCells = false;

  constructor(name: string, path: string) {
    this.name = name;
    this.path = path;
  }
}

/** Lays objects out as rows, with a column for each member by its path. Columns are only ever added. */
export class CsvTable {
  private readonly names = new Set(["time"]);
  private readonly key = new Member("key", "key");
  private readonly root = new Member("", "");
  private readonly cells: Cell[] = [""];
  private memberCount = 0;
  private isLearning = true;

  get width(): number {
    return this.names.size;
  }

  header(): string {
    return `${Array.from(this.names, textCell).join(",")}\n`;
  }

  /** Looks at an object before the header is written, so that columns stand in their natural order. */
  learn(key: string | undefined, value: unknown): void {
    if (key !== undefined) this.key.holdsCells = true;
    this.place(this.root, value, 0);
  }

  /** Fixes the columns of what was learned. */
  settle(): void {
    this.isLearning = false;
    const visit = (member: Member): void => {
      if (member.holdsCells || (member.members.length === 0 && member !== this.root)) this.addColumn(member);
      member.members.forEach(visit);
    };
    if (this.key.holdsCells) this.addColumn(this.key);
    visit(this.root);
  }

  /** Makes this the row in hand, with new columns if it needs them. */
  take(key: string | undefined, value: unknown): void {
    const { cells } = this;
    for (let column = 1; column < cells.length; column++) cells[column] = "";
    if (key !== undefined) this.fill(this.key, textCell(key));
    this.place(this.root, value, 0);
  }

  /** As `take`, but it adds no column, and says whether the value had one for each of its members. */
  tryTake(value: unknown): boolean {
    const hasColumns = (member: Member | undefined, held: unknown): boolean =>
      isRecord(held)
        ? Object.entries(held).every(([name, inner]) => hasColumns(member?.byName.get(name), inner))
        : member !== undefined && member.column >= 0;
    if (!hasColumns(this.root, value)) return false;
    this.take(undefined, value);
    return true;
  }

  writeRow(time: Micros, bytes: ByteWriter): void {
    const { cells } = this;
    bytes.number(time);
    for (let column = 1; column < cells.length; column++) {
      const cell = cells[column] as Cell;
      bytes.ascii(COMMA);
      if (typeof cell === "string") bytes.text(cell);
      else if (Number.isFinite(cell)) bytes.number(cell);
    }
    bytes.ascii(LINE_FEED);
  }

  private place(member: Member, given: unknown, depth: number): void {
    const isOrdinary = isRecord(given) && given.constructor === Object && !ArrayBuffer.isView(given.data);
    const value = isOrdinary ? given : loggable(given);
    if (value === null || value === undefined) return;
    if (!isRecord(value) || depth === DEEPEST_COLUMN) {
      this.fill(member, cellOf(value));
      return;
    }
    let position = 0;
    for (const name in value) {
      // Values mostly have the same members in the same order, which spares the look-up.
      const expected = member.members[position++];
      const inner = expected?.name === name ? expected : this.memberOf(member, name);
      const held = value[name];
      if (typeof held === "number") this.fill(inner, held);
      else this.place(inner, held, depth + 1);
    }
  }

  private fill(member: Member, cell: Cell): void {
    if (member.column < 0) {
      member.holdsCells = true;
      if (this.isLearning) return;
      this.addColumn(member);
    }
    this.cells[member.column] = cell;
  }

  private memberOf(parent: Member, name: string): Member {
    const known = parent.byName.get(name);
    if (known) return known;
    if (this.memberCount >= MOST_COLUMNS - 3) {
      throw new Error(`The CSV would have more than ${MOST_COLUMNS} columns. Write JSON Lines instead.`);
    }
    this.memberCount++;
    const member = new Member(name, parent === this.root ? name : `${parent.path}.${name}`);
    parent.members.push(member);
    parent.byName.set(name, member);
    return member;
  }

  private addColumn(member: Member): void {
    let name = member.path || "value";
    while (this.names.has(name)) name = `${member === this.key ? "header" : "value"}.${name}`;
    member.column = this.names.size;
    this.names.add(name);
    this.cells.push("");
  }
}
