import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MistakeError, messageOf } from "../../core/errors.ts";
import type { Params } from "../../core/params.ts";
import { plotSvg } from "../../core/plot.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { runCell } from "../../simulator/paper/cell.ts";
import { experimentCells, figuresOf, type Row, variationOf } from "../../simulator/paper/experiment.ts";
import type { Cell } from "../../simulator/paper/setting.ts";
import { checkParams } from "../../workflow/params.ts";
import { ROUTING_OPTIONS } from "../../workflow/routing-options.ts";
import { formatTable, print, printJson, say } from "../output.ts";
import { formatDelay, formatShare } from "./figures.ts";
import type { PaperFlags } from "./flags.ts";
import { Progress } from "./progress.ts";

const CELL_FLAGS = ["nodes", "window", "lookups", "skew", "option"] as const;

export async function simulatePaper(flags: PaperFlags): Promise<void> {
  const { scheme, pairs, seed, json, out = "dans-figures" } = flags;
  if (scheme !== undefined) {
    if (flags.out !== undefined) {
      throw new MistakeError({
        message: "One cell draws no figures.",
        hint: "Leave out --out, or --scheme.",
      });
    }
    const { nodes = 1_024, window = 5 * SECOND, lookups = "timed", skew = 0 } = flags;
    const rows = await runCells([
      { scheme, nodes, window, lookups, pairs, seed, skew, options: optionsOf(scheme, flags.option) },
    ]);
    if (json) printJson(rows.map(jsonOf)[0]);
    else print(tableOf(rows));
    return;
  }
  const stray = CELL_FLAGS.find((name) => flags[name] !== undefined);
  if (stray) {
    throw new MistakeError({
      message: `--${stray} belongs to one cell of the experiment.`,
      hint: "Add --scheme, or leave it out to run every cell.",
    });
  }
  writing(out, () => mkdirSync(out, { recursive: true }));
  const rows = await runCells(experimentCells(pairs, seed));
  const figures = [...figuresOf(rows)].map(([name, plot]) => ({ file: join(out, name), plot }));
  if (json) printJson({ cells: rows.map(jsonOf), figures: figures.map(({ file }) => file) });
  else print(tableOf(rows));
  for (const { file, plot } of figures) writing(file, () => writeFileSync(file, plotSvg(plot)));
  say(`Drew Figures 8 and 9 in ${out}.`);
}

function writing(file: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    const message = `The figures cannot be written here: ${messageOf(error)}`;
    throw new MistakeError({ message, hint: "Choose another folder with --out.", location: { file } });
  }
}

/** Only what was written: the defaults are a workflow's, and not the paper's. */
function optionsOf(scheme: Cell["scheme"], settings: readonly string[] = []): Params {
  const written = Object.fromEntries(
    settings.map((setting) => {
      const [name = "", value = "true"] = setting.split(/=(.*)/s);
      return [name, value === "true" || value === "false" ? value === "true" : value];
    }),
  );
  const checked = checkParams(written, scheme === "exh" ? {} : ROUTING_OPTIONS[scheme]);
  return Object.fromEntries(Object.keys(written).map((name) => [name, checked[name]]));
}

async function runCells(cells: readonly Cell[]): Promise<Row[]> {
  const progress = new Progress();
  const rows: Row[] = [];
  for (const cell of cells) {
    let pairs = 0;
    const onPair = (): void =>
      progress.update(
        (rows.length + ++pairs / cell.pairs) / cells.length,
        `${cell.scheme} on ${cell.nodes} nodes`,
      );
    rows.push({ cell, result: await runCell(cell, onPair) });
  }
  progress.clear();
  return rows;
}

function jsonOf({ cell, result }: Row): object {
  const { scheme, nodes, window, lookups, pairs, seed } = cell;
  return {
    scheme,
    nodes,
    windowMs: window / MILLISECOND,
    lookups,
    pairs,
    seed,
    variation: variationOf(cell),
    ...result,
  };
}

function tableOf(rows: readonly Row[]): string {
  const heading = [
    "nodes",
    "window",
    "scheme",
    "lookups",
    "fused",
    "repeats",
    "messages a pair",
    "delay p50",
    "p99",
    "",
  ];
  const lines = rows.map(({ cell, result }) => [
    `${cell.nodes}`,
    formatDelay(cell.window / MILLISECOND),
    cell.scheme,
    cell.lookups,
    formatShare(result.opr),
    `${result.duplicates}`,
    result.messagesPerPair.toFixed(1),
    formatDelay(result.delayMs.p50),
    formatDelay(result.delayMs.p99),
    variationOf(cell),
  ]);
  return formatTable([heading, ...lines], [0, 1, 4, 5, 6, 7, 8]);
}
