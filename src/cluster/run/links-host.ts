import type { Links } from "../../engine/run/peers.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { CreateOutbox } from "../channel/outboxes.ts";
import type { SavedStates } from "../checkpoint/saved-states.ts";
import type { LostOwners } from "../election/lost-owners.ts";
import type { Quorum } from "../membership/quorum.ts";
import type { Standbys } from "../sources/standbys.ts";
import type { Checkpoint } from "./messages.ts";

/** What a run gives to its tasks' links. */
export interface LinksHost {
  readonly createOutbox: CreateOutbox;
  readonly quorum: Quorum;
  readonly lostOwners: LostOwners;
  readonly standbys: Standbys;
  readonly savedStates: SavedStates;
  /** What a checkpoint of this node must have been made of, to suit it whole. */
  made(node: WorkflowNode): Checkpoint["made"];

  onClosed(links: Links): void;
}
