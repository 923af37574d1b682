import { z } from "zod";
import { ownMember } from "../../core/value-path.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import type { ClusterEvent } from "../run/deployment.ts";
import { STAMP } from "../run/messages.ts";
import type { LossReason } from "../run/run-context.ts";
import { shortId } from "../substrate.ts";

/** What a node tells, on its way to the peer that runs its workflow. */
export const FORWARDED = z.object({
  run: z.string(),
  event: z.discriminatedUnion("type", [
    z.object({ type: z.enum(["note", "warning"]), node: z.string().optional(), message: z.string() }),
    z.object({ type: z.literal("status"), node: z.string(), status: z.string().optional() }),
    z.object({ type: z.literal("trace"), node: z.string(), stamps: z.array(STAMP) }),
  ]),
});

const LOSSES: Record<Exclude<LossReason, "state">, string> = {
  expired: 'it could not be reached within "hold"',
  overflow: "there was no room to keep more for it",
  gap: "they were no longer kept when they had to be sent again",
  crash: "its peer was lost as it acted, and it acts at most once",
  unsendable: "their values are not plain data",
  unrouted: "no instance took them, or gave their results",
  unpaired: "no instance paired them",
};

/** Puts routing's events in the words of a run. `self` is the peer that had the event. */
export function toRunEvent(event: ClusterEvent, self: string): RunEvent | undefined {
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

/** An event or a node's counts, fit to leave this peer: no text in it shows the value of one of the peer's variables. */
export function hideValuesIn<Told extends object>(
  told: Told,
  host: { hideValues(text: string): string },
): Told {
  const texts = ["message", "status", "fault"].flatMap((name) => {
    const text = ownMember(told, name);
    return typeof text === "string" ? [[name, host.hideValues(text)]] : [];
  });
  return { ...told, ...Object.fromEntries(texts) };
}
