import type { ParamMistake } from "../../../core/params.ts";

export const SOUND_METRES_A_SECOND = 343;
const MOST_MICROPHONES = 32;

/** In metres. `z` is the height above the sound's source. */
export type Place = readonly [x: number, y: number, z?: number];

export const MICROPHONES_PARAM = {
  type: "list",
  of: { type: "list", of: { type: "number", min: -1_000, max: 1_000 } },
  summary: "Each channel's place in metres: `[x, y]`, or `[x, y, z]` with its height above the sound.",
} as const;

export function microphoneMistakes(places: readonly (readonly number[])[], least: number): ParamMistake[] {
  const mistake = (message: string): ParamMistake[] => [
    { param: "microphones", message, hint: "Give one place for each channel, as in [[0, 0], [0.2, 0]]." },
  ];
  if (places.length < least || places.length > MOST_MICROPHONES) {
    return mistake(`There must be from ${least} to ${MOST_MICROPHONES} microphones, not ${places.length}.`);
  }
  const odd = places.findIndex(({ length }) => length !== 2 && length !== 3);
  if (odd >= 0) return mistake(`Microphone ${odd + 1} needs two or three numbers.`);
  const spots = new Set(places.map(([x, y, z = 0]) => `${x} ${y} ${z}`));
  return spots.size < places.length ? mistake("Two microphones are in the same place.") : [];
}
