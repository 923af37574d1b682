import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isFile } from "../paths.ts";
import { readSource } from "./bundler.ts";
import { hashTexts } from "./module-sources.ts";

const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"'\n]*)["']/g;
const ENDINGS = ["", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json", "/index.ts", "/index.js"];

/**
 * A module's hash in the deployments that release 0.1.0 stored, and of use for nothing else. It differs from
 * `hashModule` where a file imports only types, or names a file in a comment.
 */
export function firstReleaseHash(path: string): string {
  const texts = new Map([[realpathSync(path), readSource(path)]]);
  for (const [file, text] of texts) {
    for (const [, name = ""] of text.matchAll(RELATIVE_IMPORT)) {
      const target = resolve(dirname(file), name);
      const found = [...ENDINGS.map((ending) => target + ending), target.replace(/js$/, "ts")].find(isFile);
      if (found) texts.set(realpathSync(found), readSource(found));
    }
  }
  return hashTexts(texts.values());
}
