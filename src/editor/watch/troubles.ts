import { type NodeStats, totalOf } from "../../engine/observe/stats.ts";
import type { Trouble } from "../protocol.ts";

/** So many failures or misses in a row are no accident. */
const IN_A_ROW = 3;
const LEAST_DRY_SPELL_MS = 3_000;
/** A fusion whose matches are rare is given this many of its usual intervals. */
const USUAL_INTERVALS = 10;

/** How many setbacks there have been since some count last rose. */
class Spell {
  setbacks = 0;
  roseAtMs: number;
  private count = 0;
  private setbacksBefore = 0;

  constructor(nowMs: number) {
    this.roseAtMs = nowMs;
  }

  note(count: number, setbacks: number, nowMs: number): this {
    // Counts start again where a node does.
    if (count > this.count || setbacks < this.setbacksBefore)
      [this.roseAtMs, this.setbacksBefore] = [nowMs, setbacks];
    this.count = count;
    this.setbacks = setbacks - this.setbacksBefore;
    return this;
  }
}

/** Tells from one node's counts, as they go by, whether it is doing its job. */
class TroubleFinder {
  private readonly spells = new Map<string, Spell>();
  private first: { readonly atMs: number; readonly fused: number } | undefined;

  look(stats: NodeStats, nowMs: number): Trouble | undefined {
    const [failing, dry] = [this.failing(stats, nowMs), this.dry(stats, nowMs)];
    const { status, fault } = stats;
    return status === undefined || status === "recovered" ? (failing ?? dry) : { status, reason: fault };
  }

  private spell(name: string, count: number, setbacks: number, nowMs: number): Spell {
    const spell = this.spells.get(name) ?? new Spell(nowMs);
    this.spells.set(name, spell);
    return spell.note(count, setbacks, nowMs);
  }

  private failing({ received, dropped, queued, fusion }: NodeStats, nowMs: number): Trouble | undefined {
    const held = Object.values(fusion?.inputs ?? {}).reduce((sum, input) => sum + input.held, 0);
    const done = Math.max(0, (fusion?.fused ?? received) - totalOf(dropped) - (queued - held));
    const { setbacks } = this.spell("calls", done, (dropped.error ?? 0) + (dropped.crashed ?? 0), nowMs);
    return setbacks >= (done === 0 ? 1 : IN_A_ROW) ? { status: "failing" } : undefined;
  }

  private dry({ fusion }: NodeStats, nowMs: number): Trouble | undefined {
    if (!fusion) return undefined;
    const { fused, unmatched, inputs } = fusion;
    const isLong = (spell: Spell, leastMs: number): boolean =>
      spell.setbacks >= IN_A_ROW && nowMs - spell.roseAtMs >= leastMs;
    const silent = Object.entries(inputs).filter(([name, { received }]) =>
      isLong(this.spell(`input ${name}`, received, unmatched, nowMs), LEAST_DRY_SPELL_MS / 2),
    );
    const matches = this.spell("matches", fused, unmatched, nowMs);
    this.first ??= { atMs: nowMs, fused };
    const usualMs = (matches.roseAtMs - this.first.atMs) / Math.max(1, fused - this.first.fused);
    if (!isLong(matches, Math.max(LEAST_DRY_SPELL_MS, USUAL_INTERVALS * usualMs))) return undefined;
    const reasons = silent.map(
      ([name, { received }]) => `${name} has ${received > 0 ? "gone silent" : "sent nothing"}.`,
    );
    return { status: "matches nothing", reason: reasons.join(" ") || undefined };
  }
}

/** A finder for each of some nodes. One that is left out of a look is forgotten. */
export class Troubles {
  private finders = new Map<string, TroubleFinder>();

  look(nodes: Iterable<readonly [string, NodeStats]>, nowMs = performance.now()): Map<string, Trouble> {
    const former = this.finders;
    const troubles = new Map<string, Trouble>();
    this.finders = new Map();
    for (const [name, stats] of nodes) {
      const finder = former.get(name) ?? new TroubleFinder();
      const trouble = finder.look(stats, nowMs);
      this.finders.set(name, finder);
      if (trouble) troubles.set(name, trouble);
    }
    return troubles;
  }
}
