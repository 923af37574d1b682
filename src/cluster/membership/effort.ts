import type { Clock } from "../../core/clock.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";

const SPELL = SECOND;
const REMEMBERED_FOR = 30 * SECOND;
/** One turn this long may be a freeze of the whole process, which must not make the next freeze harder to notice. */
const LONG_TURN = 250 * MILLISECOND;

/** How much of the main thread something takes. */
export class Effort {
  private readonly clock: Clock;
  private readonly whole: Effort | undefined;
  private spellStart: Micros;
  private spent: Micros = 0;
  private lastShare = 0;
  private longTurnAt: Micros = -Infinity;
  private longest = { span: 0, at: -Infinity };

  /** What is spent here is spent by `whole` too. */
  constructor(clock: Clock, whole?: Effort) {
    this.clock = clock;
    this.whole = whole;
    this.spellStart = clock.now();
  }

  /** The share of the last second. */
  get load(): number {
    this.turnOver(this.clock.now());
    return this.lastShare;
  }

  /** The longest that the thread was lately kept from all else. */
  get longestTurn(): Micros {
    return this.clock.now() - this.longest.at < REMEMBERED_FOR ? this.longest.span : 0;
  }

  measure<Result>(work: () => Result): Result {
    const start = this.clock.now();
    const result = work();
    const now = this.clock.now();
    this.add(now - start, now);
    return result;
  }

  /** Counts time on the thread that a workflow's modules share. It takes room, and keeps no ping waiting. */
  addAside(span: Micros): void {
    this.spent += span;
    this.whole?.addAside(span);
  }

  private add(span: Micros, now: Micros): void {
    this.spent += span;
    this.turnOver(now);
    const isLone = span >= LONG_TURN && now - this.longTurnAt >= REMEMBERED_FOR;
    if (span >= LONG_TURN) this.longTurnAt = now;
    if (!isLone && (span >= this.longest.span || now - this.longest.at >= REMEMBERED_FOR))
      this.longest = { span, at: now };
    this.whole?.add(span, now);
  }

  private turnOver(now: Micros): void {
    if (now - this.spellStart < SPELL) return;
    this.lastShare = Math.min(1, this.spent / (now - this.spellStart));
    this.spellStart = now;
    this.spent = 0;
  }
}
