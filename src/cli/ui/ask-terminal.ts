import { execFile } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { say } from "../output.ts";

const PATIENCE_MS = 120_000;

/** A job in the background that reads its terminal is stopped, and the show with it. Windows has no such jobs. */
async function isInBackground(): Promise<boolean> {
  const asked = promisify(execFile)("ps", ["-o", "pgid=", "-o", "tpgid=", "-p", String(process.pid)]);
  const [own, foreground] = (await asked.catch(() => ({ stdout: "" }))).stdout.trim().split(/\s+/);
  return own !== foreground && foreground !== undefined;
}

/** A draft's text must not move the cursor or turn the line around. */
function harmless(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}

/** Whether the user types yes. No answer within two minutes is a no. */
export async function askTerminal(wishes: readonly string[]): Promise<boolean> {
  if (await isInBackground()) throw new Error("The command runs in the background. Bring it back with fg.");
  if (["data", "readable"].some((event) => process.stdin.listenerCount(event) > 0))
    throw new Error("The workflow is reading the terminal. Stop it first.");
  const list = wishes.map((wish) => `  - ${harmless(wish)}\n`).join("");
  say(
    `The editor asks that the workflow may:\n${list}Type yes and press Enter to allow this, or only Enter to refuse.`,
  );
  const lines = createInterface({
    input: process.stdin,
    terminal: false,
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  // An unanswered question must not keep the command from ending.
  process.stdin.unref();
  const answer = await new Promise<string>((resolve) =>
    lines.once("line", resolve).once("close", () => resolve("")),
  );
  lines.close();
  const agrees = /^y(?:es)?$/i.test(answer.trim());
  say(agrees ? "Allowed." : "Not allowed.");
  return agrees;
}
