import { type ChildProcess, spawn } from "node:child_process";

/**
 * Whether `detached` gives a child a process group of its own. There it does not hear Ctrl-C, which Tutti answers
 * by closing it in order, and what it starts can be ended with it.
 */
export const HAS_GROUPS = process.platform !== "win32";

/**
 * Nothing of ours runs after `kill -9`. So a shell waits on a pipe from here, and kills the child's group when that
 * closes. Windows ends a process's children by itself.
 */
export function killGroupIfOrphaned(child: ChildProcess): void {
  if (!HAS_GROUPS || child.pid === undefined) return;
  const guard = spawn("/bin/sh", ["-c", 'read -r _; kill -s KILL -- "-$0"', String(child.pid)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  // With no shell there is no guard, and all else still works.
  guard.on("error", () => {});
  child.on("exit", () => guard.kill("SIGKILL"));
}
