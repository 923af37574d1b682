import type { Plot, Series } from "../../core/plot.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { CellResult } from "./cell.ts";
import type { Cell } from "./setting.ts";

const SIZES = [1_024, 4_096, 8_192];
const WINDOWS = [1_700 * MILLISECOND, 5_000 * MILLISECOND];
const NAMES = {
  exh: "EXH",
  "dans-basic": "Basic",
  "dans-ttl": "TTL",
  pinned: "pinned",
  spread: "spread",
} as const;
/** EXH sends the same messages for each pair, and up to forty times as many as the others. */
const EXH_SHARE_OF_PAIRS = 1 / 5;
const SKEW = 30 * SECOND;
/** Long enough for the slowest search of the sparsest grid: four rounds of lookups. */
const SEARCH_BOUND = 60 * SECOND;

export interface Row {
  readonly cell: Cell;
  readonly result: CellResult;
}

/** Each scheme at each of the paper's sizes and windows, and then the variations that test its other claims. */
export function experimentCells(pairs: number, seed: number): Cell[] {
  const plain = { pairs, seed, skew: 0, options: {} };
  const grid = SIZES.flatMap((nodes) =>
    WINDOWS.flatMap((window): Cell[] => [
      {
        ...plain,
        nodes,
        window,
        scheme: "exh",
        lookups: "free",
        pairs: Math.ceil(pairs * EXH_SHARE_OF_PAIRS),
      },
      { ...plain, nodes, window, scheme: "dans-basic", lookups: "free" },
      { ...plain, nodes, window, scheme: "dans-ttl", lookups: "free" },
      ...(["dans-basic", "dans-ttl", "pinned", "spread"] as const).map(
        (scheme): Cell => ({ ...plain, nodes, window, scheme, lookups: "timed" }),
      ),
    ]),
  );
  const base: Cell = { ...plain, nodes: 4_096, window: 5 * SECOND, scheme: "dans-ttl", lookups: "free" };
  return [
    ...grid,
    { ...base, scheme: "dans-basic", skew: SKEW },
    { ...base, skew: SKEW },
    { ...base, window: 1_700 * MILLISECOND, options: { prune: 1_700 * MILLISECOND } },
    { ...base, lookups: "timed", options: { search: SEARCH_BOUND } },
    { ...base, lookups: "timed", options: { search: SEARCH_BOUND, reuse: true } },
  ];
}

/** What sets a cell apart from the paper's plain experiment, in words. */
export function variationOf({ skew, options }: Cell): string {
  const written = ([name, value]: [string, unknown]): string =>
    value === true ? name : `${name} ${typeof value === "number" ? formatDuration(value) : value}`;
  return Object.entries({ ...(skew > 0 && { skew }), ...options })
    .map(written)
    .join(", ");
}

/** The paper's Figures 8 and 9, by file name. Figure 8 has a panel for each window and way of timing lookups. */
export function figuresOf(rows: readonly Row[]): Map<string, Plot> {
  const x = { label: "Nodes" };
  const seriesOf = (
    window: Micros,
    shows: (cell: Cell) => boolean,
    measure: (result: CellResult) => number,
  ): Series[] =>
    Object.entries(NAMES).flatMap(([scheme, name], index): Series[] => {
      const points = rows
        .filter(
          ({ cell }) => cell.scheme === scheme && cell.window === window && shows(cell) && !variationOf(cell),
        )
        .map(({ cell, result }) => [cell.nodes, measure(result)] as const);
      // Several schemes lie on top of each other at 100%.
      return points.length > 0
        ? [{ name, points, style: index === 0 || index === 3 ? "line" : "dashed" }]
        : [];
    });
  const figures = new Map<string, Plot>();
  for (const window of WINDOWS) {
    for (const lookups of ["free", "timed"]) {
      figures.set(`figure-8-${lookups}-${window / MILLISECOND}.svg`, {
        title: `Figure 8: pairs fused, with a ${window / MILLISECOND} ms window and ${lookups} lookups`,
        x,
        y: { label: "Pairs fused (%)" },
        series: seriesOf(
          window,
          (cell) => cell.lookups === lookups || cell.scheme === "exh",
          ({ opr }) => 100 * opr,
        ),
      });
    }
  }
  figures.set("figure-9.svg", {
    title: "Figure 9: messages for each pair, with a 5000 ms window",
    x,
    y: { label: "Messages a pair", log: true },
    series: seriesOf(
      5 * SECOND,
      (cell) => cell.lookups === "timed" || cell.scheme === "exh",
      (result) => result.messagesPerPair,
    ),
  });
  return figures;
}
