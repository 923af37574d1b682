import { readFile, stat } from "node:fs/promises";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { type Color, parseColor } from "../../operators/media/color.ts";
import { decodeText } from "../text.ts";
import {
  channelNamesOf,
  chooseMode,
  type DefinedChannel,
  definedChannels,
  withPixel,
} from "./fixture-modes.ts";
import { FIXTURE_FILE, type FileCapability, type FixtureFile } from "./fixture-schema.ts";
import {
  type Choice,
  type FixtureChannel,
  type FixtureType,
  middleOf,
  plainName,
  type Span,
} from "./fixture-type.ts";

const MOST_BYTES = 4 * 2 ** 20;
const WHITE: Color = [255, 255, 255];
const ROLE_BY_TYPE: ReadonlyMap<string, string> = new Map([
  ["Pan", "pan"],
  ["Tilt", "tilt"],
  ["Intensity", "dimmer"],
]);
const NAMED_BRIGHTNESS: ReadonlyMap<string, number> = new Map([
  ["off", 0],
  ["dark", 1],
  ["bright", 100],
]);

type Ranged = FileCapability & { readonly span: Span };

/** A channel's default and capabilities, with levels as fractions. */
function readLevels(name: string, channel: DefinedChannel): { initial: number; parts: Ranged[] } {
  const { dmxValueResolution, fineChannelAliases = [], defaultValue = 0, capability, capabilities } = channel;
  const bits = dmxValueResolution
    ? Number.parseInt(dmxValueResolution, 10)
    : 8 + 8 * fineChannelAliases.length;
  const top = 2 ** bits - 1;
  const initial =
    typeof defaultValue === "string" ? Number.parseFloat(defaultValue) / 100 : defaultValue / top;
  if (initial > 1) throw new Error(`the default of its channel "${name}" is beyond full`);
  if (capability) return { initial, parts: [{ ...capability, span: [0, 1] }] };
  if (!capabilities?.length) throw new Error(`its channel "${name}" has no capability`);
  const parts = capabilities.map((part): Ranged => {
    const [from, to] = part.dmxRange ?? [1, 0];
    if (from <= to && to <= top) return { ...part, span: [from / top, to / top] };
    throw new Error(
      `each capability of its channel "${name}" needs a dmxRange that rises within 0 to ${top}`,
    );
  });
  return { initial, parts };
}

function roleOf({ type, color, brightness }: FileCapability): string | undefined {
  // One fixed brightness is a step, such as "off", and no part of a fader.
  if (brightness !== undefined) return undefined;
  return type === "ColorIntensity" && color ? plainName(color) : ROLE_BY_TYPE.get(type);
}

function anglesOf({ angleStart = "", angleEnd = "" }: FileCapability): Span | undefined {
  const [from, to] = [Number.parseFloat(angleStart), Number.parseFloat(angleEnd)];
  const inDegrees = angleStart.endsWith("deg") && angleEnd.endsWith("deg");
  return inDegrees && Number.isFinite(to - from) && from !== to ? [from, to] : undefined;
}

function fadesDownwards({ brightnessStart = "", brightnessEnd = "" }: FileCapability): boolean {
  const percent = (text: string): number => NAMED_BRIGHTNESS.get(text) ?? Number.parseFloat(text);
  return percent(brightnessStart) > percent(brightnessEnd);
}

function choiceOf(part: Ranged, channelName: string, { wheels }: FixtureFile): Choice {
  const { span, type, wheel = channelName, slotNumber = 0, shutterEffect } = part;
  const slots = (ownMember(wheels, String(wheel)) as NonNullable<typeof wheels>[string] | undefined)?.slots;
  // A number such as 1.5 stands between two slots, and finds none.
  const slot = type === "WheelSlot" ? slots?.[slotNumber - 1] : undefined;
  const picture = typeof slot?.resource === "string" ? slot.resource.split("/").at(-1) : undefined;
  const names = slot
    ? [slot.name ?? picture ?? slot.type, `slot ${slotNumber}`]
    : [part.effectName ?? part.effectPreset ?? shutterEffect ?? part.comment ?? type];
  const colors = slot?.colors ?? (type === "ColorPreset" ? part.colors : undefined);
  const isClear = slot?.type === "Open" && slots?.some((other) => other.type === "Color");
  return {
    span,
    names: part.comment && !names.includes(part.comment) ? [...names, part.comment] : names,
    color: isClear ? WHITE : colors?.length === 1 ? parseColor(colors[0] as string) : undefined,
    shutter: shutterEffect === "Open" ? "open" : shutterEffect === "Closed" ? "closed" : undefined,
  };
}

function channelOf(
  name: string,
  offsets: number[],
  channel: DefinedChannel,
  file: FixtureFile,
): FixtureChannel {
  const { initial, parts } = readLevels(name, channel);
  const choices = parts.map((part) => choiceOf(part, name, file));
  const width = ({ span }: Ranged): number => span[1] - span[0];
  const [main] = parts.filter(roleOf).sort((a, b) => width(b) - width(a));
  const common = { name, offsets, choices, isCell: channel.pixelKey !== undefined };
  if (!main) {
    // A shutter that stayed closed would leave a look dark for no reason that the look shows.
    const isClosed = choices.some(
      ({ span, shutter }) => shutter === "closed" && span[0] <= initial && initial <= span[1],
    );
    const open = isClosed ? choices.find(({ shutter }) => shutter === "open") : undefined;
    return { ...common, span: [0, 1], initial: open ? middleOf(open.span) : initial };
  }
  const [first] = parts as [Ranged];
  const startsOff =
    first.shutterEffect === "Closed" || first.type === "NoFunction" || first.brightness === "off";
  return {
    ...common,
    role: roleOf(main),
    span: fadesDownwards(main) ? [main.span[1], main.span[0]] : main.span,
    off: startsOff ? first.span[0] : undefined,
    angles: anglesOf(main),
    initial,
  };
}

/** The channel that each switching alias stands for while the channel that switches it is at its default. */
function switchedChannels(
  names: readonly string[],
  defined: Map<string, DefinedChannel>,
): Map<string, string> {
  const switched = new Map<string, string>();
  for (const name of names) {
    const channel = defined.get(name);
    if (!channel?.capabilities?.some((part) => part.switchChannels)) continue;
    const { initial, parts } = readLevels(name, channel);
    const active = parts.find(({ span }) => initial <= span[1]) ?? parts[0];
    for (const [alias, target] of Object.entries(active?.switchChannels ?? {})) {
      switched.set(withPixel(alias, channel.pixelKey), withPixel(target ?? "", channel.pixelKey));
    }
  }
  return switched;
}

function typeOf(file: FixtureFile, wantedMode: string | undefined): FixtureType {
  const mode = chooseMode(file, wantedMode);
  const defined = definedChannels(file);
  const written = channelNamesOf(mode, file.matrix);
  const switched = switchedChannels(
    written.filter((name) => name !== null),
    defined,
  );
  const names = written.map((name) => (name === null ? "" : (switched.get(name) ?? name)));
  const channels = names.flatMap((name, offset) => {
    const channel = defined.get(name);
    if (!channel || name === "") return [];
    const fines = (channel.fineChannelAliases ?? []).map((alias) =>
      names.indexOf(withPixel(alias, channel.pixelKey)),
    );
    const offsets = [offset, ...fines.slice(0, [...fines, -1].indexOf(-1))];
    return [{ ...channelOf(name, offsets, channel, file), name: written[offset] as string }];
  });
  const used = new Set(channels.flatMap(({ offsets }) => offsets));
  const unknown = written.find((name, offset) => name !== null && !used.has(offset) && !switched.has(name));
  if (unknown !== undefined) {
    throw new Error(`its mode "${mode.name}" has the channel "${unknown}", which it does not define`);
  }
  const beam = (mode.physical?.lens ?? file.physical?.lens)?.degreesMinMax?.[0];
  return { name: file.name, size: names.length, channels, beam };
}

function parseJson(text: string): unknown {
  if (/^\s*<|^PK/.test(text)) {
    throw new Error("it is not JSON. Download the fixture in the Open Fixture Library's own JSON format");
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it is not JSON: ${messageOf(error)}`);
  }
}

/** Reads a file of the Open Fixture Library, in one of its modes. Throws the cause if it cannot be used. */
export function parseFixture(text: string, mode: string | undefined): FixtureType {
  const json = parseJson(text);
  const redirect = ownMember(json, "redirectTo");
  if (typeof redirect === "string")
    throw new Error(`it only points to "${redirect}". Use that fixture's file`);
  const { data, error } = FIXTURE_FILE.safeParse(json);
  if (data) return typeOf(data, mode);
  const [{ path, message }] = error.issues as [(typeof error.issues)[number]];
  const place = path.length > 0 ? `at ${path.join(".")}: ` : "";
  throw new Error(`it is not in the Open Fixture Library's format (${place}${message})`);
}

export async function readFixtureFile(path: string, mode: string | undefined): Promise<FixtureType> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MOST_BYTES) throw new Error(`it is over ${MOST_BYTES / 2 ** 20} MB`);
    return parseFixture(decodeText(await readFile(path)), mode);
  } catch (error) {
    const cause =
      (error as NodeJS.ErrnoException).code === "ENOENT" ? "there is no such file" : messageOf(error);
    throw new MistakeError({
      message: `The fixture ${path} cannot be used: ${cause.replace(/[^.?…]$/, "$&.")}`,
    });
  }
}
