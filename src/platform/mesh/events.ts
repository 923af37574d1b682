import { z } from "zod";
import type { WorkflowEvent } from "../../cluster/peer/deployment.ts";
import type { LossReason } from "../../cluster/run/run-context.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { shortId } from "./network/substrate.ts";

/** A node's message, on its way to the peer that runs its workflow. */
export const FORWARDED = z.object({
  version: z.string(),
  event: z.object({ type: z.enum(["note", "warning"]), node: z.string().optional(), message: z.string() }),
});

const LOSSES: Record<Exclude<LossReason, "state">, string> = {
  expired: 'it could not be reached within "hold"',
  overflow: "there was no room to keep more for it",
  gap: "they were no longer kept when they had to be sent again",
  unsendable: "their values are not plain data",
  unrouted: "no instance took them, or gave their results",
  unpaired: "no instance paired them",
};

/** Puts routing's events in the words of a run. `self` is the peer that had the event. */
export function toRunEvent(event: WorkflowEvent, self: string): RunEvent | undefined {
  switch (event.type) {
    case "placed": {
      const place = event.peer === self ? "this peer" : `peer ${shortId(event.peer)}`;
      return {
        type: "note",
        node: event.node,
        message: `${event.generation > 1 ? "Moved to" : "Runs on"} ${place}.`,
      };
    }
    case "waiting":
      return { type: "warning", node: event.node, message: event.message };
    case "lost": {
      const message =
        event.reason === "state"
          ? "No copy of its state was left, so it starts afresh."
          : `Lost ${event.count} on the way to it: ${LOSSES[event.reason]}.`;
      return { type: "warning", node: event.node, message };
    }
    case "failed":
      return { type: "warning", node: event.node, message: event.error.message };
    case "finished":
      return { type: "note", message: "Finished." };
    default:
      return event;
  }
}
