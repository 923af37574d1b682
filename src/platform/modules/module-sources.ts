import { createHash } from "node:crypto";
import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { bundle, loaderOf, readSource } from "./bundler.ts";

export interface SourceFile {
  readonly text: string;
  readonly isCommonJs: boolean;
  /** The files that it imports, in its own order. */
  readonly imports: readonly string[];
}

/** By full path: a module's own file, and then each that it imports by path, nearest first. */
export type ModuleSources = ReadonlyMap<string, SourceFile>;

const known = new Map<string, ModuleSources>();

/** The part of `sources` that `path` needs. */
export function sourcesFrom(path: string, sources: ModuleSources): ModuleSources {
  const needed = new Map([[path, sources.get(path) as SourceFile]]);
  for (const { imports } of needed.values())
    for (const file of imports) needed.set(file, sources.get(file) as SourceFile);
  return needed;
}

function isUnchanged(sources: ModuleSources): boolean {
  try {
    return [...sources].every(([path, { text }]) => readSource(path) === text);
  } catch {
    return false;
  }
}

async function findSources(path: string, onRead: (file: string) => void): Promise<ModuleSources> {
  const folder = dirname(path);
  const texts = new Map<string, string>();
  const { metafile } = await bundle(path, folder, {
    onPackage: () => ({ external: true }),
    onLoad(file) {
      const loader = loaderOf(file);
      if (!loader) return { contents: "module.exports = {}" };
      onRead(file);
      texts.set(file, readSource(file));
      return { contents: texts.get(file), loader };
    },
  });
  const sources = new Map<string, SourceFile>();
  for (const [input, { format, imports }] of Object.entries(metafile.inputs)) {
    const file = resolve(folder, input);
    const text = texts.get(file);
    const files = imports.map((each) => resolve(folder, each.path)).filter((each) => texts.has(each));
    if (text !== undefined) sources.set(file, { text, isCommonJs: format === "cjs", imports: files });
  }
  return sourcesFrom(path, sources);
}

/** Gives the same object each time until one of the files is edited. `onRead` hears of them, even if it fails. */
export async function sourcesOf(path: string, onRead = (_: string): void => {}): Promise<ModuleSources> {
  const earlier = known.get(path);
  const sources = earlier && isUnchanged(earlier) ? earlier : await findSources(path, onRead);
  known.set(path, sources);
  for (const file of sources.keys()) onRead(file);
  return sources;
}

export function hashTexts(texts: Iterable<string>): string {
  const hash = createHash("sha256");
  for (const text of texts) hash.update(`${text.length}\0${text}`);
  return hash.digest("hex");
}

/** Covers the sources, and not the bundle, so that it outlasts an upgrade of the bundler and a change of name. */
export async function hashModule(path: string): Promise<string> {
  const sources = await sourcesOf(realpathSync(path));
  return hashTexts([...sources.values()].map(({ text }) => text));
}
