import { spawn } from "node:child_process";
import { once } from "node:events";

const RIVAL = `let spins = false;
  process.on("message", (on) => { spins = on; spin(); }).on("disconnect", () => process.exit()).send("ready");
  function spin() { for (const end = Date.now() + 20; spins && Date.now() < end; ); if (spins) setImmediate(spin); }`;

/** A process that shares this one's cores. It spins between `send(true)` and `send(false)`, and ends when disconnected. */
export async function startRival() {
  const rival = spawn(process.execPath, ["-e", RIVAL], { stdio: ["ignore", "ignore", "inherit", "ipc"] });
  await once(rival, "message");
  return rival;
}
