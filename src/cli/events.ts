import type { RunEvent } from "../engine/observe/events.ts";
import { say } from "./output.ts";
import type { RunFlags } from "./run/options.ts";

function describeEvent(event: RunEvent): string | undefined {
  switch (event.type) {
    case "note":
    case "warning":
      return [event.type === "warning" && "warning", event.node, event.message].filter(Boolean).join(": ");
    case "plan": {
      const choices = Object.entries(event.behaviors).map(([node, behavior]) => `${node} ${behavior}`);
      return `Running ${choices.join(", ")}, ${event.reason}.`;
    }
    case "reload":
      return event.changed.length > 0 ? `Reloaded: ${event.changed.join(", ")} changed.` : "Reloaded.";
    default:
      return undefined;
  }
}

export function printEvent(event: RunEvent, { quiet, json }: RunFlags): void {
  const text = describeEvent(event);
  if (text && (!quiet || event.type === "warning")) say(json ? JSON.stringify(event) : text);
}
