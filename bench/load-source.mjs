import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";

/** Imports, as one module, TypeScript files that the package does not export. Paths are from the repository's root. */
export async function loadSource(...paths) {
  const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  const outfile = join(folder, "source.mjs");
  const contents = paths.map((path) => `export * from "./${path}";`).join("\n");
  const stdin = { contents, resolveDir: join(import.meta.dirname, "..") };
  try {
    buildSync({
      stdin,
      bundle: true,
      format: "esm",
      mainFields: ["module", "main"],
      platform: "neutral",
      outfile,
    });
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(folder, { recursive: true });
  }
}
