import { compile } from "../../numeric/compile.ts";

/** Makes the value of the row whose cells start at `at`. */
export type RowMaker = (cells: ArrayLike<unknown>, at: number) => unknown;

/** A wider record is kept as a table of names whichever way it is made. */
const MOST_COMPILED = 120;

/** NaN stands for a cell with no reading. */
const cellAt = (cells: ArrayLike<unknown>, at: number): unknown =>
  Number.isNaN(cells[at]) ? null : cells[at];

/** Makes records with a member for each of `names`. Those that are `optional` are left out where they are null. */
export function recordMaker(names: readonly string[], optional: readonly boolean[]): RowMaker {
  const always = [...names.entries()].filter(([column]) => !optional[column]);
  const others = [...names.entries()].filter(([column]) => optional[column]);
  const members = always.map(
    ([column, name]) => `${JSON.stringify(name)}: (c = cells[at + ${column}]) === c ? c : null`,
  );
  const canCompile = always.length <= MOST_COMPILED && !names.includes("__proto__");
  const make: RowMaker =
    (canCompile && compile<RowMaker>("cells, at", `let c; return { ${members.join(", ")} };`)) ||
    ((cells, at) => Object.fromEntries(always.map(([column, name]) => [name, cellAt(cells, at + column)])));
  if (others.length === 0) return make;
  return (cells, at) => {
    const row = make(cells, at) as Record<string, unknown>;
    for (const [column, name] of others)
      if (cellAt(cells, at + column) !== null) row[name] = cells[at + column];
    return row;
  };
}

export function cellMaker(column: number): RowMaker {
  return (cells, at) => cellAt(cells, at + column);
}
