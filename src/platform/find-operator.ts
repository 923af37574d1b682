import { readdirSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, isAbsolute, join, parse, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { BUILT_INS } from "../connectors/built-ins.ts";
import { MistakeError } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import { findAmong, type OperatorAnswer } from "../workflow/check.ts";
import { likelyName } from "../workflow/read.ts";
import { loadOperatorModule } from "./load-module.ts";

const EXTENSIONS = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"];

const sought = new Set<string>();

/** Each file in which a module has been looked for, whether or not it was there and could be loaded. */
export function modulesSought(): string[] {
  return [...sought];
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** A file with a name like that of one that is missing, as a hint. */
export function suggestFile(path: string): string | undefined {
  try {
    const names = readdirSync(dirname(path)).filter((name) => name !== basename(path));
    const likely =
      likelyName(basename(path), names) ?? names.find((name) => parse(name).name === parse(path).name);
    return likely && `Did you mean "${likely}"?`;
  } catch {
    return undefined;
  }
}

async function resolvePackage(use: string, folder: string): Promise<string | undefined> {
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

/** Finds what `use` names among the built-ins, the files around `folder` and the packages installed there. */
export async function findOperator(
  use: string,
  folder: string,
): Promise<Exclude<OperatorAnswer, "elsewhere">> {
  if (BUILT_INS.has(use)) return findAmong(BUILT_INS, use);
  const path = resolve(folder, use);
  const isPath = use.startsWith(".") || isAbsolute(use);
  const hasExtension = EXTENSIONS.some((extension) => use.endsWith(extension));
  const candidates = isPath || hasExtension ? [path, ...EXTENSIONS.map((extension) => path + extension)] : [];
  const found = candidates.find(isFile) ?? (await resolvePackage(use, folder));
  for (const file of found === undefined ? candidates : [found]) sought.add(file);
  if (found === undefined) {
    if (candidates.length === 0) return findAmong(BUILT_INS, use);
    const hint = suggestFile(path) ?? `Paths start from the workflow's folder, so this one is ${path}.`;
    return { mistake: { message: `There is no module "${use}".`, hint } };
  }
  try {
    const modulePath = realpathSync(found);
    return { operator: await loadOperatorModule(modulePath), modulePath };
  } catch (error) {
    if (error instanceof MistakeError && error.diagnostics[0]) return { mistake: error.diagnostics[0] };
    throw error;
  }
}
