import { mixHash } from "../core/hash.ts";
import { MILLISECOND, type Micros } from "../core/time.ts";

/** Where peers stand. They are numbered from 0 in the order that they start. */
export interface Topology {
  /** One way. */
  delay(from: number, to: number): Micros;
  readonly longestDelay: Micros;
  /** Of each peer's uplink, in bytes a second. */
  readonly bandwidth: number;
}

const MEGABIT = 125_000;

/** One gigabit switch, with each pair of peers 0.2 to 0.5 ms apart. */
export function lan(): Topology {
  return {
    delay: (from, to) => 200 + (mixHash(Math.min(from, to), Math.max(from, to)) % 301),
    longestDelay: 500,
    bandwidth: 1_000 * MEGABIT,
  };
}

const WITHIN_STUB = 20 * MILLISECOND;
const STUB_TO_TRANSIT = 100 * MILLISECOND;
const BETWEEN_TRANSIT_NODES = 500 * MILLISECOND;
const BETWEEN_DOMAINS = 1_500 * MILLISECOND;

/** The DANS paper's delays, over four transit domains of four transit nodes with four stubs each. */
export function transitStub(): Topology {
  const throughTransit = 2 * (WITHIN_STUB + STUB_TO_TRANSIT);
  return {
    delay(from, to) {
      // Peers are dealt out in turn: two bits each name the domain, the transit node and the stub.
      const differences = from ^ to;
      if (differences & 0b000011) return throughTransit + BETWEEN_DOMAINS;
      if (differences & 0b001100) return throughTransit + BETWEEN_TRANSIT_NODES;
      return differences & 0b110000 ? throughTransit : WITHIN_STUB;
    },
    longestDelay: throughTransit + BETWEEN_DOMAINS,
    bandwidth: 100 * MEGABIT,
  };
}

/** Deals peers out in turn over sites, given a square table of the round trips between those. */
export function pingMatrix(roundTripsMs: readonly (readonly number[])[]): Topology {
  const delays = roundTripsMs.map((row) => row.map((trip) => Math.ceil((trip * MILLISECOND) / 2)));
  return {
    delay: (from, to) => delays[from % delays.length]?.[to % delays.length] ?? 0,
    longestDelay: delays.reduce((longest, row) => Math.max(longest, ...row), 0),
    bandwidth: 100 * MEGABIT,
  };
}
