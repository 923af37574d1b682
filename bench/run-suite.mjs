import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Runs a suite in a scratch folder and a process group of its own, so that it leaves no file or process to disturb
 * the next. Gives `{ report }`, or a reason as `{ skipped }` or `{ failed }`.
 */
export async function runSuite(file, { limitSeconds, env }) {
  const cwd = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  const child = fork(join(import.meta.dirname, "suite-process.mjs"), [file], {
    cwd,
    env: { ...process.env, ...env, TMPDIR: cwd },
    detached: true,
    serialization: "advanced",
    stdio: ["ignore", "inherit", "inherit", "ipc"],
  });
  const endGroup = () => {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch (error) {
      if (error.code !== "ESRCH") throw error;
    }
  };
  const clear = () => {
    endGroup();
    rmSync(cwd, { recursive: true, force: true, maxRetries: 5 });
  };
  process.on("exit", clear);
  let outcome;
  child.on("message", (message) => {
    outcome = message;
  });
  const timer = setTimeout(() => {
    outcome ??= { failed: `it was still running after ${limitSeconds} s` };
    endGroup();
  }, 1_000 * limitSeconds);
  const [status, signal] = await once(child, "close");
  clearTimeout(timer);
  process.off("exit", clear);
  clear();
  return outcome ?? { failed: `it ended with ${signal ?? `status ${status}`}` };
}
