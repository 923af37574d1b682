import type { Cancel, Clock } from "../core/clock.ts";
import { Deque } from "../core/deque.ts";
import { assert, FaultError } from "../core/errors.ts";
import { hashText, mixHash } from "../core/hash.ts";
import { Heap } from "../core/heap.ts";
import { sizeOf } from "../core/size.ts";
import type { Header, Inlet } from "../core/stream.ts";
import { formatDuration, type Micros } from "../core/time.ts";
import type { FusionSettings, Input } from "../workflow/graph.ts";
import { type Held, HeldTable, type Row } from "./held-table.ts";
import { checkHeldValues, type HeldValues } from "./held-values.ts";
import { COMBINE_WAIT, MOST_HELD_BYTES, MOST_HELD_OBJECTS } from "./limits.ts";
import type { FusionCounts, FusionOutput } from "./output.ts";
import type { InputCounts } from "./side.ts";

/** So many results must be held back for lack of an input's value before a live run says so. */
const LACKS_BEFORE_WARNING = 10;

interface Source {
  readonly input: Input;
  readonly index: number;
  readonly counts: InputCounts;
  /** Its value until it sends one. `undefined` where it has none. */
  readonly initial: unknown;
  /** Infinity once it has ended. */
  progress: Micros;
  /** It kept a result waiting for too long, and is not waited for until it catches up. */
  isAway: boolean;
}

/** An object that is not yet in the table. Plain data. */
interface Arrival {
  readonly input: number;
  readonly order: number;
  readonly value: unknown;
  readonly header: Header;
  /** Progress must pass this time first: its own, or for a late object the progress already sent out. */
  readonly due: Micros;
  readonly bytes: number;
}

/** JSON has no infinities, so times are written as text. */
interface Snapshot {
  readonly version: 1;
  readonly rule: "combine";
  readonly sources: readonly { name: string; counts: InputCounts; progress: string; isAway: boolean }[];
  readonly totals: { readonly fused: number; readonly cutShort: number };
  readonly arrivals: readonly Arrival[];
  readonly shared: Row;
  readonly rows: readonly (readonly [string, Row])[];
  readonly announced: string;
  readonly warned: readonly string[];
}

function comesBefore(a: Arrival, b: Arrival): boolean {
  return (a.due - b.due || a.header.time - b.header.time || a.input - b.input || a.order - b.order) < 0;
}

/**
 * `match: combine`, by the rules in docs/fusion.md. Objects wait in `arrivals` until every input's progress has
 * passed their time. Those of one time then go into the table together, and each key that they touch gets a result.
 */
export class Combine {
  readonly inlets: readonly Inlet[];
  readonly counts: FusionCounts;
  private readonly sources: readonly Source[];
  /** The inputs that cause results: all but feedback. */
  private readonly forward: readonly Source[];
  private readonly output: FusionOutput;
  private readonly clock: Clock | undefined;
  private readonly table: HeldTable;
  private readonly arrivals = new Heap<Arrival>(comesBefore);
  private arrivedBytes = 0;
  /** When each live object will have waited long enough, in the order of arrival. */
  private readonly deadlines = new Deque<{ readonly due: Micros; readonly at: Micros }>();
  private cancelTimer: Cancel | undefined;
  /** The progress last sent out, and Infinity after the end. No result is earlier. */
  private announced: Micros = -Infinity;
  private readonly warned = new Set<string>();
  private lacks = 0;
  /** A loop may call an inlet from within `output`. Such calls wait here until the work in hand is done. */
  private readonly postponed = new Deque<() => void>();
  private isBusy = false;
  private isClosed = false;

  /** A clock means that the input is live. */
  constructor(
    inputs: readonly Input[],
    settings: FusionSettings,
    output: FusionOutput,
    clock: Clock | undefined,
  ) {
    const initials = new Map(Object.entries(settings.initial ?? {}));
    this.sources = inputs.map((input, index) => ({
      input,
      index,
      counts: { received: 0, used: 0, unused: 0, late: 0, overflowed: 0, held: 0 },
      initial:
        initials.get(input.name) ??
        (initials.has(input.name) || input.optional || input.feedback ? null : undefined),
      progress: -Infinity,
      isAway: false,
    }));
    this.forward = this.sources.filter(({ input }) => !input.feedback);
    this.counts = { inputs: this.sources.map(({ counts }) => counts), fused: 0, unmatched: 0, cutShort: 0 };
    this.table = new HeldTable(this.counts.inputs, clock !== undefined);
    this.output = output;
    this.clock = clock;
    this.inlets = this.sources.map((source) => ({
      push: (value, header) => this.run(() => this.receive(source, value, header)),
      advance: (time) => this.run(() => this.advance(source, time)),
      rewind: (time) => this.run(() => this.rewind(source, time)),
      end: () => this.run(() => this.advance(source, Infinity)),
    }));
  }

  /** The least progress, not yet reached on its input, that could let a result leave. Infinity if none waits. */
  neededProgress(): Micros {
    return (this.arrivals.peek()?.due ?? Infinity) + 1;
  }

  /** Plain data, with values and headers by reference. Not to be called from within `output`. */
  snapshot(): Snapshot {
    assert(!this.isBusy, "a fusion is saved between its inputs' calls");
    const arrivals = Array.from({ length: this.arrivals.size }, () => this.arrivals.pop() as Arrival);
    for (const arrival of arrivals) this.arrivals.push(arrival);
    const copy = (row: Row): Row => row.map((held) => held && { ...held });
    return {
      version: 1,
      rule: "combine",
      sources: this.sources.map(({ input, counts, progress, isAway }) => ({
        name: input.name,
        counts: { ...counts },
        progress: String(progress),
        isAway,
      })),
      totals: { fused: this.counts.fused, cutShort: this.counts.cutShort },
      arrivals,
      shared: copy(this.table.shared),
      rows: [...this.table.rows].map(([key, row]) => [key, copy(row)]),
      announced: String(this.announced),
      warned: [...this.warned],
    };
  }

  /** For a fusion that has had no objects. It sends nothing out. */
  restore(saved: unknown): void {
    const snapshot = (saved ?? {}) as Snapshot;
    const names = this.sources.map(({ input }) => input.name).join(", ");
    const isCombine = snapshot.version === 1 && snapshot.rule === "combine";
    if (!isCombine || snapshot.sources.map(({ name }) => name).join(", ") !== names)
      throw new FaultError("bad-snapshot", `The saved state is not of a fusion that combines ${names}.`);
    for (const [key, row] of [[undefined, snapshot.shared] as const, ...snapshot.rows]) {
      if (key !== undefined) this.table.rowOf(key);
      for (const [input, held] of row.entries()) if (held) this.table.set(input, key, { ...held });
    }
    for (const [index, { counts, progress, isAway }] of snapshot.sources.entries()) {
      const source = this.sources[index] as Source;
      Object.assign(source.counts, counts);
      Object.assign(source, { progress: Number(progress), isAway });
    }
    Object.assign(this.counts, snapshot.totals);
    for (const arrival of snapshot.arrivals) this.enqueue(arrival);
    for (const warning of snapshot.warned) this.warned.add(warning);
    this.announced = Number(snapshot.announced);
    this.setTimer();
  }

  /** What still waits for progress is laid over the table, so that a stop loses no input's newest value. */
  heldValues(): HeldValues {
    const { arrivals } = this.snapshot();
    const inputs = this.sources.map(({ input, index }) => {
      const values = [...this.table.valuesOf(index), ...arrivals.filter((each) => each.input === index)];
      return [input.name, values.map(({ value, header }) => ({ value, header }))] as const;
    });
    return { version: 1, inputs, keys: [...this.table.rows.keys()] };
  }

  /** For a fusion that has had no objects. It sends nothing out. */
  adoptHeldValues(saved: unknown): void {
    checkHeldValues(saved);
    for (const key of saved.keys ?? []) this.table.rowOf(key);
    for (const [name, values] of saved.inputs) {
      const index = this.sources.findIndex(({ input }) => input.name === name);
      for (const { value, header } of index < 0 ? [] : values)
        this.table.set(index, header.key, { value, header, time: null, isCounted: true });
    }
  }

  close(): void {
    this.isClosed = true;
    this.cancelTimer?.();
  }

  private run(change: () => void): void {
    this.postponed.push(change);
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.postponed.length > 0) {
        for (let next = this.postponed.shift(); next !== undefined; next = this.postponed.shift()) next();
        this.settle();
      }
    } finally {
      this.isBusy = false;
    }
    this.setTimer();
  }

  private receive({ index, counts, progress }: Source, value: unknown, header: Header): void {
    const order = counts.received++;
    if (header.time < progress) counts.late++;
    counts.held++;
    // Only a loop brings anything after the end.
    if (this.announced === Infinity) {
      this.table.set(index, header.key, { value, header, time: header.time, isCounted: false });
      this.table.count(index, this.table.get(index, header.key), "unused");
      return;
    }
    const due = Math.max(header.time, this.announced);
    this.enqueue({ input: index, order, value, header, due, bytes: this.clock ? sizeOf(value) : 0 });
    if (!this.clock) return;
    while (this.arrivals.size > MOST_HELD_OBJECTS || this.arrivedBytes > MOST_HELD_BYTES) {
      this.warnOnce(
        "full",
        "Too many objects wait for an input that is behind, so the oldest go on without it.",
      );
      this.release(true);
    }
  }

  private enqueue(arrival: Arrival): void {
    this.arrivals.push(arrival);
    this.arrivedBytes += arrival.bytes;
    if (this.clock) this.deadlines.push({ due: arrival.due, at: this.clock.now() + COMBINE_WAIT });
  }

  private advance(source: Source, time: Micros): void {
    if (time <= source.progress) return;
    source.progress = time;
    // Well within the wait, so that an input on the edge of it does not come and go.
    if (time > this.announced - COMBINE_WAIT / 2) source.isAway = false;
  }

  private rewind(source: Source, time: Micros): void {
    if (source.progress === Infinity) return;
    // A feedback input's rewind is this fusion's own.
    const isJump = !source.input.feedback && time < this.announced;
    while (isJump && this.arrivals.size > 0) this.release(true);
    for (const held of this.table.valuesOf(source.index)) held.time = null;
    source.progress = time;
    if (!isJump) return;
    source.isAway = false;
    this.announced = time;
    while (this.deadlines.shift());
    this.output.rewind(time);
  }

  /** What is fed back must be earlier than a result to be in it, so a loop need only reach that time. */
  private isBehind({ input, progress }: Source, due: Micros): boolean {
    return input.feedback ? progress < due : progress <= due;
  }

  /** The least progress of the inputs that are waited for. */
  private leastProgress(): Micros {
    let least = Infinity;
    for (const { progress, isAway } of this.forward) if (!isAway && progress < least) least = progress;
    return least;
  }

  private settle(): void {
    if (this.announced === Infinity) return;
    for (let first = this.arrivals.peek(); first; first = this.arrivals.peek()) {
      const behind = this.sources.filter((source) => this.isBehind(source, first.due));
      if (behind.some(({ isAway }) => !isAway)) break;
      this.release(behind.length > 0);
      // What this fed back comes before the next result.
      if (this.postponed.length > 0) return;
    }
    let progress = Math.min(this.leastProgress(), this.arrivals.peek()?.due ?? Infinity);
    if (progress === Infinity) {
      const open = this.forward.filter((source) => source.progress < Infinity);
      if (open.length === 0) {
        this.end();
        return;
      }
      progress = Math.max(...open.map((source) => source.progress));
    }
    if (progress <= this.announced) return;
    this.announced = progress;
    this.output.advance(progress);
  }

  /** Puts the earliest objects, all of one time, in the table, and sends out their results. */
  private release(isCutShort: boolean): void {
    const { arrivals } = this;
    const first = arrivals.peek() as Arrival;
    const batch: Arrival[] = [];
    while (arrivals.peek()?.due === first.due && arrivals.peek()?.header.time === first.header.time)
      batch.push(arrivals.pop() as Arrival);
    const isFedBack = ({ input }: Arrival): boolean => (this.sources[input] as Source).input.feedback;
    const causes = this.store(batch.filter((arrival) => !isFedBack(arrival)));
    const time = first.header.time < first.due ? this.timeOfLate(first.due) : first.due;
    for (const [key, cause] of causes) this.emit(key, Math.max(time, this.announced), cause, isCutShort);
    this.store(batch.filter(isFedBack));
    if (time > this.announced) {
      this.announced = time;
      this.output.advance(time);
    }
    if (this.clock) this.forgetExcessKeys();
  }

  /** The progress that was sent out may be long past, since silent sensors report theirs only when it is needed. */
  private timeOfLate(due: Micros): Micros {
    const latest = Math.min(this.leastProgress() - 1, this.arrivals.peek()?.due ?? Infinity);
    return Number.isFinite(latest) ? Math.max(due, latest) : due;
  }

  /** Gives each key that the objects touch, with the last one that touched it. */
  private store(batch: readonly Arrival[]): Map<string | undefined, Arrival> {
    const causes = new Map<string | undefined, Arrival>();
    let keyless: Arrival | undefined;
    for (const arrival of batch) {
      const { input, value, header, bytes } = arrival;
      this.arrivedBytes -= bytes;
      if (!this.table.set(input, header.key, { value, header, time: header.time, isCounted: false }))
        continue;
      if (header.key === undefined) keyless = arrival;
      else causes.set(header.key, arrival);
    }
    if (keyless === undefined) return causes;
    const keys = this.table.rows.size > 0 ? [...this.table.rows.keys()] : [undefined];
    return new Map(keys.map((key) => [key, causes.get(key) ?? keyless]));
  }

  private emit(key: string | undefined, time: Micros, cause: Arrival, isCutShort: boolean): void {
    const { sources, table } = this;
    const members = sources.map(({ index }) => table.get(index, key));
    if (sources.some(({ index, initial }) => !members[index] && initial === undefined)) {
      if (this.clock && ++this.lacks === LACKS_BEFORE_WARNING) this.warnOfSilentInputs();
      return;
    }
    const value: Record<string, unknown> = {};
    for (const { input, index, initial } of sources) {
      const held = members[index] as Held | null;
      value[input.name] = held ? held.value : initial;
      table.count(index, held, "used");
    }
    this.counts.fused++;
    if (isCutShort) this.counts.cutShort++;
    // Two inputs may descend from one object and share its id, and one object may serve many keys.
    const id = mixHash(mixHash(cause.header.id, cause.input), key === undefined ? 0 : hashText(key));
    const headers = members.map((held) => held?.header);
    this.output.fused(value, { ...cause.header, id, time, key }, headers);
  }

  private forgetExcessKeys(): void {
    const { table } = this;
    while (table.rows.size > MOST_HELD_OBJECTS || (table.bytes > MOST_HELD_BYTES && table.rows.size > 1)) {
      const limit = `${MOST_HELD_OBJECTS.toLocaleString("en")} keys or ${MOST_HELD_BYTES / 2 ** 20} MB`;
      this.warnOnce("keys", `It holds ${limit} of values, so the keys that it saw first are forgotten.`);
      table.forgetOldestKey();
    }
  }

  /** A timer that is too early is left to ring, which is cheaper than moving it for each object. */
  private setTimer(): void {
    const { clock, deadlines } = this;
    const earliestDue = this.arrivals.peek()?.due ?? Infinity;
    while ((deadlines.at(0)?.due ?? Infinity) < earliestDue) deadlines.shift();
    const next = deadlines.at(0);
    if (!clock || !next || this.cancelTimer || this.isClosed) return;
    this.cancelTimer = clock.at(next.at, () => {
      this.cancelTimer = undefined;
      this.run(() => this.expire(clock.now()));
    });
  }

  private expire(now: Micros): void {
    while ((this.deadlines.at(0)?.at ?? Infinity) <= now) {
      const due = this.deadlines.shift()?.due as Micros;
      for (const source of this.sources) {
        // A loop is behind whenever this fusion is, and is to blame only once it has been told of that time.
        if (!this.isBehind(source, due) || (source.input.feedback && this.announced < due)) continue;
        source.isAway = true;
        this.warnOnce(
          `away ${source.input.name}`,
          `"${source.input.name}" is more than ${formatDuration(COMBINE_WAIT)} behind, so results no longer wait ` +
            "for it until it catches up. It is stalled or slow, or its clock is not that of the other inputs.",
        );
      }
      // A loop may be next to hold the object up.
      if (this.announced < due && this.forward.length < this.sources.length)
        this.deadlines.push({ due, at: now + COMBINE_WAIT });
    }
  }

  private end(): void {
    for (const { index } of this.sources)
      for (const held of this.table.valuesOf(index)) this.table.count(index, held, "unused");
    if (this.counts.fused === 0 && this.forward.some(({ counts }) => counts.received > 0)) {
      this.warnOfSilentInputs();
      if (!this.warned.has("silent"))
        this.warnOnce(
          "silent",
          "Nothing has left, because no key has had a value on every input. Do their keys differ?",
        );
    }
    this.announced = Infinity;
    this.close();
    this.output.end();
  }

  private warnOfSilentInputs(): void {
    const silent = this.sources.filter(
      ({ index, initial }) => initial === undefined && this.table.valuesOf(index).next().done,
    );
    if (silent.length === 0) return;
    const names = silent.map(({ input }) => `"${input.name}"`).join(" and ");
    this.warnOnce(
      "silent",
      `Nothing has left, because no value has come from ${names}. To go on without one, set \`initial\` or \`optional\`.`,
    );
  }

  private warnOnce(warning: string, message: string): void {
    if (this.warned.size < this.warned.add(warning).size) this.output.warn(message);
  }
}
