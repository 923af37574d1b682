import { messageOf } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord } from "../../core/value-path.ts";
import { ParamError } from "../nested-params.ts";
import type { Settings } from "./fixture.ts";
import { clamp, fractionOf, isList, shown, writeColor } from "./level.ts";
import { CHANNEL_COUNT } from "./packets.ts";
import type { Patch, PatchedFixture } from "./patch.ts";

/** In a row of levels, a channel that is left as it is. */
export const UNSET = -1;

/** What one value changes. Levels are fractions of full. */
export interface Look {
  /** Channels in a row, from a place. */
  readonly rows: { readonly place: number; readonly levels: Float64Array | readonly number[] }[];
  readonly fixtures: [PatchedFixture, Settings][];
  master?: number;
  blackout?: boolean;
}

const MOST_CHANNELS_OF_A_COLOR = 4;

function overrunError(place: number, isSeveral: boolean, { params }: Patch): Error {
  if (params.universes > 1) return new Error(`the value runs on past its ${params.universes} universes`);
  const channel = Math.max(params.channel + place, CHANNEL_COUNT + 1);
  const hint = isSeveral ? ". For pixels that run on into the next, set `universes`" : "";
  return new Error(`there is no channel ${channel}: a universe has channels 1 to ${CHANNEL_COUNT}${hint}`);
}

function rowOf(value: unknown, place: number, full: number, patch: Patch): Look["rows"][number] {
  const { universes, pixel } = patch.params;
  const items = isList(value) ? value : [value];
  const room = patch.addresses.length - place;
  const levels = new Float64Array(Math.max(Math.min(items.length * MOST_CHANNELS_OF_A_COLOR, room), 0));
  let count = 0;
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    if (typeof item === "number" && !Number.isNaN(item)) levels[count++] = clamp(item / full);
    else if (typeof item === "boolean") levels[count++] = Number(item);
    // A missing reading must not black a lamp out.
    else if (item === null || item === undefined) levels[count++] = UNSET;
    else {
      const width = writeColor(item, levels, count);
      if (width === 0) {
        throw new Error(
          `${shown(item)} is not a level: use a number, true, false or a colour such as "#ff8800"`,
        );
      }
      if (universes > 1 && width !== pixel) {
        throw new Error(`${shown(item)} has ${width} channels, but \`pixel\` is ${pixel}`);
      }
      count += width;
    }
    if (count > room) throw overrunError(place, items.length > 1, patch);
  }
  return { place, levels: levels.subarray(0, count) };
}

function setFixture(look: Look, patched: PatchedFixture, value: unknown): void {
  try {
    look.fixtures.push([patched, patched.fixture.settingsOf(value)]);
  } catch (error) {
    throw new Error(`${patched.name || patched.fixture.type.name}: ${messageOf(error)}`);
  }
}

function setMaster(look: Look, name: "master" | "blackout", value: unknown): void {
  if (value === null || value === undefined) return;
  const level = fractionOf(value);
  if (level === undefined) {
    throw new Error(
      `${name} is ${shown(value)}, and not ${name === "master" ? "from 0 to 1" : "true or false"}`,
    );
  }
  if (name === "master") look.master = level;
  else look.blackout = level > 0;
}

function setMember(look: Look, name: string, value: unknown, patch: Patch): void {
  const { named, fixtures, params } = patch;
  const [channel, fixture, only] = [named.get(name), fixtures.get(name), fixtures.get("")];
  if (channel) look.rows.push(rowOf(value, channel.places[0] as number, channel.full, patch));
  else if (name === "master" || name === "blackout") setMaster(look, name, value);
  else if (/^\d+$/.test(name)) {
    // It would be the last channel of the fixture before this one.
    if (Number(name) === 0) throw new Error("there is no channel 0: channels are counted from 1");
    look.rows.push(rowOf(value, Number(name) - 1, params.full, patch));
  } else if (only) setFixture(look, only, { [name]: value });
  else if (fixture) setFixture(look, fixture, value);
  else {
    const known = [...fixtures.keys(), ...named.keys()];
    const hint = known.length > 0 ? suggest(name, known) : "Number it, or name it in channels.";
    throw new Error(`no ${fixtures.size > 0 ? "fixture" : "channel"} is named ${shown(name)}. ${hint}`);
  }
}

/** Reads a level, a list of them, or a record by channel or fixture. One bad part refuses the whole. */
export function lookOf(value: unknown, patch: Patch): Look {
  const look: Look = { rows: [], fixtures: [] };
  if (isRecord(value) && !isList(value)) {
    for (const [name, member] of Object.entries(value)) setMember(look, name, member, patch);
  } else if (patch.fixtures.size === 0 || isList(value)) {
    look.rows.push(rowOf(value, 0, patch.params.full, patch));
  } else {
    const attribute = typeof value === "string" ? "color" : "dimmer";
    for (const patched of patch.fixtures.values()) {
      if (patched.fixture.has(attribute)) setFixture(look, patched, value);
    }
  }
  return look;
}

export function setsLevels({ rows, fixtures }: Look): boolean {
  return (
    rows.some(({ levels }) => levels.some((level) => level !== UNSET)) ||
    fixtures.some(([, settings]) => Object.keys(settings).length > 0)
  );
}

export function failsafeOf(patch: Patch): Look | undefined {
  const { failsafe, failsafeAfter } = patch.params;
  if (failsafeAfter !== undefined && failsafe === undefined) {
    throw new ParamError(
      "failsafeAfter",
      "There is no failsafe look to show.",
      "For a blackout, add failsafe: 0.",
    );
  }
  try {
    return failsafe === undefined ? undefined : lookOf(failsafe, patch);
  } catch (error) {
    throw new ParamError("failsafe", `The failsafe look cannot be shown: ${messageOf(error)}`);
  }
}
