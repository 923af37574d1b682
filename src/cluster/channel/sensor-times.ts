import { Deque } from "../../core/deque.ts";
import type { Micros } from "../../core/time.ts";
import type { Body } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

/** How far a recorded sensor may run ahead of the slowest, in bytes that a fusion then has to hold. */
const MOST_BYTES_AHEAD = 16 * 2 ** 20;

interface Reached {
  readonly time: Micros;
  readonly exhausted: boolean;
}

/**
 * Keeps one peer's sensors in step with the workflow's others, as one process would: none runs far ahead, and
 * time goes on for one that has ended for as long as it does for any.
 */
export class SensorTimes {
  private readonly context: RunContext;
  private own: readonly string[] = [];
  private others: readonly string[] = [];
  private readonly heard = new Map<string, Reached>();
  /** How many bytes had been sent when each time was reached, back to the slowest sensor's. */
  private readonly marks = new Deque<{ readonly time: Micros; readonly bytes: number }>();
  private bytesLevel = 0;
  private reached: Reached = { time: -Infinity, exhausted: false };
  private askAt: Micros = -Infinity;

  constructor(context: RunContext) {
    this.context = context;
  }

  setOwn(own: readonly string[]): void {
    this.own = own;
    this.others = this.context.graph.sensors.filter((sensor) => !own.includes(sensor));
  }

  get isAlone(): boolean {
    return this.others.length === 0;
  }

  get furthest(): Micros {
    return Math.max(...[...this.heard.values()].map(({ time }) => time));
  }

  get allExhausted(): boolean {
    return this.others.every((sensor) => this.isExhausted(sensor));
  }

  note(time: Micros, exhausted: boolean): void {
    this.reached = { time, exhausted };
  }

  /** Whether, having sent this much up to the time `newest`, the sensors should wait. The slowest never does. */
  isAhead(bytes: number, newest: Micros): boolean {
    const { marks } = this;
    const slowest = Math.min(
      ...this.others.map((sensor) =>
        this.isExhausted(sensor) ? Infinity : (this.heard.get(sensor)?.time ?? -Infinity),
      ),
    );
    if (bytes > (marks.at(marks.length - 1)?.bytes ?? this.bytesLevel)) marks.push({ time: newest, bytes });
    for (let mark = marks.at(0); mark && mark.time <= slowest; mark = marks.at(0)) {
      this.bytesLevel = mark.bytes;
      marks.shift();
    }
    return bytes - this.bytesLevel > MOST_BYTES_AHEAD;
  }

  /** Asks the others how far they are, unless it has just done so. */
  ask(): void {
    const { clock, contacts, state } = this.context;
    if (clock.now() < this.askAt) return;
    this.askAt = clock.now() + contacts.longestRoundTrip();
    for (const peer of new Set(this.others.flatMap((sensor) => state.ownerOf(sensor)?.peer ?? []))) {
      contacts.watch(peer);
      this.tell(peer, true);
    }
  }

  onReached({ node, time, exhausted, wantsAnswer }: Body<"route.reached">, from: PeerId): void {
    if (!this.others.includes(node)) return;
    if (!this.heard.get(node)?.exhausted) this.heard.set(node, { time, exhausted });
    if (wantsAnswer) this.tell(from, false);
  }

  private isExhausted(sensor: string): boolean {
    const { state, contacts } = this.context;
    const owner = state.ownerOf(sensor);
    const isAway = !owner || owner.state === "vacated" || contacts.suspected(owner.peer);
    return (
      this.heard.get(sensor)?.exhausted ||
      (isAway && (owner?.state === "done" || state.get("ending") !== undefined))
    );
  }

  private tell(peer: PeerId, wantsAnswer: boolean): void {
    for (const node of this.own) {
      this.context.post(peer, "route.reached", {
        node,
        ...this.reached,
        wantsAnswer: wantsAnswer && node === this.own[0],
      });
    }
  }
}
