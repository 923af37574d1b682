import { messageOf } from "../../core/errors.ts";
import type { ParamsOf } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { ParamError, readEntry } from "../nested-params.ts";
import { Fixture } from "./fixture.ts";
import { type FixtureType, GENERIC_TYPES, typeFromNames } from "./fixture-type.ts";
import { CHANNEL_COUNT } from "./packets.ts";
import {
  type ChannelParams,
  MOST_UNIVERSES,
  NAMED_CHANNEL,
  type PatchParams,
  RIGGED_FIXTURE,
} from "./params.ts";

/** Channels with one of these words in their name give no light, so the master leaves them alone. */
const NOT_LIGHT =
  /\b(pan|tilt|gobo|wheel|prism|zoom|focus|iris|frost|shutter|strobe|speed|mode|macro|control|reset)\b/;
const COLOR_NAME = /^(colou?r|red|green|blue|white|amber)$/;

/** A place counts a node's own channels from 0, at its `channel`. */
export interface NamedChannel {
  readonly name: string;
  /** The places of its bytes, high byte first. */
  readonly places: readonly number[];
  readonly full: number;
  readonly dims: boolean;
}

export type FixtureEntry = ParamsOf<typeof RIGGED_FIXTURE>;

/** An address counts channels from 0, through all of a node's universes in turn. */
export interface PatchedFixture {
  /** Empty for the one fixture of a node that has `fixture`. */
  readonly name: string;
  readonly fixture: Fixture;
  readonly address: number;
  readonly entry: FixtureEntry;
}

/** Which channels a node's values stand for. */
export interface Patch {
  readonly params: PatchParams;
  readonly universes: readonly number[];
  /** The address of each place. */
  readonly addresses: readonly number[];
  readonly named: ReadonlyMap<string, NamedChannel>;
  readonly fixtures: ReadonlyMap<string, PatchedFixture>;
}

/** Gives the type in a file, or nothing where files are not being read. */
export type TypeFinder = (path: string, mode: string | undefined) => FixtureType | undefined;

export function namedChannelsOf({ channel, channels = {}, full }: ChannelParams): Map<string, NamedChannel> {
  if (full <= 0) throw new ParamError("full", '"full" must be above zero.');
  const named = new Map<string, NamedChannel>();
  for (const [name, written] of Object.entries(channels)) {
    const entry = readEntry("channels", name, isRecord(written) ? written : { at: written }, NAMED_CHANNEL);
    const { at, fine = at + 1 } = entry;
    const places = [at - 1, fine - 1, fine].slice(0, Number(entry.bits) / 8);
    if (places.some((place) => channel + place > CHANNEL_COUNT)) {
      throw new ParamError("channels", `"${name}" falls beyond channel ${CHANNEL_COUNT}.`);
    }
    if (new Set(places).size < places.length || (entry.fine !== undefined && places.length === 1)) {
      throw new ParamError("channels", `The "fine" of "${name}" needs "bits: 16", and a channel of its own.`);
    }
    const words = name.replace(/(?<=[a-z])(?=[A-Z\d])|_/g, " ").toLowerCase();
    // A dimmer and its colour would otherwise both be scaled, and half would give a quarter.
    const isBehindDimmer = Object.hasOwn(channels, "dimmer") && COLOR_NAME.test(words);
    const dims = entry.dims ?? !(NOT_LIGHT.test(words) || isBehindDimmer);
    named.set(name, { name, places, full: entry.full ?? full, dims });
  }
  for (const { name, places } of named.values()) {
    const other = [...named.values()].find((known) => places.indexOf(known.places[0] as number) > 0);
    if (other) throw new ParamError("channels", `"${other.name}" is on the low byte of "${name}".`);
  }
  return named;
}

/** With several universes, each holds whole pixels alone. */
function addressesOf({ channel, universes, pixel }: PatchParams): number[] {
  return Array.from({ length: universes }, (_, index) => {
    const first = index === 0 ? channel - 1 : 0;
    const room = CHANNEL_COUNT - first;
    const length = universes === 1 ? room : room - (room % pixel);
    return Array.from({ length }, (_address, offset) => index * CHANNEL_COUNT + first + offset);
  }).flat();
}

function typeOf(
  name: string,
  entry: FixtureEntry,
  params: PatchParams,
  find: TypeFinder,
): FixtureType | undefined {
  const { type, mode } = entry;
  const path = name === "" ? params.fixture : ownMember(params.types, String(type));
  if (typeof path === "string") return find(path, mode);
  const names = typeof type === "string" ? ownMember(GENERIC_TYPES, type) : type;
  if (
    !Array.isArray(names) ||
    names.length === 0 ||
    names.some((item) => item !== null && typeof item !== "string")
  ) {
    const hint = String(type).endsWith(".json")
      ? `Name the file in "types", as in types: { spot: ${type} }, and give that name here.`
      : suggest(String(type), Object.keys({ ...params.types, ...GENERIC_TYPES }));
    throw new ParamError(
      "fixtures",
      `The type of "${name}" is not a known one, or a list of channels' names.`,
      hint,
    );
  }
  if (mode !== undefined)
    throw new ParamError("fixtures", `"${name}" has a mode, but only a file has modes.`);
  try {
    return typeFromNames(typeof type === "string" ? type : name, names);
  } catch (error) {
    throw new ParamError("fixtures", `The type of "${name}" cannot be used: ${messageOf(error)}.`);
  }
}

function fixtureEntriesOf({ fixture, fixtures, mode, channels }: PatchParams): [string, FixtureEntry][] {
  if (fixture !== undefined) {
    if (fixtures) throw new ParamError("fixture", 'A node has "fixture" or "fixtures", and not both.');
    return [["", readEntry("fixture", "fixture", { type: "file", at: 1, mode }, RIGGED_FIXTURE)]];
  }
  if (mode !== undefined) throw new ParamError("mode", 'There is no "fixture" for this mode.');
  return Object.entries(fixtures ?? {}).map(([name, written]) => {
    if (/^(\d*|master|blackout)$/.test(name) || ownMember(channels, name) !== undefined) {
      throw new ParamError("fixtures", `In a look, "${name}" means something else.`, "Rename the fixture.");
    }
    const entry = readEntry("fixtures", name, written, RIGGED_FIXTURE);
    if ((entry.position?.length ?? 3) !== 3 || (entry.target?.length ?? 2) !== 2) {
      throw new ParamError("fixtures", `In "${name}", write position: [x, y, height] and target: [x, y].`);
    }
    return [name, entry];
  });
}

/** Throws a `ParamError` for the first mistake. Fixtures whose type `find` does not give are left out. */
export function patchOf(params: PatchParams, find: TypeFinder = () => undefined): Patch {
  const named = namedChannelsOf(params);
  const universes = Array.from({ length: params.universes }, (_, index) => params.universe + index);
  const fixtures = new Map<string, PatchedFixture>();
  const owners = new Map<number, string>();
  for (const [name, entry] of fixtureEntriesOf(params)) {
    const { universe = params.universe } = entry;
    const param = name === "" ? "channel" : "fixtures";
    if (!universes.includes(universe) && universes.push(universe) > MOST_UNIVERSES) {
      throw new ParamError(param, `A node can have at most ${MOST_UNIVERSES} universes.`);
    }
    const type = typeOf(name, entry, params, find);
    if (!type) continue;
    const first = params.channel + entry.at - 1;
    const takes = `"${name || type.name}" takes channels ${first} to ${first + type.size - 1}`;
    if (first + type.size - 1 > CHANNEL_COUNT)
      throw new ParamError(param, `${takes}, beyond ${CHANNEL_COUNT}.`);
    const address = universes.indexOf(universe) * CHANNEL_COUNT + first - 1;
    for (let offset = 0; offset < type.size; offset++) {
      const owner = owners.get(address + offset);
      if (owner) throw new ParamError(param, `${takes}, but "${owner}" has channel ${first + offset}.`);
      owners.set(address + offset, name);
    }
    fixtures.set(name, { name, fixture: new Fixture(type), address, entry });
  }
  return { params, universes, addresses: addressesOf(params), named, fixtures };
}

/** The patch with its fixture files read. */
export async function loadPatch(params: PatchParams): Promise<Patch> {
  const wanted = new Map<string, [path: string, mode: string | undefined]>();
  const withoutFiles = patchOf(params, (...file) => void wanted.set(JSON.stringify(file), file));
  if (wanted.size === 0) return withoutFiles;
  const { readFixtureFile } = await import("./fixture-file.ts");
  const types = new Map<string, FixtureType>();
  for (const [key, file] of wanted) types.set(key, await readFixtureFile(...file));
  return patchOf(params, (...file) => types.get(JSON.stringify(file)));
}
