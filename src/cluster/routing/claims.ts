import { hashText } from "../../core/hash.ts";
import type { Choice, Claim } from "../run/messages.ts";
import type { PeerId } from "../substrate.ts";

const TIE_BREAKS = 2 ** 28;
const STATE_ORDER = { held: 0, vacated: 1, done: 2 } as const;

/**
 * The epoch that follows `previous`. Peers that name the same successor make the same epoch, and where they
 * name different ones, the same one wins everywhere: a `favoured` one first.
 */
export function nextEpoch(previous: number | undefined, peer: PeerId, favoured = false): number {
  const tieBreak = (hashText(peer) % (TIE_BREAKS / 2)) + (favoured ? TIE_BREAKS / 2 : 0);
  return (generationOf(previous ?? 0) + 1) * TIE_BREAKS + tieBreak;
}

/** 1 for a node's first owner, 2 for its second, and so on. */
export function generationOf(epoch: number): number {
  return Math.floor(epoch / TIE_BREAKS);
}

function supersedes(claim: Claim, other: Claim | undefined): boolean {
  if (!other || claim.epoch !== other.epoch) return claim.epoch > (other?.epoch ?? 0);
  return STATE_ORDER[claim.state] > STATE_ORDER[other.state];
}

/** Who owns each node, and which behavior it runs. Tables merged in any order come out the same. */
export class ClaimTable {
  private readonly claims = new Map<number, Claim>();
  private readonly choices = new Map<number, Choice>();
  private readonly onClaim: (claim: Claim, former: Claim | undefined) => void;

  constructor(onClaim: (claim: Claim, former: Claim | undefined) => void) {
    this.onClaim = onClaim;
  }

  of(node: number): Claim | undefined {
    return this.claims.get(node);
  }

  choiceOf(node: number): Choice | undefined {
    return this.choices.get(node);
  }

  merge(claim: Claim): void {
    const former = this.claims.get(claim.node);
    if (!supersedes(claim, former)) return;
    this.claims.set(claim.node, claim);
    this.onClaim(claim, former);
  }

  /** Says whether the choice is news. */
  choose(choice: Choice): boolean {
    const isNews = choice.epoch > (this.choices.get(choice.node)?.epoch ?? 0);
    if (isNews) this.choices.set(choice.node, choice);
    return isNews;
  }

  contents(): { claims: Claim[]; choices: Choice[] } {
    return { claims: [...this.claims.values()], choices: [...this.choices.values()] };
  }

  /** Whether this table, having merged the other, holds more than it. */
  isAheadOf(other: { readonly claims: readonly Claim[]; readonly choices: readonly Choice[] }): boolean {
    return (
      this.claims.size > other.claims.length ||
      this.choices.size > other.choices.length ||
      other.claims.some((claim) => supersedes(this.claims.get(claim.node) ?? claim, claim)) ||
      other.choices.some(({ node, epoch }) => (this.choices.get(node)?.epoch ?? 0) > epoch)
    );
  }
}
