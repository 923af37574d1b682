import type { Header, Quality, Stamp } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { expectWellFormed } from "../run/malformed.ts";
import type { PackedBatch } from "../run/messages.ts";

/** One place in a channel's stream. One with no header is a `Mark`. */
export interface Entry {
  readonly value: unknown;
  readonly header: Header | undefined;
  /** The progress that came before the object, so that a replay puts it in the same place. */
  readonly progress: Micros;
}

/** A rewind is to the entry's progress, and a blank stands for an object that could not be sent. */
export type Mark = "end" | "rewind" | "blank";

const [PROGRESS, ID, TIME, ENTERED_AT, KEY, SOURCE, QUALITY, COLUMNS] = [0, 1, 2, 3, 4, 5, 6, 7];
const NONE = -1;

/** Gives each distinct item a number. Neighbours are mostly alike, so the last is tried first. */
class Numbering<Item> {
  readonly items: Item[] = [];
  private numbers: Map<Item, number> | undefined;

  of(item: Item): number {
    const { items } = this;
    if (items[items.length - 1] === item) return items.length - 1;
    if (items.length === 0) return items.push(item) - 1;
    this.numbers ??= new Map([[items[0] as Item, 0]]);
    const known = this.numbers.get(item);
    if (known !== undefined) return known;
    this.numbers.set(item, items.length);
    return items.push(item) - 1;
  }
}

/** Puts headers in columns of numbers, which cost a link next to nothing. Values stay as they are. */
export function pack(entries: readonly Entry[]): PackedBatch {
  const numbers = new Float64Array(entries.length * COLUMNS);
  const texts = new Numbering<string>();
  const qualities = new Numbering<Quality>();
  const traces: PackedBatch["traces"] = [];
  const values = entries.map(({ value, header, progress }, at) => {
    const row = at * COLUMNS;
    numbers[row + PROGRESS] = progress;
    numbers[row + SOURCE] = header ? texts.of(header.source) : NONE;
    if (!header) return value;
    numbers[row + ID] = header.id;
    numbers[row + TIME] = header.time;
    numbers[row + ENTERED_AT] = header.enteredAt;
    numbers[row + KEY] = header.key === undefined ? NONE : texts.of(header.key);
    numbers[row + QUALITY] = qualities.of(header.quality);
    if (header.trace) traces.push({ at, stamps: header.trace as Stamp[] });
    return value;
  });
  return { numbers, values, texts: texts.items, qualities: qualities.items, traces };
}

export function unpack({ numbers, values, texts, qualities, traces }: PackedBatch): Entry[] {
  expectWellFormed(numbers.length === values.length * COLUMNS, "a batch's columns differ in length");
  const stamps = traces.length > 0 ? new Map(traces.map(({ at, stamps }) => [at, stamps])) : undefined;
  return values.map((value, at): Entry => {
    const row = at * COLUMNS;
    const progress = numbers[row + PROGRESS] as number;
    expectWellFormed(!Number.isNaN(progress), "a progress is no number");
    if (numbers[row + SOURCE] === NONE) return { value, header: undefined, progress };
    const time = numbers[row + TIME] as number;
    const enteredAt = numbers[row + ENTERED_AT] as number;
    const source = texts[numbers[row + SOURCE] as number];
    const quality = qualities[numbers[row + QUALITY] as number];
    expectWellFormed(
      Number.isFinite(time + enteredAt) && source !== undefined && quality,
      "a header is incomplete",
    );
    const keyIndex = numbers[row + KEY] as number;
    const key = keyIndex === NONE ? undefined : texts[keyIndex];
    const id = numbers[row + ID] as number;
    return { value, header: { id, time, key, source, enteredAt, quality, trace: stamps?.get(at) }, progress };
  });
}

/** An object that travels outside any stream. */
export interface Parcel {
  readonly value: unknown;
  readonly header: Header;
}

export function packParcels(parcels: readonly Parcel[]): PackedBatch {
  return pack(parcels.map(({ value, header }) => ({ value, header, progress: -Infinity })));
}

export function unpackParcels(batch: PackedBatch): Parcel[] {
  return unpack(batch).map(({ value, header }) => {
    expectWellFormed(header, "an object has no header");
    return { value, header };
  });
}
