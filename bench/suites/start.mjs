import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkTarget, inTurns, printTable } from "../measure.mjs";

const cwd = mkdtempSync(join(tmpdir(), "tutti-bench-"));
writeFileSync(join(cwd, "empty.mjs"), "");
writeFileSync(join(cwd, "flow.yaml"), "nodes:\n  tick: { use: timer, with: { count: 1 } }\n");
// Reading extra certificates would add the same to both, and flatter the ratio.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

const timed =
  (...args) =>
  () => {
    const start = performance.now();
    assert.equal(spawnSync(process.execPath, args, { cwd, env }).status, 0);
    return performance.now() - start;
  };

const tutti = join(import.meta.dirname, "../../dist/tutti.js");
const times = await inTurns({ "Bare Node": timed("empty.mjs"), "A one-node run": timed(tutti, "run") }, 21);
rmSync(cwd, { recursive: true });
printTable([["Start to exit", "Milliseconds"], ...Object.entries(times)]);
checkTarget("Tutti / bare Node", times["A one-node run"] / times["Bare Node"], { atMost: 3 });
