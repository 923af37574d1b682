import { messageOf } from "../../src/core/errors.ts";
import type { Command } from "../../src/editor/protocol.ts";
import { ask } from "./link.ts";
import { editor } from "./state.ts";

/** Shows in the banner why the user's last act failed. */
export function complain(reason: unknown): void {
  editor.set({ complaint: messageOf(reason) });
}

/** Gives a command, and says whether it was carried out. If not, the reason shows in the banner. */
export async function act(command: Command): Promise<boolean> {
  editor.set({ complaint: undefined });
  try {
    await ask(command);
    return true;
  } catch (error) {
    complain(error);
    return false;
  }
}
