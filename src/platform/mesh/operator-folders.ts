import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join, parse, resolve } from "node:path";
import { MistakeError } from "../../core/errors.ts";
import { findOperator } from "../find-operator.ts";
import { firstReleaseHash } from "../modules/first-release-hash.ts";
import { hashModule } from "../modules/module-sources.ts";
import { packageNameIn } from "../packages.ts";
import { isFile } from "../paths.ts";

const SCRIPT = /\.[cm]?[jt]s$/;
const MOST_ENTRIES = 20_000;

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

/** None for a file that cannot be read or bundled. */
async function hashesOf(path: string): Promise<string[]> {
  try {
    return [await hashModule(path), firstReleaseHash(path)];
  } catch {
    return [];
  }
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
    let scripts: string[] | undefined;
    const hashes = new Map<string, Promise<string[]>>();
    return async (use, hash) => {
      scripts ??= this.folders.flatMap(scriptsIn);
      // Hashing bundles a file, so those with the same name are tried first.
      const namesakes = scripts.filter((path) => parse(path).name === parse(use).name);
      for (const path of [...(await this.packagesNamed(use)), ...namesakes, ...scripts]) {
        if (!hashes.has(path)) hashes.set(path, hashesOf(path));
        if ((await hashes.get(path))?.includes(hash)) return realpathSync(path);
      }
      return undefined;
    };
  }

  private async packagesNamed(use: string): Promise<string[]> {
    const name = packageNameIn(use);
    const holders = this.folders.filter((folder) => name && existsSync(join(folder, "node_modules", name)));
    const answers = await Promise.all(holders.map((folder) => findOperator(use, folder)));
    return answers.flatMap((answer) => ("operator" in answer && answer.modulePath) || []);
  }
}
