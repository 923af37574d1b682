import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { homedir } from "node:os";
import { basename, dirname, extname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { decodeText } from "../connectors/text.ts";
import { MistakeError, messageOf } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import { ownMember } from "../core/value-path.ts";
import { toOperator } from "../workflow/operator-shape.ts";

const OWN_PACKAGE = "tuttiflow";
const ES_SYNTAX = /^\s*(?:import\s*[\w{*"']|export\s*[\w{*])/m;
/** jiti can serve imports that Node cannot: our own package where it is not installed, and TypeScript. */
const UNRESOLVED = [
  "ERR_MODULE_NOT_FOUND",
  "ERR_UNKNOWN_FILE_EXTENSION",
  "ERR_UNSUPPORTED_DIR_IMPORT",
  "MODULE_NOT_FOUND",
];
const EXPORT_HINT =
  "Export a function (value, context) => result as the default, or the result of defineOperator.";

const loaded = new Map<string, { source: string; operator: Promise<Operator> }>();
let edits = 0;

/** Node reads only UTF-8, and objects to `export` in a .js file whose package is not of type `module`. */
function nodeReadsQuietly(path: string, source: string): boolean {
  if (!readFileSync(path, "utf8").endsWith(source)) return false;
  if (extname(path) !== ".js") return [".mjs", ".cjs"].includes(extname(path));
  const usesEsSyntax = ES_SYNTAX.test(source);
  for (let folder = dirname(path); ; folder = dirname(folder)) {
    const manifest = join(folder, "package.json");
    if (existsSync(manifest))
      return /"type"\s*:\s*"module"/.test(readFileSync(manifest, "utf8")) === usesEsSyntax;
    if (folder === dirname(folder)) return true;
  }
}

async function importWithJiti(path: string, source: string): Promise<unknown> {
  const [{ createJiti }, ownPackage] = await Promise.all([import("jiti"), import(OWN_PACKAGE)]);
  const jiti = createJiti(path, {
    // Its proxies would slow every call from one of the user's files to another.
    interopDefault: false,
    moduleCache: false,
    // The default is a folder in /tmp, where another user could plant code.
    fsCache: join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), OWN_PACKAGE),
    virtualModules: { [OWN_PACKAGE]: ownPackage },
  });
  return jiti.evalModule(source, { filename: path, async: true, forceTranspile: true });
}

async function importModule(path: string, source: string, edited: boolean): Promise<unknown> {
  if (!nodeReadsQuietly(path, source)) return importWithJiti(path, source);
  if (edited) delete createRequire(path).cache[path];
  try {
    return await import(`${pathToFileURL(path).href}${edited ? `?edit=${++edits}` : ""}`);
  } catch (error) {
    if (!UNRESOLVED.includes(ownMember(error, "code") as string)) throw error;
    return importWithJiti(path, source);
  }
}

function loadFailure(path: string, error: unknown): MistakeError {
  const text = messageOf(error);
  // An import's syntax error does not say where it is, but Node's own check does.
  const syntax = error instanceof SyntaxError ? spawnSync(process.execPath, ["--check", path]).stderr : "";
  const trace = `${text}\n${error instanceof Error ? error.stack : ""}\n${syntax}`;
  const position = /^(?:\?edit=\d+)?(:\d+(?::\d+)?)/;
  const place = trace.split(basename(path)).flatMap((after) => position.exec(after)?.[1] ?? [])[0] ?? "";
  return new MistakeError({
    message: `The module ${basename(path)} failed to load: ${text.split("\n")[0]?.trim()}`,
    hint: `Mend it in ${path}${place}.`,
  });
}

async function importOperator(path: string, source: string, edited: boolean): Promise<Operator> {
  let exported = await importModule(path, source, edited).catch((error) => {
    throw loadFailure(path, error);
  });
  // A compiler's CommonJS output holds its default export one level further down.
  for (let level = 0; level < 2; level++) exported = ownMember(exported, "default") ?? exported;
  const operator = toOperator(exported);
  if (typeof operator !== "string") return operator;
  const isNamespace =
    ownMember(exported, "__esModule") ||
    String(Object.prototype.toString.call(exported)) === "[object Module]";
  const flaw = isNamespace ? "has no default export" : `exports no operator: ${operator}`;
  throw new MistakeError({ message: `The module ${basename(path)} ${flaw}.`, hint: EXPORT_HINT });
}

/** Gives the same operator each time until the file is edited. Throws a `MistakeError` if it holds none. */
export async function loadOperatorModule(path: string): Promise<Operator> {
  let source: string;
  try {
    source = decodeText(readFileSync(path));
  } catch (error) {
    throw loadFailure(path, error);
  }
  const earlier = loaded.get(path);
  if (earlier?.source === source) return earlier.operator;
  const operator = importOperator(path, source, earlier !== undefined);
  loaded.set(path, { source, operator });
  // What it lacked may be there by the next try.
  operator.catch(() => loaded.set(path, { source: "", operator }));
  return operator;
}
