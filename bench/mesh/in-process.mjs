import { spawn } from "node:child_process";
import { join, resolve } from "node:path";
import { createMeshKey, joinMesh } from "../../dist/index.js";
import { firstMatch, mustLast, TUTTI } from "../programs.mjs";

/** The folder of the modules that these peers offer. */
export const OPERATORS = join(import.meta.dirname, "../adapt");

/** Starts a mesh in this process. `startPeer` adds a real peer, with further flags and environment variables. */
export async function startMesh() {
  const key = resolve("key");
  await createMeshKey(key);
  const mesh = await joinMesh({ key, onEvent: () => {} });
  async function startPeer(flags = [], variables = {}) {
    const args = ["peer", "--key", key, "--join", mesh.addresses[0], "--operators", OPERATORS, "--json"];
    const env = { ...process.env, ...variables };
    const peer = mustLast(spawn(process.execPath, [TUTTI, ...args, ...flags], { env }));
    await firstMatch(peer.stderr, /"type":"ready"/);
    return peer;
  }
  return { mesh, startPeer };
}
