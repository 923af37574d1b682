import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { decodeText } from "../../connectors/text.ts";
import { MistakeError } from "../../core/errors.ts";
import { findOperator } from "../find-operator.ts";

const SCRIPT = /\.[cm]?[jt]s$/;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.{1,2}\/[^"'\n]*)["']/g;
const PACKAGE_NAME = /^(?:@\w[\w.-]*\/)?\w[\w.-]*(?=(?:\/\w[\w.-]*)*$)/;
const ENDINGS = ["", ".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".json", "/index.ts", "/index.js"];
const MOST_ENTRIES = 20_000;

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function importsOf(path: string, source: string): string[] {
  return [...source.matchAll(RELATIVE_IMPORT)].flatMap(([, name = ""]) => {
    const target = resolve(dirname(path), name);
    // TypeScript files import each other by the names that they would be compiled to.
    return [...ENDINGS.map((ending) => target + ending), target.replace(/js$/, "ts")].find(isFile) ?? [];
  });
}

/** Covers a module and the files that it imports by path, whatever their encoding and line ends. */
export function hashModule(path: string, sources = new Map<string, string>()): string {
  const hash = createHash("sha256");
  const files = new Set([realpathSync(path)]);
  for (const file of files) {
    const source = sources.get(file) ?? decodeText(readFileSync(file)).replaceAll("\r\n", "\n");
    sources.set(file, source);
    hash.update(`${source.length}\0${source}`);
    for (const imported of importsOf(file, source)) files.add(realpathSync(imported));
  }
  return hash.digest("hex");
}

function scriptsIn(root: string): string[] {
  const scripts: string[] = [];
  const folders = [root];
  let seen = 0;
  for (const folder of folders) {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      if (++seen > MOST_ENTRIES) throw new Error(`it holds more than ${MOST_ENTRIES} files`);
      if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      else if (SCRIPT.test(entry.name) && isFile(path)) scripts.push(path);
    }
  }
  return scripts;
}

/** The users' modules and packages that a peer offers. They are read afresh for each workflow. */
export class OperatorFolders {
  private readonly folders: readonly string[];

  constructor(folders: readonly string[]) {
    this.folders = folders.map((folder) => resolve(folder));
    for (const file of folders) {
      try {
        scriptsIn(file);
      } catch (error) {
        const message = `This cannot serve as a folder of operators: ${(error as Error).message}`;
        throw new MistakeError({ message, location: { file } });
      }
    }
  }

  /** Gives a function that finds the file with a hash. `use` matters only for finding a package. */
  index(): (use: string, hash: string) => Promise<string | undefined> {
    const sources = new Map<string, string>();
    let scripts: string[] | undefined;
    const hasHash = (path: string, hash: string): boolean => {
      try {
        return hashModule(path, sources) === hash;
      } catch {
        return false;
      }
    };
    return async (use, hash) => {
      scripts ??= this.folders.flatMap(scriptsIn);
      const path = [...(await this.packagesNamed(use)), ...scripts].find((each) => hasHash(each, hash));
      return path && realpathSync(path);
    };
  }

  private async packagesNamed(use: string): Promise<string[]> {
    const name = PACKAGE_NAME.exec(use)?.[0];
    const holders = this.folders.filter((folder) => name && existsSync(join(folder, "node_modules", name)));
    const answers = await Promise.all(holders.map((folder) => findOperator(use, folder)));
    return answers.flatMap((answer) => ("operator" in answer && answer.modulePath) || []);
  }
}
