import type { Color } from "../../operators/media/color.ts";
import { amountOf, type Fixture } from "../dmx/fixture.ts";
import {
  type Choice,
  DEFAULT_ANGLES,
  EMITTER_COLORS,
  FILTER_ROLES,
  type FixtureChannel,
  type Span,
} from "../dmx/fixture-type.ts";
import { directionOf, type Position } from "../dmx/geometry.ts";
import { readLevel } from "../dmx/level.ts";
import type { PatchedFixture } from "../dmx/patch.ts";

const RIG_HEIGHT = 5;
const SPOT_BEAM = 14;
const WASH_BEAM = 45;
const TUNGSTEN: Color = [255, 226, 180];
const OUTLINE_POINTS = 32;

export type Area = readonly [width: number, depth: number];
type Spot = readonly [x: number, y: number];

/** What a fixture does, as read back from its DMX bytes. */
export interface Light {
  readonly name: string;
  readonly position: Position;
  /** At its own full brightness. */
  readonly color: readonly number[];
  readonly brightness: number;
  readonly pan?: number;
  readonly tilt?: number;
  /** The middle of the beam on the floor, and its edge. A beam that is level or rises is cut off at a distance. */
  readonly centre: Spot;
  readonly outline: readonly Spot[];
  readonly hitsFloor: boolean;
}

type LevelReader = (channel: FixtureChannel) => number;

function mean(numbers: readonly number[], ifNone: number): number {
  return numbers.length > 0 ? numbers.reduce((a, b) => a + b) / numbers.length : ifNone;
}

function shineOf(fixture: Fixture, levelOf: LevelReader): Pick<Light, "color" | "brightness"> {
  // Past its fader's range a channel strobes, or stands open.
  const amount = (channel: FixtureChannel): number => amountOf(channel, levelOf(channel)) ?? 1;
  const choices = fixture.type.channels.flatMap((channel): Choice[] => {
    const level = levelOf(channel);
    return channel.choices.filter(({ span }) => span[0] <= level && level <= span[1]);
  });
  const emitted = (index: number): number =>
    Object.entries(EMITTER_COLORS).reduce(
      (sum, [role, color]) => sum + (color[index] as number) * mean(fixture.withRole(role).map(amount), 0),
      0,
    );
  const wheel = choices.find((choice) => choice.color)?.color;
  const lamp = wheel ?? (fixture.has("color") ? [255, 255, 255] : TUNGSTEN);
  const color = FILTER_ROLES.map((role, index) => {
    const source = fixture.emitters.length > 0 && !wheel ? emitted(index) : (lamp[index] as number);
    return source * (1 - mean(fixture.withRole(role).map(amount), 0));
  });
  const most = Math.max(...color);
  const isShut = choices.some(({ shutter }) => shutter === "closed");
  return {
    color: color.map((level) => (most > 0 ? Math.round((255 * level) / most) : 0)),
    brightness: isShut ? 0 : mean(fixture.dimmers.map(amount), 1) * Math.min(most / 255, 1),
  };
}

function cross([a, b, c]: Position, [x, y, z]: Position): Position {
  return [b * z - c * y, c * x - a * z, a * y - b * x];
}

function unit([x, y, z]: Position): Position {
  const length = Math.hypot(x, y, z);
  return length > 0 ? [x / length, y / length, z / length] : [0, 0, -1];
}

function footprintOf(from: Position, direction: Position, beam: number, reach: number) {
  const land = ([x, y, z]: Position): Spot => {
    const distance = z < 0 && from[2] > 0 ? Math.min(from[2] / -z, reach) : reach;
    return [from[0] + x * distance, from[1] + y * distance];
  };
  const side = unit(cross(direction, Math.abs(direction[2]) > 0.9 ? [1, 0, 0] : [0, 0, 1]));
  const over = cross(direction, side);
  const spread = Math.tan((beam * Math.PI) / 360);
  const outline = Array.from({ length: OUTLINE_POINTS }, (_, index) => {
    const turn = (2 * Math.PI * index) / OUTLINE_POINTS;
    const along = (axis: 0 | 1 | 2): number =>
      direction[axis] + spread * (side[axis] * Math.cos(turn) + over[axis] * Math.sin(turn));
    return land(unit([along(0), along(1), along(2)]));
  });
  return {
    centre: land(direction),
    outline,
    hitsFloor: direction[2] < 0 && from[2] / -direction[2] <= reach,
  };
}

/** `bytes` start at the fixture's address. One with no position hangs in a row, `along` the floor's width. */
export function lightOf(
  { name, fixture, entry }: PatchedFixture,
  bytes: Uint8Array,
  area: Area,
  along: number,
): Light {
  const levelOf: LevelReader = ({ offsets }) => readLevel(bytes, offsets);
  const position = (entry.position ?? [along * area[0], area[1] / 2, RIG_HEIGHT]) as Position;
  const motor = (role: "pan" | "tilt"): { span: Span; angle: number; exists: boolean } => {
    const [channel] = fixture.withRole(role);
    const span = channel?.angles ?? DEFAULT_ANGLES[role];
    const amount = channel ? (amountOf(channel, levelOf(channel)) ?? 0.5) : 0.5;
    return { span, angle: span[0] + amount * (span[1] - span[0]), exists: channel !== undefined };
  };
  const [pan, tilt] = [motor("pan"), motor("tilt")];
  const moves = pan.exists || tilt.exists;
  const [x = 0, y = 0] = entry.target ?? [];
  const direction =
    entry.target && !moves
      ? unit([x - position[0], y - position[1], -position[2]])
      : directionOf({ ...entry, pan: pan.span, tilt: tilt.span }, { pan: pan.angle, tilt: tilt.angle });
  const beam = Math.min(entry.beam ?? (fixture.type.beam || (moves ? SPOT_BEAM : WASH_BEAM)), 170);
  return {
    name: name || fixture.type.name,
    position,
    ...shineOf(fixture, levelOf),
    ...(moves && { pan: pan.angle, tilt: tilt.angle }),
    ...footprintOf(position, direction, beam, 2 * Math.hypot(...area, position[2])),
  };
}
