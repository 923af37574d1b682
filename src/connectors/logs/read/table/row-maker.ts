import { compile } from "../../numeric/compile.ts";

/** Makes the value of the row whose cells start at `at`. */
export type RowMaker = (cells: ArrayLike<unknown>, at: number) => unknown;

/** Makes the values of `count` rows of numbers. */
export type RowsMaker = (cells: Float64Array, count: number) => unknown[];

/** A wider record is kept as a table of names whichever way it is made. */
const MOST_COMPILED = 120;

/** NaN stands for a cell with no reading. */
const cellAt = (cells: ArrayLike<unknown>, at: number): unknown =>
  Number.isNaN(cells[at]) ? null : cells[at];

/** What a table's rows become: one of their cells, or a record. */
export class RowForm {
  private readonly names: readonly string[];
  private readonly isOptional: readonly boolean[];
  private readonly valueColumn: number;

  /** Members that are optional are left out where they are null. `valueColumn` is -1 for a record. */
  constructor(names: readonly string[], isOptional: readonly boolean[], valueColumn: number) {
    this.names = names;
    this.isOptional = isOptional;
    this.valueColumn = valueColumn;
  }

  rowMaker(): RowMaker {
    const { names, isOptional, valueColumn } = this;
    if (valueColumn >= 0) return (cells, at) => cellAt(cells, at + valueColumn);
    const always = [...names.entries()].filter(([column]) => !isOptional[column]);
    const others = [...names.entries()].filter(([column]) => isOptional[column]);
    const literal = this.literal((column) => `(cell = cells[at + ${column}]) === cell ? cell : null`);
    const make: RowMaker =
      (literal && compile<RowMaker>("cells, at", `let cell; return ${literal};`)) ||
      ((cells, at) => Object.fromEntries(always.map(([column, name]) => [name, cellAt(cells, at + column)])));
    if (others.length === 0) return make;
    return (cells, at) => {
      const row = make(cells, at) as Record<string, unknown>;
      for (const [column, name] of others)
        if (cellAt(cells, at + column) !== null) row[name] = cells[at + column];
      return row;
    };
  }

  rowsMaker(): RowsMaker {
    const { length } = this.names;
    const make = this.rowMaker();
    const literal = this.isOptional.includes(true) ? undefined : this.literal((column) => `n${column}`);
    const numbers = this.names.map((_, column) => `n${column}`);
    // A sum is NaN if any cell is, and a row that has all its numbers is made with no test of each.
    const code = `const values = new Array(count);
      for (let row = 0, at = 0; row < count; row++, at += ${length}) {
        const ${numbers.map((name, column) => `${name} = cells[at + ${column}]`).join(", ")};
        const sum = ${numbers.join(" + ")};
        values[row] = sum === sum ? ${literal} : make(cells, at);
      }
      return values;`;
    const compiled =
      literal &&
      compile<(...args: [Float64Array, number, RowMaker]) => unknown[]>("cells, count, make", code);
    if (compiled) return (cells, count) => compiled(cells, count, make);
    return (cells, count) => Array.from({ length: count }, (_, row) => make(cells, row * length));
  }

  /** The code of a row's value, given that of each cell. */
  private literal(cell: (column: number) => string): string | undefined {
    const { names, isOptional, valueColumn } = this;
    if (names.length > MOST_COMPILED || names.includes("__proto__")) return undefined;
    if (valueColumn >= 0) return cell(valueColumn);
    const members = names.flatMap((name, column) =>
      isOptional[column] ? [] : `${JSON.stringify(name)}: ${cell(column)}`,
    );
    return `{ ${members.join(", ")} }`;
  }
}
