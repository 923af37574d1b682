import { formatDuration, type Micros, SECOND } from "../../core/time.ts";

/** A stamp this far from where the sensor's clock should be is doubted until the next one bears it out. */
const LEAST_JUMP = SECOND;
/** A leap ahead is believed after this much silence, since nothing has spoken against it. */
const BENEFIT_OF_DOUBT = SECOND;
/** How much slower than ours a sensor's clock may run without its objects turning late. */
const DRIFT = 0.001;

export interface Stamped {
  readonly value: unknown;
  readonly time: Micros;
  readonly port: string | undefined;
  readonly arrivedAt: Micros;
}

export interface GuardOutput {
  readonly progress: Micros;
  accept(object: Stamped): void;
  rewind(time: Micros): void;
  stray(message: string): void;
  warn(message: string): void;
}

/** Follows a live sensor's own clock: sets stray stamps aside, and takes a lasting jump as a reset. */
export class StampGuard {
  /** The sensor's time less ours, as the promptest recent object showed it. */
  offset: Micros | undefined;
  newest: Micros = -Infinity;
  private readonly output: GuardOutput;
  private readonly lateness: Micros;
  private readonly jump: Micros;
  private heardAt: Micros = 0;
  private doubted: Stamped | undefined;

  constructor(output: GuardOutput, lateness: Micros) {
    this.output = output;
    this.lateness = lateness;
    this.jump = Math.max(LEAST_JUMP, 2 * lateness);
  }

  /** When `review` should next be called. */
  get deadline(): Micros {
    return this.doubted && this.doubted.time > this.newest
      ? this.doubted.arrivedAt + BENEFIT_OF_DOUBT
      : Infinity;
  }

  offer(object: Stamped): void {
    const { doubted } = this;
    if (doubted) this.settleDoubt(this.bearsOut(object, doubted));
    if (this.offset === undefined) this.restartFrom(object);
    else if (this.isJump(object, this.offset)) this.doubted = object;
    else this.accept(object);
  }

  review(now: Micros): void {
    if (now >= this.deadline) this.settleDoubt(true);
  }

  /** A sensor that was made to wait goes on from where it stopped, until its stamps show that it has caught up. */
  excuseSilence(now: Micros): void {
    if (this.offset !== undefined) this.offset -= now - this.heardAt;
    this.heardAt = now;
  }

  end(): void {
    if (this.doubted) this.settleDoubt(this.doubted.time > this.newest);
  }

  private isJump({ time, arrivedAt }: Stamped, offset: Micros): boolean {
    return time < this.newest - this.jump || time > Math.max(this.newest, arrivedAt + offset) + this.jump;
  }

  private bearsOut({ time }: Stamped, doubted: Stamped): boolean {
    const goesOnFromIt = time >= doubted.time - this.jump / 2;
    return goesOnFromIt && (doubted.time > this.newest || time < this.newest - this.jump / 2);
  }

  private settleDoubt(believed: boolean): void {
    const doubted = this.doubted as Stamped;
    const step = formatDuration(doubted.time - this.newest);
    this.doubted = undefined;
    if (!believed) {
      this.output.stray(`A stray time, ${step} from the one before it, was set aside.`);
      return;
    }
    if (doubted.time < this.newest)
      this.output.warn(`Its clock jumped by ${step}, and is followed from there.`);
    this.restartFrom(doubted);
  }

  private restartFrom(object: Stamped): void {
    if (object.time < this.output.progress - this.lateness) this.output.rewind(object.time - this.lateness);
    this.offset = -Infinity;
    this.newest = -Infinity;
    this.accept(object);
  }

  private accept(object: Stamped): void {
    const { time, arrivedAt } = object;
    const drifted = (this.offset as Micros) - (arrivedAt - this.heardAt) * DRIFT;
    // In order and yet late: the sensor has stalled or runs slow, so progress waits for it to catch up.
    const fellBehind = time >= this.newest && time < this.output.progress;
    this.offset = fellBehind ? time - arrivedAt : Math.max(time - arrivedAt, drifted);
    this.newest = Math.max(this.newest, time);
    this.heardAt = arrivedAt;
    this.output.accept(object);
  }
}
