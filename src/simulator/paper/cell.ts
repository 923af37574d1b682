import { type DelaysMs, summariseDelays } from "../delays.ts";
import { splitTraffic } from "../traffic.ts";
import { runPublished } from "./published.ts";
import { type Cell, Setting } from "./setting.ts";
import { runWarm } from "./warm.ts";

export interface CellResult {
  /** The object processing ratio: the share of pairs that were fused. */
  readonly opr: number;
  readonly duplicates: number;
  readonly messagesPerPair: number;
  /** Leases and pings, which are paid by the second whether pairs flow or not. */
  readonly upkeepPerPair: number;
  readonly delayMs: DelaysMs;
  /** Totals by type. */
  readonly messages: Readonly<Record<string, number>>;
}

export async function runCell(cell: Cell, onPair: () => void = () => {}): Promise<CellResult> {
  const run = cell.scheme === "pinned" || cell.scheme === "spread" ? runWarm : runPublished;
  const { arrivals, messages } = await run(new Setting(cell), onPair);
  const firstDelays = new Map(arrivals.toReversed().map(({ pair, delay }) => [pair, delay]));
  const { forObjects, upkeep } = splitTraffic(messages);
  return {
    opr: firstDelays.size / cell.pairs,
    duplicates: arrivals.length - firstDelays.size,
    messagesPerPair: forObjects / cell.pairs,
    upkeepPerPair: upkeep / cell.pairs,
    delayMs: summariseDelays([...firstDelays.values()]),
    messages: Object.fromEntries(messages),
  };
}
