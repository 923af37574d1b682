import { RING_BITS, RING_SIZE } from "../../cluster/ring.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Wires } from "../wires.ts";
import type { ChordNode } from "./node.ts";

/** Where a node's finger starts: finger 0 half a turn away, finger 1 a quarter, and so on. */
export function fingerStart(position: number, finger: number): number {
  return (position + 2 ** (RING_BITS - 1 - finger)) % RING_SIZE;
}

/** What all nodes of one ring share. */
export interface RingSettings {
  readonly wires: Wires;
  /** Lookups take no time, though their messages count. */
  readonly freeLookups: boolean;
  /** Whether nodes stabilise and records are renewed. A ring that never changes can do without. */
  readonly upkeep: boolean;
  /** A node that anyone can find, as peers find the address that they were told to join. */
  wellKnown(): ChordNode | undefined;
  readonly period: Micros;
  readonly hopTimeout: Micros;
  readonly lookupTimeout: Micros;
}

export function ringSettings(
  wires: Wires,
  freeLookups: boolean,
  upkeep: boolean,
  wellKnown: RingSettings["wellKnown"],
): RingSettings {
  const { longestDelay } = wires.topology;
  return {
    wires,
    freeLookups,
    upkeep,
    wellKnown,
    period: Math.max(2 * SECOND, 8 * longestDelay),
    hopTimeout: 50 * MILLISECOND + 3 * longestDelay,
    lookupTimeout: 200 * MILLISECOND + 24 * longestDelay,
  };
}
