import type { Links } from "../../engine/run/peers.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { CreateOutbox } from "../channel/outboxes.ts";
import type { CheckpointReplica } from "../checkpoint/checkpoint-replica.ts";
import type { SavedStates } from "../checkpoint/saved-states.ts";
import type { Checkpoint } from "./messages.ts";

/** What a run gives to its tasks' links. */
export interface LinksHost {
  readonly createOutbox: CreateOutbox;
  readonly replica: CheckpointReplica;
  readonly savedStates: SavedStates;
  /** What a checkpoint of this node must have been made of, to suit it whole. */
  made(node: WorkflowNode): Checkpoint["made"];
  onClosed(links: Links): void;
}
