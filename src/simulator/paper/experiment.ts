import type { Plot, Series } from "../../core/plot.ts";
import { formatDuration, MILLISECOND, SECOND } from "../../core/time.ts";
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

/** The paper's Figures 8 and 9, by file name. Figure 8 has a panel for each way of timing lookups. */
export function figuresOf(rows: readonly Row[]): Map<string, Plot> {
  const x = { label: "Nodes" };
  const plain = (lookups: string): Row[] =>
    rows.filter(({ cell }) => !variationOf(cell) && (cell.lookups === lookups || cell.scheme === "exh"));
  const figure8 = (lookups: string): Plot => ({
    title: `Figure 8: pairs fused, with ${lookups} lookups`,
    x,
    y: { label: "Pairs fused (%)" },
    series: seriesOf(plain(lookups), ({ opr }) => 100 * opr),
  });
  const widest = plain("timed").filter(({ cell }) => cell.window === WINDOWS.at(-1));
  const figure9 = {
    title: "Figure 9: messages for each pair, with a 5s window",
    x,
    y: { label: "Messages a pair", log: true },
    series: seriesOf(widest, ({ messagesPerPair }) => messagesPerPair),
  };
  return new Map([
    ["figure-8-free.svg", figure8("free")],
    ["figure-8-timed.svg", figure8("timed")],
    ["figure-9.svg", figure9],
  ]);
}

/** A line for each scheme and window. Lines that would hide each other are drawn once, under all their names. */
function seriesOf(rows: readonly Row[], measure: (result: CellResult) => number): Series[] {
  const lines: { readonly names: string[]; readonly points: Series["points"] }[] = [];
  for (const [scheme, name] of Object.entries(NAMES)) {
    const byWindow = WINDOWS.map((window) => ({
      window,
      points: rows
        .filter(({ cell }) => cell.scheme === scheme && cell.window === window)
        .map(({ cell, result }) => [cell.nodes, measure(result)] as const),
    })).filter(({ points }) => points.length > 0);
    const differs = byWindow.some(({ points }) => !coincide(points, byWindow[0]?.points ?? []));
    for (const { window, points } of differs ? byWindow : byWindow.slice(0, 1)) {
      const label = differs ? `${name}, ${formatDuration(window)} window` : name;
      const twin = lines.find((line) => coincide(line.points, points));
      if (twin) twin.names.push(label);
      else lines.push({ names: [label], points });
    }
  }
  return lines.map(({ names, points }) => ({ name: names.join(" and "), points }));
}

/** To within a two-hundredth, which is less than the width of a line. */
function coincide(first: Series["points"], second: Series["points"]): boolean {
  return first.every(([, y], index) => Math.abs(y - (second[index]?.[1] ?? Infinity)) <= y / 200);
}
