import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { basename, dirname, join } from "node:path";
import type { OnResolveResult } from "esbuild";
import { MistakeError } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { loadFailure } from "../load-module.ts";
import { manifestOf, packageNameIn } from "../packages.ts";
import { bundle, loaderOf, OWN_PACKAGE, type PackageImport, readSource, STUB } from "./bundler.ts";
import { type ModuleSources, sourcesOf } from "./module-sources.ts";

/** A module with all that it imports, to be run on a machine that has none of its files. */
interface PackedModule {
  readonly code: string;
  /** The packages that cannot travel, which that machine must have installed. */
  readonly needs: readonly string[];
}

function installedFolder(name: string, folder: string): string | undefined {
  const holders = createRequire(join(folder, "module.js")).resolve.paths(name) ?? [];
  const found = holders.map((holder) => join(holder, name)).find(existsSync);
  return found && realpathSync(found);
}

/** Whether a package, or one that it depends on, is built for one kind of machine or loads a binary file. */
function hasBinaries(root: string): boolean {
  const folders = new Set([root]);
  for (const folder of folders) {
    const manifest = manifestOf(join(folder, "package.json"));
    if (ownMember(manifest, "os") || ownMember(manifest, "cpu")) return true;
    if (readdirSync(folder, { recursive: true }).some((file) => /\.(?:node|wasm)$/.test(String(file))))
      return true;
    for (const key of ["dependencies", "optionalDependencies"])
      for (const name of Object.keys(ownMember(manifest, key) ?? {}))
        folders.add(installedFolder(name, folder) ?? root);
  }
  return false;
}

async function pack(path: string): Promise<PackedModule> {
  const needs = new Set<string>();
  const binaries = new Map<string, boolean>();
  const onPackage = ({ name, file, importer, kind }: PackageImport): OnResolveResult => {
    // The loader at the other end sees only what is imported, and not what is required.
    if (name === OWN_PACKAGE && kind === "require-call") return { path: name, namespace: STUB };
    if (name === OWN_PACKAGE || isBuiltin(name)) return { external: true };
    const owner = packageNameIn(name) ?? name;
    const folder = installedFolder(owner, dirname(importer));
    if (folder && !binaries.has(folder)) binaries.set(folder, hasBinaries(folder));
    if (file && !binaries.get(folder ?? "")) return { path: file };
    // Libraries look for optional packages by `require`, and do without them.
    if (file || kind === "import-statement") needs.add(owner);
    return { external: true };
  };
  const { code } = await bundle(
    path,
    dirname(path),
    {
      onPackage,
      onLoad(file, isStub) {
        if (isStub) return { contents: `export * from "${file}";` };
        const loader = loaderOf(file);
        if (loader) return { contents: readSource(file), loader };
        return { errors: [{ text: `${basename(file)} is not code, so it cannot go to another peer.` }] };
      },
    },
    { target: "node20" },
  ).catch((error) => {
    throw loadFailure(path, error);
  });
  return { code, needs: [...needs].sort() };
}

const packed = new WeakMap<ModuleSources, PackedModule>();

/** Throws a `MistakeError` if the module cannot be read, or imports a file that is not code. */
export async function packModule(path: string): Promise<PackedModule> {
  const sources = await sourcesOf(path).catch((error) => {
    throw loadFailure(path, error);
  });
  const module = packed.get(sources) ?? (await pack(path));
  packed.set(sources, module);
  return module;
}

/** Each has a folder of its own, for the links to its needs. */
export function moduleFileIn(store: string, hash: string): string {
  return join(store, hash, "module.mjs");
}

/**
 * Lets a packed module's file find its needs, which are looked for from each of `folders`, and gives the path to
 * load. Throws a `MistakeError` for one that is not installed.
 */
export function linkNeeds(file: string, needs: readonly string[], folders: readonly string[]): string {
  for (const name of needs) {
    const installed =
      packageNameIn(name) === name && folders.map((folder) => installedFolder(name, folder)).find(Boolean);
    if (!installed)
      throw new MistakeError({
        message: `it lacks the package "${name}", which cannot travel (npm install ${name}, in ${folders[0]})`,
      });
    const link = join(dirname(file), "node_modules", name);
    // A worker may be loading through it.
    if (existsSync(link) && realpathSync(link) === installed) continue;
    mkdirSync(dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(installed, link, "junction");
  }
  return realpathSync(file);
}
