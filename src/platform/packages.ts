import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { ownMember } from "../core/value-path.ts";
import { resolveImport } from "./modules/bundler.ts";

/** The package that a name such as `@me/kit/flows/near.yaml` lies in. Nothing for a path. */
export function packageNameIn(use: string): string | undefined {
  return /^(?:@\w[\w.-]*\/)?\w[\w.-]*(?=(?:\/\w[\w.-]*)*$)/.exec(use)?.[0];
}

/** The file that a package's name, or a path within a package, leads to from `folder`. */
export async function resolvePackage(use: string, folder: string): Promise<string | undefined> {
  const importer = join(folder, "workflow.js");
  try {
    const path = createRequire(importer).resolve(use);
    return isAbsolute(path) ? path : undefined;
  } catch (error) {
    if (ownMember(error, "code") !== "ERR_PACKAGE_PATH_NOT_EXPORTED") return undefined;
    // Node 20 cannot resolve a package that offers only `import` from a folder of our choosing.
    return resolveImport(use, folder);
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
