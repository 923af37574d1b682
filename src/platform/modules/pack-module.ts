import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { basename, dirname, join } from "node:path";
import type { OnResolveResult } from "esbuild";
import { MistakeError } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { loadFailure } from "../load-module.ts";
import { manifestOf, packageNameIn } from "../packages.ts";
import { bundle, loaderOf, OWN_PACKAGE, type PackageImport, readSource, STUB } from "./bundler.ts";

/** A module with all that it imports, to be run on a machine that has none of its files. */
export interface PackedModule {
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

/** Throws a `MistakeError` if the module cannot be read, or imports a file that is not code. */
export async function packModule(path: string): Promise<PackedModule> {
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

/**
 * Writes a packed module under `store`, named by its hash, and gives the path to load. Its needs are looked for
 * from each of `folders`. Throws a `MistakeError` for one that is not installed.
 */
export function unpackModule(
  { code, needs }: PackedModule,
  store: string,
  folders: readonly string[],
): string {
  const home = join(store, createHash("sha256").update(code).digest("hex"));
  const links = needs.map((name) => {
    const installed = folders.map((folder) => installedFolder(name, folder)).find(Boolean);
    if (installed && packageNameIn(name) === name)
      return [installed, join(home, "node_modules", name)] as const;
    throw new MistakeError({
      message: `The package "${name}" cannot travel with a workflow, and is not installed here.`,
      hint: `Run "npm install ${name}" in ${folders[0]}.`,
    });
  });
  mkdirSync(home, { recursive: true, mode: 0o700 });
  for (const [installed, link] of links) {
    mkdirSync(dirname(link), { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(installed, link, "junction");
  }
  const path = join(home, "module.mjs");
  // A worker may be reading it.
  if (!existsSync(path) || readSource(path) !== code) writeFileSync(path, code);
  return realpathSync(path);
}
