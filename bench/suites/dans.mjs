// Section 6 of the DANS paper: the cells and figures of `tutti simulate --paper`.
import { loadSource } from "../load-source.mjs";
import { sized, sum } from "../measure.mjs";
import { figure, target, whole } from "../report.mjs";

const { experimentCells, figuresOf, runCell, variationOf } = await loadSource(
  "src/simulator/paper/experiment.ts",
  "src/simulator/paper/cell.ts",
);
const NAMES = {
  exh: "EXH",
  "dans-basic": "Basic",
  "dans-ttl": "TTL",
  pinned: "`pinned`",
  spread: "`spread`",
};
const OURS = ["pinned", "spread"];
const WIDE_WINDOW = 5e6;

const rows = [];
for (const cell of experimentCells(sized(250, 5), 1))
  if (cell.nodes <= sized(Infinity, 4_096)) rows.push({ cell, result: await runCell(cell) });
// Other suites share the cores meanwhile.
const { user, system } = process.cpuUsage();

const cells = rows.map(({ cell, result }) => ({ ...cell, ...result, variation: variationOf(cell) }));
const where = (wanted) =>
  cells.filter((cell) => Object.entries(wanted).every(([key, is]) => cell[key] === is));
const plain = (wanted) => where({ variation: "", ...wanted });
const sizes = [...new Set(cells.map(({ nodes }) => nodes))];
const bySize = (name, entry) => [name, ...sizes.map(entry)];
const nameOf = ({ scheme, lookups }) => `${NAMES[scheme]}, ${lookups} lookups`;
const fused = ({ opr }) => `${figure(100 * opr)}%`;
const widely = (scheme, nodes) => plain({ scheme, nodes, window: WIDE_WINDOW }).at(-1);
const percentsFused = (some) => some.map(({ opr }) => 100 * opr);

const ours = OURS.flatMap((scheme) => plain({ scheme }));
const savings = ours.map(
  ({ nodes, window, messagesPerPair }) =>
    Math.min(...plain({ scheme: "dans-ttl", nodes, window }).map((ttl) => ttl.messagesPerPair)) /
    messagesPerPair,
);
const free = (scheme) => percentsFused(plain({ scheme, lookups: "free" }));
const skewed = (scheme) => percentsFused(where({ scheme }).filter(({ skew }) => skew > 0))[0];
const ALL = { atLeast: 100 };

export default {
  parts: [
    ...[...figuresOf(rows)].map(([file, plot]) => ({ image: `dans-${file.replace(".svg", "")}`, plot })),
    [
      bySize("Pairs fused, with a 1.7 s / 5 s window", (nodes) => `${whole(nodes)} nodes`),
      ...plain({ nodes: sizes[0], window: WIDE_WINDOW }).map(({ scheme, lookups }) =>
        bySize(nameOf({ scheme, lookups }), (nodes) =>
          plain({ scheme, lookups, nodes }).map(fused).join(" / "),
        ),
      ),
    ],
    [
      bySize("Messages a pair, with a 5 s window", (nodes) => `${whole(nodes)} nodes`),
      ...Object.entries(NAMES).map(([scheme, name]) =>
        bySize(name, (nodes) => widely(scheme, nodes).messagesPerPair),
      ),
      bySize(
        "Upkeep of `pinned`'s whole pool meanwhile, not counted above",
        (nodes) => widely("pinned", nodes).upkeepPerPair,
      ),
    ],
    [
      ["On 4,096 nodes", "Window", "Variation", "Fused", "Messages a pair"],
      ...cells
        .filter(({ variation }) => variation)
        .map((cell) => [
          nameOf(cell),
          `${cell.window / 1e6} s`,
          cell.variation,
          fused(cell),
          cell.messagesPerPair,
        ]),
    ],
  ],
  targets: [
    target("Processor time for the experiment", (user + system) / 1e6, { atMost: 120 }, " s"),
    target(
      "Fused by EXH and TTL, with free lookups",
      Math.min(...free("exh"), ...free("dans-ttl")),
      ALL,
      "%",
    ),
    target("Fused by Basic, at its best", Math.max(...free("dans-basic")), { atMost: 99 }, "%"),
    target("Fused by TTL under clock skew", skewed("dans-ttl"), ALL, "%"),
    target("Fused by `pinned` and `spread`, with timed lookups", Math.min(...percentsFused(ours)), ALL, "%"),
    target(
      "Duplicates",
      sum(cells, ({ duplicates }) => duplicates),
      { atMost: 0 },
    ),
    target("TTL's messages against theirs, upkeep aside", Math.min(...savings), { atLeast: 20 }, "×"),
  ],
};
