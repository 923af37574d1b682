/** The part of a machine's main thread that other workflows leave to this one. */
export interface Room {
  /** Of the thread's time. */
  readonly share: number;
  /** The longest that this workflow may keep the thread for one object, or the others would be late. */
  readonly turnMs: number;
  /** The longest that they keep it. */
  readonly waitMs: number;
}

export const ALL_ROOM: Room = { share: 1, turnMs: Infinity, waitMs: 0 };

/** A plan leaves the rest of each thread, core and link free, for noise and for catching up. */
export const MOST_UTILIZATION = 0.85;

export interface Machine {
  readonly name: string;
  /** One is the main thread's, and workers share the rest. */
  readonly cores: number;
  readonly room: Room;
}

export interface Link {
  /** One way. */
  readonly ms: number;
  readonly msPerByte: number;
}

/** Wired gigabit Ethernet, which is assumed where nothing is known. */
export const USUAL_LINK: Link = { ms: 0.5, msPerByte: 8e-6 };

/** The machines that a workflow may use. */
export interface Site {
  readonly machines: readonly Machine[];
  /** By sender and receiver. */
  readonly links: readonly (readonly Link[])[];
}

export function linkOf({ links }: Site, from: number, to: number): Link {
  return (links[from] as readonly Link[])[to] as Link;
}

export const ONE_MACHINE: Site = {
  machines: [{ name: "", cores: 1, room: ALL_ROOM }],
  links: [[USUAL_LINK]],
};

/** A place where a node's calls could run. */
export interface Seat {
  /** An index into the site's machines. */
  readonly machine: number;
  /**
   * - `main`: it takes turns with the machine's other nodes.
   * - `worker`: it has a thread of its own, and takes turns with other workers if cores are short.
   * - `apart`: it holds up no other node, as where it waits for a promise.
   */
  readonly thread: "main" | "worker" | "apart";
  /** How many calls it has under way at once, if it works apart. */
  readonly width: number;
  /** A call takes this many times as long here as its demand says. */
  readonly slowness: number;
  /** Of a parallel node, which works apart: the machine of each copy, and how slow that is. The first is this seat's. */
  readonly copies?: readonly Pick<Seat, "machine" | "slowness">[];
  /** The share of the objective that a plan must gain for the node to come here. 0 where it is already. */
  readonly moveCost: number;
}

export const MAIN_SEAT: Seat = { machine: 0, thread: "main", width: 1, slowness: 1, moveCost: 0 };

/** What a workflow on a shared machine is told of each of the others there. */
export interface Tenant {
  /** The share of the main thread that it takes. */
  readonly load: number;
  /** How long it keeps that thread for one object. */
  readonly turnMs: number;
  /** Its goal's limit on delay. */
  readonly limitMs: number;
}

/**
 * Each workflow may have an equal part of a thread, and whatever the others do not use of theirs. The same goes
 * for the time that each other workflow's goal allows. One that has more than its part gives way as others grow.
 */
export function roomBeside(others: readonly Tenant[]): Room {
  const equalPart = 1 / (others.length + 1);
  const load = others.reduce((sum, other) => sum + other.load, 0);
  const waitMs = others.reduce((sum, other) => sum + other.turnMs, 0);
  const limitMs = Math.min(...others.map((other) => other.limitMs));
  return {
    share: Math.max(equalPart, 1 - load / MOST_UTILIZATION),
    turnMs: Math.max(equalPart * limitMs, limitMs - waitMs / MOST_UTILIZATION),
    waitMs,
  };
}
