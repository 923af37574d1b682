// Fuses a drive's bag at two sizes, ten times apart, and fails if the peak of memory is not flat.
// Needs a build, and the packages in test/requirements.txt. PYTHON names the interpreter.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadSource } from "../../bench/load-source.mjs";

const KINDS = ["ros1", "mcap-storage", "db3"];
const [SECONDS, WIDTH, MOST_GROWTH] = [[40, 400], 320, 1.25];
const REPORT_PEAK =
  "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";

const { fusionOf } = await loadSource("test/robots/fusion.ts");
const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));
const root = mkdtempSync(join(tmpdir(), "tutti-"));
process.on("exit", () => rmSync(root, { recursive: true }));

function measure(kind, seconds) {
  const cwd = join(root, "drive");
  mkdirSync(cwd);
  const writing = ["-B", pathOf("../robots/write_bags.py"), cwd, seconds, WIDTH, kind];
  execFileSync(process.env.PYTHON ?? "python3", writing, { stdio: ["ignore", "ignore", "inherit"] });
  const bytes = readdirSync(cwd, { recursive: true }).reduce(
    (sum, name) => sum + statSync(join(cwd, name)).size,
    0,
  );
  writeFileSync(join(cwd, "flow.json"), JSON.stringify(fusionOf(readdirSync(cwd)[0])));
  const peakWith = (...flags) => {
    const words = [
      ...flags,
      "--import",
      REPORT_PEAK,
      pathOf("../../dist/tutti.js"),
      "run",
      "flow.json",
      "--quiet",
    ];
    const { status, stdout, stderr } = spawnSync(process.execPath, words, {
      cwd,
      encoding: "utf8",
      maxBuffer: 2 ** 28,
    });
    assert.deepEqual([status, stdout.trim().split("\n").length], [0, seconds * 10], stderr);
    return Math.round((Number(stderr) * 1_024) / 1e6);
  };
  // Node grows its young generation to this size in any long run, which a short one would not show.
  const result = {
    size: Math.round(bytes / 1e6),
    peak: peakWith(),
    warm: peakWith("--min-semi-space-size=16"),
  };
  rmSync(cwd, { recursive: true });
  return result;
}

for (const kind of process.argv.length > 2 ? process.argv.slice(2) : KINDS) {
  const [small, large] = SECONDS.map((seconds) => measure(kind, seconds));
  const isFlat = large.warm <= MOST_GROWTH * small.warm;
  const both = (name) => `${small[name]} and ${large[name]} MB`;
  console.log(
    `${kind}: bags of ${both("size")}, peaks of ${both("peak")}, warm ${both("warm")}${isFlat ? "" : ": NOT FLAT"}`,
  );
  if (!isFlat) process.exitCode = 1;
}
