import { ownMember, setMember } from "../../core/value-path.ts";
import type { Settings } from "./fixture.ts";
import { type Look, UNSET } from "./look.ts";
import { CHANNEL_COUNT } from "./packets.ts";
import type { Patch } from "./patch.ts";

/** The turn of a fixture's own defaults. It is below every look's, so any level that a look has set wins. */
const DEFAULT_TURN = 0.5;

/** Counts looks across nodes, to tell which was the latest. */
let turns = 0;

/** The levels that looks have left, as plain data that does not depend on addresses. It is a node's state. */
export interface Held {
  /** Fractions by place. */
  readonly row: number[];
  readonly fixtures: Record<string, Settings>;
}

/** What a patch says of each channel, in the form that painting needs. */
export class Layout {
  readonly patch: Patch;
  readonly size: number;
  /** By address: the master takes it down. */
  readonly dims: Uint8Array;
  /** By address: the highest level wins there, and not the latest. */
  readonly takesHighest: Uint8Array;
  /** The places of each channel of over 8 bits, by the place of its high byte. */
  readonly wide = new Map<number, readonly number[]>();
  readonly placeAt = new Map<number, number>();

  constructor(patch: Patch) {
    const { addresses, universes, named, fixtures, params } = patch;
    this.patch = patch;
    this.size = universes.length * CHANNEL_COUNT;
    this.dims = new Uint8Array(this.size).fill(1);
    const starts = new Set([...named.values()].map(({ places }) => places[0]));
    for (const { name, places, dims } of named.values()) {
      if (places.length > 1) this.wide.set(places[0] as number, places);
      // A colour runs on over the channels after its name.
      const first = places[0] as number;
      const after = /^colou?r$/.test(name) ? [first + 1, first + 2, first + 3] : [];
      const end = [...after.map((place) => starts.has(place)), true].indexOf(true);
      for (const place of [...places, ...after.slice(0, end)])
        this.dims[addresses[place] as number] = Number(dims);
    }
    this.takesHighest = new Uint8Array(this.size).fill(Number(params.merge === "highest"));
    for (const { fixture, address } of fixtures.values()) {
      for (const channel of fixture.type.channels) {
        const isLight = fixture.dimmed.has(channel) || fixture.emitters.includes(channel);
        for (const offset of channel.offsets) {
          this.dims[address + offset] = Number(fixture.dimmed.has(channel));
          if (!isLight) this.takesHighest[address + offset] = 0;
        }
      }
    }
    if (fixtures.size > 0)
      for (const [place, address] of addresses.entries()) this.placeAt.set(address, place);
  }
}

/** One node's levels, or one key's, before they are merged with those of others. */
export class Layer {
  readonly layout: Layout;
  readonly held: Held = { row: [], fixtures: {} };
  /** By address: the turn of the look that set it, or 0 if none has. */
  readonly turns: Float64Array;
  /** By address: the whole level of which this is a byte, so that all of its bytes win or lose together. */
  readonly levels: Float64Array;
  readonly bytes: Uint8Array;
  /** The revision of the newest look or saved state that it shows. */
  revision = 0;
  /** The state that its levels were last saved in. Of the keys that share a layer, only one saves it. */
  savedIn: { held: Held | undefined } | undefined;
  private paintedGain: number | undefined;

  constructor(layout: Layout) {
    this.layout = layout;
    this.turns = new Float64Array(layout.size);
    this.levels = new Float64Array(layout.size);
    this.bytes = new Uint8Array(layout.size);
    for (const { address, fixture } of layout.patch.fixtures.values()) {
      this.turns.fill(DEFAULT_TURN, address, address + fixture.type.size);
    }
  }

  set({ rows, fixtures }: Look): void {
    const { row } = this.held;
    const { wide, placeAt, patch } = this.layout;
    const turn = ++turns;
    this.paintedGain = undefined;
    for (const [{ name, fixture, address }, settings] of fixtures) {
      setMember(this.held.fixtures, name, { ...this.settingsOf(name), ...settings });
      for (const offset of fixture.channelsSetBy(settings).flatMap(({ offsets }) => offsets)) {
        const place = placeAt.get(address + offset) ?? Infinity;
        if (place < row.length) row[place] = UNSET;
        this.turns[address + offset] = turn;
      }
    }
    for (const { place: first, levels } of rows) {
      while (row.length < first + levels.length) row.push(UNSET);
      for (let index = 0; index < levels.length; index++) {
        const level = levels[index] as number;
        if (level === UNSET) continue;
        row[first + index] = level;
        this.turns[patch.addresses[first + index] as number] = turn;
        if (wide.size === 0) continue;
        for (const low of wide.get(first + index)?.slice(1) ?? []) {
          if (low < row.length) row[low] = UNSET;
          this.turns[patch.addresses[low] as number] = turn;
        }
      }
    }
  }

  /** Brings `levels` and `bytes` up to date. It is done when a packet is due, however many looks came. */
  paint(gain: number): void {
    if (gain === this.paintedGain) return;
    this.paintedGain = gain;
    const { dims, wide, patch } = this.layout;
    const { addresses } = patch;
    const { row } = this.held;
    for (const { name, fixture, address } of patch.fixtures.values()) {
      const levels = fixture.levels(this.settingsOf(name), gain);
      for (const [index, { offsets }] of fixture.type.channels.entries()) {
        this.write(
          offsets.map((offset) => address + offset),
          levels[index] as number,
        );
      }
    }
    const lowBytesSet: number[] = [];
    for (const places of wide.values())
      lowBytesSet.push(...places.slice(1).filter((low) => (row[low] ?? UNSET) >= 0));
    for (let place = 0; place < row.length; place++) {
      const address = addresses[place] as number;
      if (row[place] === UNSET) continue;
      const level = (row[place] as number) * (dims[address] ? gain : 1);
      this.levels[address] = level;
      this.bytes[address] = Math.round(255 * level);
    }
    for (const [high, places] of wide) {
      if ((row[high] ?? UNSET) === UNSET || places.some((place) => lowBytesSet.includes(place))) continue;
      const all = places.map((place) => addresses[place] as number);
      this.write(all, this.levels[all[0] as number] as number);
    }
  }

  private settingsOf(name: string): Settings {
    return (ownMember(this.held.fixtures, name) as Settings | undefined) ?? {};
  }

  private write(addresses: readonly number[], level: number): void {
    let whole = Math.round(level * (256 ** addresses.length - 1));
    for (let index = addresses.length - 1; index >= 0; index--) {
      this.levels[addresses[index] as number] = level;
      this.bytes[addresses[index] as number] = whole % 256;
      whole = Math.floor(whole / 256);
    }
  }
}

/** The look that sets again all that was held, as far as `patch` still has a place for it. */
export function lookFromHeld({ row, fixtures }: Held, patch: Patch): Look {
  return {
    rows: [{ place: 0, levels: row.slice(0, patch.addresses.length) }],
    fixtures: [...patch.fixtures.values()].map((patched) => [
      patched,
      (ownMember(fixtures, patched.name) as Settings | undefined) ?? {},
    ]),
  };
}

/** The part of a layer that lies in one universe. */
export interface LayerPart {
  readonly layer: Layer;
  readonly start: number;
}

/** Merges painted layers into a universe's bytes, and gives the highest channel that any of them sets. */
export function mergeLayers(parts: readonly LayerPart[], bytes: Uint8Array): number {
  const [only] = parts;
  if (only && parts.length === 1) {
    const end = only.start + CHANNEL_COUNT;
    bytes.set(only.layer.bytes.subarray(only.start, end));
    return only.layer.turns.subarray(only.start, end).findLastIndex((turn) => turn !== 0) + 1;
  }
  let highestChannel = 0;
  for (let index = 0; index < CHANNEL_COUNT; index++) {
    let latestTurn = 0;
    let latestLevel = -1;
    let latestByte = 0;
    let highestLevel = -1;
    let highestByte = 0;
    for (const { layer, start } of parts) {
      const address = start + index;
      const turn = layer.turns[address] as number;
      if (turn === 0) continue;
      highestChannel = index + 1;
      const level = layer.levels[address] as number;
      if (layer.layout.takesHighest[address] && turn !== DEFAULT_TURN) {
        if (level <= highestLevel) continue;
        highestLevel = level;
        highestByte = layer.bytes[address] as number;
      } else if (turn > latestTurn) {
        latestTurn = turn;
        latestLevel = turn === DEFAULT_TURN ? -1 : level;
        latestByte = layer.bytes[address] as number;
      }
    }
    bytes[index] = highestLevel > latestLevel ? highestByte : latestByte;
  }
  return highestChannel;
}
