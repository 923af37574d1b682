import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

/** Imports modules under src/ that the package does not export, as one module. */
export async function loadSource(...paths) {
  const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  const outfile = join(folder, "source.mjs");
  const contents = paths.map((path) => `export * from "./${path}";`).join("\n");
  const resolveDir = join(import.meta.dirname, "../../src");
  try {
    buildSync({
      stdin: { contents, resolveDir },
      bundle: true,
      format: "esm",
      platform: "neutral",
      mainFields: ["module"],
      outfile,
    });
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
