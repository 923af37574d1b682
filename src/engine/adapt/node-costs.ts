import { setNewest } from "../../core/recent.ts";
import type { Micros } from "../../core/time.ts";
import { Level, Scatter } from "./level.ts";

/** Keeps ratios finite where a clock is too coarse to see a call. */
const LEAST_MS = 0.001;
/** Just after a switch, a surprise is put down to the new setting, and later to the machine. */
const ANCHORING_SAMPLES = 12;
const TRUSTED_SAMPLES = 8;
/** A call that takes this many times its calm time is being slowed by something. */
export const STRAINED = 1.4;
const MOST_SETTINGS = 256;
/** Hopeful, so that behaviors with no rules are tried one by one and none is skipped. */
const GUESSED_SAVING = 0.25;
/** How much cheaper a setting may prove, if it was only seen while it warmed up. */
const WARM_UP_GAIN = 4;

/** A behavior on one kind of input. */
export interface Setting {
  /** The behavior's place in the node's list, which is best first. */
  readonly rank: number;
  /** Tells apart the inputs that different plans give the node. */
  readonly input: number;
  /** What its rules say that it takes, or 0. */
  readonly ruledMs: number;
}

interface Known extends Setting {
  /** Its time when the slowdown is 1. */
  shapeMs: number;
  /** The least that it has taken for a while, or may be hoped to. */
  calmMs: number;
  /** False for as long as it has only run since trouble came, so that `calmMs` may be far too high. */
  hasSeenCalm: boolean;
  isCalmGuessed?: boolean;
  visits: number;
  readonly scatter: Scatter;
}

/** The setting before the one that runs. */
interface Left {
  readonly setting: Known;
  /** What it would have taken if nothing had slowed it, and how many times that it took. */
  readonly calmMs: number;
  readonly strain: number;
  /** Whether that was more than a stall. */
  readonly isSure: boolean;
}

export function keyOf({ rank, input }: Setting): number {
  // Inputs are hashes, so no two lie within a list's length of each other.
  return input + rank;
}

/** One node's time for a call. It is measured for the setting that runs, and carried by ratio to the others. */
export class NodeCosts {
  private readonly known = new Map<number, Known>();
  private running: Setting | undefined;
  private current: Known | undefined;
  private level = new Level();
  private slowdown = 1;
  private anchoring = 0;
  private isCold = true;
  /** From a move until the first times there, which tell of the new machine and not of the setting. */
  private hasMoved = false;
  /** What a setting that has seen no calm would take in one, going by the setting before. */
  private inferredCalmMs = Infinity;
  private left: Left | undefined;

  /** Absent until the setting that runs has been timed. */
  get measuredMs(): number | undefined {
    return this.level.value;
  }

  /** How much longer than at first its calls take, once enough have been timed where it runs now. */
  get trustedSlowdown(): number | undefined {
    return this.level.count >= TRUSTED_SAMPLES ? this.slowdown : undefined;
  }

  /** What the setting that runs would take if nothing were slowing it. */
  get calmMs(): number {
    const inferredMs = this.left?.isSure ? this.inferredCalmMs : Infinity;
    return Math.min(this.measuredMs ?? 0, this.current?.calmMs ?? Infinity, inferredMs);
  }

  /** Says whether the setting is a change. */
  enter(setting: Setting): boolean {
    if (this.running && keyOf(this.running) === keyOf(setting)) return false;
    const { current, level } = this;
    if (current && level.value !== undefined) {
      const isSure = level.isEven || level.count >= TRUSTED_SAMPLES || current.visits > 1;
      // A stall that is already over must not be carried to the next setting.
      if (level.latest * STRAINED < level.value) this.slowdown = level.latest / current.shapeMs;
      const calmMs = Math.min(this.calmMs, this.inferredCalmMs);
      const inheritsDoubt = !current.hasSeenCalm && !this.left?.isSure;
      this.left = {
        setting: current,
        calmMs,
        strain: level.value / calmMs,
        isSure: isSure && !inheritsDoubt,
      };
      // One short, uneven visit may have timed only cold code, so its calm time is guessed lower until the next.
      if (current.calmMs === Infinity || current.isCalmGuessed) {
        current.calmMs = level.value / (isSure ? 1 : WARM_UP_GAIN);
        current.isCalmGuessed = !isSure;
      }
    }
    this.running = setting;
    this.current = undefined;
    this.level = new Level();
    this.anchoring = this.hasMoved ? 0 : ANCHORING_SAMPLES;
    this.inferredCalmMs = Infinity;
    return true;
  }

  /** The node now runs on another machine, where only the ratios between its settings still hold. */
  move(): void {
    for (const known of this.known.values()) known.calmMs = Infinity;
    this.level = new Level();
    this.left = undefined;
    this.inferredCalmMs = Infinity;
    this.anchoring = 0;
    this.isCold = true;
    this.hasMoved = this.known.size > 0;
  }

  add(busyMs: number, now: Micros): void {
    const { level, running, isCold } = this;
    this.isCold = false;
    if (!running || isCold) return;
    const before = level.value;
    if (level.add(Math.max(LEAST_MS, busyMs), now) && this.current) {
      this.anchoring = 0;
      this.current.hasSeenCalm ||= busyMs < (before ?? 0);
    }
    if (level.value === undefined) return;
    this.current ??= this.visit(running, level.value);
    this.hasMoved = false;
    if (this.anchoring > 0) {
      this.anchoring--;
      this.current.shapeMs = level.value / this.slowdown;
    } else this.slowdown = level.value / this.current.shapeMs;
    if (level.count < TRUSTED_SAMPLES) return;
    this.current.calmMs = Math.min(this.current.isCalmGuessed ? Infinity : this.current.calmMs, level.value);
    this.current.isCalmGuessed = false;
    this.current.scatter.add(busyMs / level.value);
  }

  /** The setting's standard deviation as a share of its time. Until that is known, it goes by the slowest setting's, or is 0. */
  scatterOf(setting: Setting): number {
    const own = this.known.get(keyOf(setting))?.scatter.least;
    if (own !== undefined) return own;
    let slowest: Known | undefined;
    for (const known of this.known.values())
      if (known.scatter.least !== undefined && known.shapeMs > (slowest?.shapeMs ?? 0)) slowest = known;
    if (!slowest) return 0;
    // Part of the noise is the machine's, and is no more for a long call than for a short one.
    const shapeMs = this.known.get(keyOf(setting))?.shapeMs ?? this.guess(setting);
    return (slowest.scatter.least as number) * Math.sqrt(Math.min(1, slowest.shapeMs / shapeMs));
  }

  /** `doubt`, from 0 to 1, is how far the estimate may fall towards the least that the setting has taken. */
  estimate(setting: Setting, doubt: number): number {
    if (this.known.size === 0) return setting.ruledMs;
    const known = this.known.get(keyOf(setting));
    const careful = this.slowdown * (known?.shapeMs ?? this.guess(setting));
    if (doubt === 0 || !known || known === this.current) return careful;
    return Math.max(Math.min(careful, known.calmMs), careful * (1 - doubt));
  }

  private visit(setting: Setting, ms: number): Known {
    const key = keyOf(setting);
    const known = this.known.get(key) ?? {
      ...setting,
      shapeMs: this.hasMoved ? this.guess(setting) : ms / this.slowdown,
      calmMs: Infinity,
      hasSeenCalm: false,
      visits: 0,
      scatter: new Scatter(),
    };
    known.visits++;
    known.hasSeenCalm ||= (this.left?.strain ?? 1) < STRAINED;
    if (!known.hasSeenCalm && this.left) {
      const { setting: before, calmMs, strain } = this.left;
      const byRules = before.ruledMs > 0 ? (calmMs * setting.ruledMs) / before.ruledMs : 0;
      this.inferredCalmMs = Math.max(ms / strain, byRules);
    }
    setNewest(this.known, key, known, MOST_SETTINGS);
    return known;
  }

  /** The shape of a setting that has never run, from the likest that have. */
  private guess(setting: Setting): number {
    const distance = ({ rank, input }: Setting): number =>
      2 * Math.abs(rank - setting.rank) + (input === setting.input ? 0 : 1);
    const likest = [...this.known.values()].reverse().sort((a, b) => distance(a) - distance(b));
    const ruled = likest.find(({ ruledMs }) => ruledMs > 0);
    if (setting.ruledMs > 0) return setting.ruledMs * (ruled ? ruled.shapeMs / ruled.ruledMs : 1);
    const better = likest.find(({ rank }) => rank <= setting.rank);
    const worse = likest.find(({ rank }) => rank >= setting.rank);
    if (better && worse && better.rank < worse.rank) {
      const along = (setting.rank - better.rank) / (worse.rank - better.rank);
      return better.shapeMs ** (1 - along) * worse.shapeMs ** along;
    }
    const { shapeMs, rank } = likest[0] as Known;
    return shapeMs * (setting.rank > rank ? GUESSED_SAVING : 0.5) ** (setting.rank - rank);
  }
}
