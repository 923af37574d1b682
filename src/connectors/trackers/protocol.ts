// What TUIO and PosiStageNet have in common: each sends a list of numbered positions, again and again, over UDP.
import type { Micros } from "../../core/time.ts";
import type { Point } from "../../operators/media/positions/points.ts";

export const MOST_TRACKS = 1_024;
export const MOST_SENDERS = 64;

export type Track = Point & { readonly id: number } & Record<string, unknown>;

/** A packet that cannot be used. Its message finishes "The packet was dropped: …". */
export class BadPacket extends Error {}

/** Keeps what the senders on one port have said. */
export interface Reader {
  /** Gives true when a frame is complete. Throws a `BadPacket`. */
  hear(packet: Buffer, address: string, now: Micros): boolean;
  /** Forgets senders that have been silent for `timeout`. Gives true if a track went. */
  expire(now: Micros, timeout: Micros): boolean;
  /** Each sender's tracks, under a name that no other sender has. */
  tracks(): Iterable<readonly [sender: string, track: Track]>;
}

export interface Writer {
  readonly highestId: number;
  /** How soon the tracks are sent again if no new ones come. */
  readonly repeatMs: number;
  packets(tracks: readonly Track[], elapsed: Micros, isRepeat: boolean): Buffer[];
}

export function numberOr(value: unknown, otherwise: number): number {
  return Number.isFinite(value) ? (value as number) : otherwise;
}

/** At least one batch, since an empty list must be sent too. */
export function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  const length = Math.max(1, Math.ceil(items.length / size));
  return Array.from({ length }, (_, index) => items.slice(index * size, (index + 1) * size));
}

export function checkRoom(count: number, most: number, what: string): void {
  if (count > most) throw new BadPacket(`there would be more than ${most} ${what}`);
}
