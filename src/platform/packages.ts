import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { ownMember } from "../core/value-path.ts";

/** The file that a package's name, or a path within a package, leads to from `folder`. */
export async function resolvePackage(use: string, folder: string): Promise<string | undefined> {
  const importer = join(folder, "workflow.js");
  try {
    const path = createRequire(importer).resolve(use);
    return isAbsolute(path) ? path : undefined;
  } catch (error) {
    if (ownMember(error, "code") !== "ERR_PACKAGE_PATH_NOT_EXPORTED") return undefined;
    // Node 20 cannot resolve a package that offers only `import` from a folder of our choosing.
    const { createJiti } = await import("jiti");
    const url = createJiti(importer, { fsCache: false }).esmResolve(use, { try: true });
    return url && fileURLToPath(url);
  }
}

/** The nearest package.json above a file. A broken one counts as empty. */
export function manifestOf(file: string): unknown {
  for (let folder = dirname(file); ; folder = dirname(folder)) {
    const path = join(folder, "package.json");
    if (existsSync(path)) {
      try {
        return JSON.parse(readFileSync(path, "utf8").trimStart());
      } catch {
        return {};
      }
    }
    if (folder === dirname(folder)) return undefined;
  }
}
