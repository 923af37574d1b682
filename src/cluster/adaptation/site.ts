import type { Site } from "../peer/site.ts";
import type { Claim } from "../run/messages.ts";

/** What adaptation needs of a peer's share in a workflow. */
export interface AdaptingSite extends Site {
  /** Whether this peer would take the node on. */
  offers(node: number): boolean;
  /** Both reach every peer, and the same word wins everywhere. */
  setBehavior(node: number, behavior: number): void;
  publish(claim: Claim): void;
}
