import { messageOf } from "../../src/core/errors.ts";
import type { Command } from "../../src/editor/protocol.ts";
import { ask } from "../state/link.ts";
import { editor } from "../state/state.ts";

/** Gives a command, and says whether it was carried out. If not, the reason shows in the banner. */
export async function act(command: Command): Promise<boolean> {
  editor.set({ complaint: undefined });
  try {
    await ask(command);
    return true;
  } catch (error) {
    editor.set({ complaint: messageOf(error) });
    return false;
  }
}
