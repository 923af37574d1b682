import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Color } from "../../operators/media/color.ts";
import {
  EMITTER_COLORS,
  FILTER_ROLES,
  type FixtureChannel,
  type FixtureType,
  middleOf,
  plainName,
} from "./fixture-type.ts";
import { clamp, colorLevelsOf, fractionOf, isList, shown } from "./level.ts";

/** Where a fixture with no dimmer channel keeps its dimmer. No channel has this name. */
const VIRTUAL_DIMMER = "";

/** What looks have set on one fixture: fractions of each channel's scale, by the channel's name. */
export type Settings = Record<string, number>;

function levelAt({ span: [from, to], off }: FixtureChannel, amount: number): number {
  return amount === 0 && off !== undefined ? off : from + amount * (to - from);
}

/** How far a level is along a channel's role, or nothing where the level is doing something else. */
export function amountOf({ span: [from, to], off }: FixtureChannel, level: number): number | undefined {
  const amount = (level - from) / (to - from);
  if (amount > -1e-9 && amount < 1 + 1e-9) return clamp(amount);
  return off !== undefined && level < Math.min(from, to) ? 0 : undefined;
}

/** A wheel cannot dim, so colours are compared at full brightness. */
function hueDistance(a: readonly number[], b: Color): number {
  const [aMost, bMost] = [Math.max(...a.slice(0, 3)), Math.max(...b, 1)];
  return Math.hypot(...b.map((level, index) => level / bMost - (a[index] as number) / aMost));
}

/** Turns what a look says of a fixture into its channels' levels. */
export class Fixture {
  readonly type: FixtureType;
  readonly dimmers: readonly FixtureChannel[];
  readonly emitters: readonly FixtureChannel[];
  /** The channels that the master and the blackout take down. */
  readonly dimmed: ReadonlySet<FixtureChannel>;
  private readonly wheel: FixtureChannel | undefined;
  private readonly byRole = new Map<string, FixtureChannel[]>();
  private readonly byName = new Map<string, FixtureChannel>();

  constructor(type: FixtureType) {
    this.type = type;
    for (const channel of type.channels) {
      this.byName.set(plainName(channel.name), channel);
      if (channel.role) this.byRole.set(channel.role, [...this.withRole(channel.role), channel]);
    }
    const overall = this.withRole("dimmer").filter(({ isCell }) => !isCell);
    this.dimmers = overall.length > 0 ? overall : this.withRole("dimmer");
    this.emitters = type.channels.filter(({ role = "" }) => Object.hasOwn(EMITTER_COLORS, role));
    this.dimmed = new Set(this.dimmers.length > 0 ? this.dimmers : this.emitters);
    const colorsIn = ({ choices }: FixtureChannel): number => choices.filter(({ color }) => color).length;
    [this.wheel] = type.channels.filter(colorsIn).sort((a, b) => colorsIn(b) - colorsIn(a));
  }

  withRole(role: string): readonly FixtureChannel[] {
    return this.byRole.get(role) ?? [];
  }

  /** Reads a record of attributes. A bare number is the dimmer, and a bare colour the colour. */
  settingsOf(look: unknown): Settings {
    const settings: Settings = Object.create(null);
    const isColor = typeof look === "string" || isList(look);
    const attributes = isRecord(look) && !isColor ? look : { [isColor ? "color" : "dimmer"]: look };
    for (const [name, value] of Object.entries(attributes)) {
      if (value !== null && value !== undefined) this.set(settings, name, value);
    }
    return settings;
  }

  /** The channels whose levels depend on these settings. */
  channelsSetBy(settings: Settings): FixtureChannel[] {
    const dims = Object.hasOwn(settings, VIRTUAL_DIMMER);
    return this.type.channels.filter(
      (channel) => Object.hasOwn(settings, channel.name) || (dims && this.dimmed.has(channel)),
    );
  }

  /** The level of each of the type's channels, under a master of `gain`. */
  levels(settings: Settings, gain: number): number[] {
    const setting = (name: string): number | undefined => ownMember(settings, name) as number | undefined;
    const virtual = setting(VIRTUAL_DIMMER);
    const scale = gain * (virtual ?? 1);
    const showsWhite =
      virtual !== undefined && this.emitters.every(({ name }) => setting(name) === undefined);
    return this.type.channels.map((channel) => {
      const isDimmed = this.dimmed.has(channel);
      const startsFull = isDimmed ? showsWhite && this.makesWhite(channel) : channel.role === "dimmer";
      const level = setting(channel.name) ?? (startsFull ? levelAt(channel, 1) : channel.initial);
      if (scale === 1) return level;
      if (isDimmed) {
        const amount = amountOf(channel, level);
        return amount === undefined && scale > 0 ? level : levelAt(channel, (amount ?? 0) * scale);
      }
      const shuts = scale === 0 && this.dimmed.size === 0;
      const closed = shuts ? channel.choices.find(({ shutter }) => shutter === "closed") : undefined;
      return closed ? middleOf(closed.span) : level;
    });
  }

  /** Whether a look can set its `dimmer` or its `color`. */
  has(attribute: "dimmer" | "color"): boolean {
    if (attribute === "color") return this.mixes() || this.wheel !== undefined;
    return this.dimmed.size > 0 || this.type.channels.some(({ choices }) => choices.some((c) => c.shutter));
  }

  private mixes(): boolean {
    return this.byRole.has("red") || this.byRole.has("cyan");
  }

  private makesWhite({ role = "" }: FixtureChannel): boolean {
    return !this.byRole.has("red") || ["red", "green", "blue"].includes(role);
  }

  private set(settings: Settings, name: string, value: unknown): void {
    const key = this.byRole.has(name) || name === "color" || name === "dimmer" ? name : plainName(name);
    const named = this.byName.get(key);
    const channels = key === "dimmer" ? this.dimmers : this.withRole(key);
    if (key === "color" && this.has("color")) this.setColor(settings, value);
    else if (channels.length > 0 || named) {
      for (const channel of channels.length > 0 ? channels : [named as FixtureChannel]) {
        settings[channel.name] = this.levelFor(channel, value);
      }
    } else if (key === "dimmer" && this.has("dimmer")) {
      const level = fractionOf(value);
      if (level === undefined) throw new Error(`${shown(value)} is not a level: use a number from 0 to 1`);
      settings[VIRTUAL_DIMMER] = level;
    } else {
      const own = this.type.channels.map((channel) => channel.role ?? channel.name);
      const known = new Set([...(["dimmer", "color"] as const).filter((common) => this.has(common)), ...own]);
      throw new Error(`it has no ${shown(name)}. ${suggest(name, [...known])}`);
    }
  }

  private levelFor(channel: FixtureChannel, value: unknown): number {
    const { name, role, angles, choices, offsets } = channel;
    const raw = fractionOf(ownMember(value, "dmx"), 256 ** offsets.length - 1);
    if (raw !== undefined) return raw;
    if (typeof value === "string" && choices.length > 1) {
      const wanted = plainName(value);
      const choice = choices.find(({ names }) => names.some((known) => plainName(known) === wanted));
      if (choice) return middleOf(choice.span);
      const known = new Set(choices.map(({ names }) => names[0] as string));
      throw new Error(`its ${name} has no ${shown(value)}. ${suggest(value, [...known])}`);
    }
    if (role === "pan" || role === "tilt") {
      if (!angles) throw new Error(`its file gives no degrees for ${name}: set it as { dmx: LEVEL }`);
      if (typeof value !== "number" || Number.isNaN(value))
        throw new Error(`${shown(value)} is not an angle`);
      return levelAt(channel, clamp((value - angles[0]) / (angles[1] - angles[0])));
    }
    const amount = fractionOf(value);
    if (amount !== undefined) return levelAt(channel, amount);
    throw new Error(`${shown(value)} is not a level for its ${name}: use a number from 0 to 1`);
  }

  private setColor(settings: Settings, value: unknown): void {
    const { wheel } = this;
    if (isList(value)) {
      this.setCells(settings, value);
      return;
    }
    const color = colorLevelsOf(value);
    if (!color) {
      const isSlot = typeof value !== "number" && !String(value).startsWith("#");
      if (!wheel || !isSlot) throw new Error(`${shown(value)} is not a colour such as "#ff8800"`);
      settings[wheel.name] = this.levelFor(wheel, value);
    } else if (this.mixes()) this.mix(settings, color, (role) => this.withRole(role));
    else if (wheel && color.slice(0, 3).some(Boolean)) {
      const slots = wheel.choices.filter((choice) => choice.color);
      const distances = slots.map((slot) => hueDistance(color, slot.color as Color));
      const nearest = slots[distances.indexOf(Math.min(...distances))];
      if (nearest) settings[wheel.name] = middleOf(nearest.span);
    }
  }

  private setCells(settings: Settings, colors: ArrayLike<unknown>): void {
    const count = this.withRole("red").length;
    if (colors.length > count)
      throw new Error(`${colors.length} colours are too many for its ${count} cells`);
    Array.from(colors).forEach((value, cell) => {
      if (value === null || value === undefined) return;
      const color = colorLevelsOf(value);
      if (!color) throw new Error(`${shown(value)} is not a colour such as "#ff8800"`);
      this.mix(settings, color, (role) => this.withRole(role).slice(cell, cell + 1));
    });
  }

  private mix(
    settings: Settings,
    color: number[],
    channelsFor: (role: string) => readonly FixtureChannel[],
  ): void {
    const put = (role: string, amount = 0): void => {
      for (const channel of channelsFor(role)) settings[channel.name] = levelAt(channel, amount);
    };
    if (this.byRole.has("red")) {
      for (const [index, role] of ["red", "green", "blue"].entries()) put(role, color[index]);
      if (color.length > 3) put("white", color[3]);
    } else for (const [index, role] of FILTER_ROLES.entries()) put(role, 1 - (color[index] as number));
  }
}
