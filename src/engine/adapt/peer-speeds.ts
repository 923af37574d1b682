import { remember } from "./remember.ts";

/** Ratios this near to 1 are noise. */
const ALIKE = 1.2;

interface Stay {
  readonly peer: string;
  /** The node's slowdown on a peer whose slowness is 1. */
  readonly base: number;
  slowdown: number;
}

/** Learns how slow peers are against each other, from what nodes take before and after they move. */
export class PeerSpeeds {
  private readonly slowness = new Map<string, number>();
  private readonly stays = new Map<string, Stay>();

  knows(peer: string): boolean {
    return this.slowness.has(peer);
  }

  /** A change while a node stays is put down to its peer, until a move shows that it was the node's own. */
  note(node: string, peer: string, slowdown: number): void {
    const before = this.stays.get(node);
    const known = this.slowness.get(peer);
    let stay = before;
    if (stay?.peer !== peer) {
      const base = known === undefined ? (before?.base ?? slowdown) : slowdown / known;
      if (before) remember(this.slowness, before.peer, before.slowdown / base);
      stay = { peer, base, slowdown };
      this.stays.set(node, stay);
    }
    stay.slowdown = slowdown;
    remember(this.slowness, peer, slowdown / stay.base);
  }

  /** How many times as long a node's calls would take on a peer. It is 1 where nothing is known. */
  ratioOf(node: string, from: string, to: string): number {
    const stay = this.stays.get(node);
    const here = stay?.peer === from ? stay.slowdown / stay.base : this.slowness.get(from);
    const there = this.slowness.get(to);
    const ratio = here === undefined || there === undefined ? 1 : there / here;
    return ratio > ALIKE || ratio < 1 / ALIKE ? ratio : 1;
  }
}
