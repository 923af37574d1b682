import type { Cancel, Clock } from "../core/clock.ts";
import type { Random } from "../core/random.ts";
import { setNewest } from "../core/recent.ts";

export type PeerId = string;

const MOST_NAMES = 4_096;
/** An id is never used twice, so one table serves every mesh in the process. */
const names = new Map<PeerId, string>();

export function learnName(peer: PeerId, name: string): void {
  setNewest(names, peer, name, MOST_NAMES);
}

/** What users see of a peer: its name, or else the end of its id, since all ids begin alike. */
export function shortId(peer: PeerId): string {
  return names.get(peer) ?? peer.slice(-6);
}

/** Control messages never queue behind data. */
export type Lane = "control" | "data";

/**
 * Plain data: objects, arrays, strings, numbers, booleans, null, undefined and typed arrays.
 * The sender may not change it after sending.
 */
export interface Message {
  /** Picks the handler. Each layer has a prefix of its own, as in `directory.ask`. */
  readonly type: string;
}

/**
 * Membership, links and a distributed hash table, over libp2p or the simulator. It has no promises, so that
 * a simulation is one synchronous loop. No callback runs before the call that caused it has returned.
 */
export interface Substrate {
  /** New at each start of a peer. */
  readonly id: PeerId;
  /** This peer's own clock, which may be seconds away from the others'. */
  readonly clock: Clock;
  readonly random: Random;

  /**
   * Sends to any peer, this one included, and opens a link if need be. A message may be lost, but those that
   * arrive from one lane come once each and in order. One whose type has no handler is dropped.
   */
  send<Sent extends Message>(peer: PeerId, message: Sent, lane: Lane): void;
  /** The bytes given to `send` for this peer's data lane that have not left yet. */
  backlog(peer: PeerId): number;
  /** A type has one handler at a time. */
  handle<Received extends Message>(
    type: Received["type"],
    handler: (message: Received, from: PeerId) => void,
  ): Cancel;
  /**
   * Tells of a link that has closed or could not be opened, as when a process dies. A peer that is frozen or
   * cut off may give no such notice.
   */
  onLinkClosed(listener: (peer: PeerId) => void): Cancel;
  /** Whether a peer whose link has closed is known to have ended, and is not just cut off. Absent if all such are. */
  isDead?(peer: PeerId): boolean;
  /** Some other peers, known without a lookup. In a small mesh that is soon all of them. */
  neighbours(): readonly PeerId[];

  /** The peer itself if it can be called, or else one that can call it. Absent where all can call each other. */
  wayTo?(peer: PeerId): PeerId | undefined;
  /** Lists this peer under a key, and keeps it listed until it withdraws or dies. */
  provide(key: string): void;
  /** The listing may linger, as a dead peer's does, so whoever finds a provider must check it. */
  withdraw(key: string): void;
  /** Always calls back, once, with a few of the key's providers. Just after a join it may miss them all. */
  find(key: string, found: (providers: readonly PeerId[]) => void): void;
}
