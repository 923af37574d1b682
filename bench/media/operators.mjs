// The package exports no single operator, so these benchmarks bundle them from the source.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
const outfile = join(folder, "drive.mjs");
buildSync({
  entryPoints: [join(import.meta.dirname, "../../test/media/drive.ts")],
  bundle: true,
  format: "esm",
  platform: "node",
  outfile,
});

export const { openFilter, operatorNamed, positionAgreement, STAGE_ARRAY, stageTicks } = await import(
  pathToFileURL(outfile)
);
rmSync(folder, { recursive: true });

/** As a percentage of the stage's width, which is 4/3 of its depth. */
export function errorPercent(found, truth) {
  return found ? 100 * Math.hypot(found.x - truth.x, (found.y - truth.y) * 0.75) : Infinity;
}
