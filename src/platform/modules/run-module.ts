// Runs a module and the files that it imports by path as one bundle, made afresh after each edit. Packages stay
// outside it, and Node loads them. So does a file that another bundle has run: two modules share its variables.
import { createRequire, isBuiltin, Module } from "node:module";
import { dirname, isAbsolute, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { OnLoadResult, OnResolveResult } from "esbuild";
import { bundle, loadEsbuild, loaderOf, OWN_PACKAGE, type PackageImport, STUB, TSCONFIG } from "./bundler.ts";
import { type ModuleSources, type SourceFile, sourcesFrom } from "./module-sources.ts";

/** What the bundle's code reaches by the name `HOST`. */
const HOST = "__tutti";
const ENTRY = "entry";
/** Endings for the names of stubs, since esbuild would take a file's own for its format. */
const AS_MODULE = " as a module";
const AS_MEMBERS = " as members";

interface Instance {
  readonly sources: ModuleSources;
  readonly exports: unknown;
  /** Node holds a source map only as long as its module. */
  readonly module: Module;
}

/** Each file that has been run, with the sources that it had then. */
const instances = new Map<string, Instance>();
let bundles = 0;

const quote = JSON.stringify;

function haveSameTexts(a: ModuleSources, b: ModuleSources): boolean {
  return a.size === b.size && [...a].every(([path, { text }]) => b.get(path)?.text === text);
}

/** What a file would know of its own place, were it not in a bundle. */
function placeOf(filename: string): { meta: object; resolve: (name: string) => string } {
  const url = pathToFileURL(filename).href;
  const { resolve } = createRequire(filename);
  const resolveUrl = (name: string): string =>
    /^[./]/.test(name) || isBuiltin(name) ? new URL(name, url).href : pathToFileURL(resolve(name)).href;
  return { meta: { url, filename, dirname: dirname(filename), resolve: resolveUrl }, resolve };
}

class Bundle {
  /** The bundle's code reads these three, and calls `get` and `keep`. */
  readonly places: Record<string, object> = {};
  readonly require: NodeJS.Require;
  exports: unknown;
  private readonly module: Module;
  private readonly path: string;
  private readonly sources: ModuleSources;
  /** By file or package: its exports, or what loading it threw. */
  private readonly outside = new Map<string, { exports: unknown } | { error: unknown }>();
  private readonly packages = new Map<string, PackageImport>();

  constructor(path: string, sources: ModuleSources) {
    this.path = path;
    this.sources = sources;
    this.require = createRequire(path);
    this.module = new Module(join(dirname(path), `(bundle ${++bundles})`));
  }

  async run(): Promise<unknown> {
    const folder = dirname(this.path);
    const strictness = this.sources.get(this.path)?.isCommonJs ? "" : '"use strict";';
    const { code } = await bundle(
      `${STUB}:${ENTRY}`,
      folder,
      {
        onPackage: (found) => this.leaveOutside(found),
        onLoad: (path, isStub) => (isStub ? { contents: this.stubOf(path) } : this.compile(path)),
      },
      {
        target: `node${process.versions.node}`,
        sourcemap: "inline",
        outdir: folder,
        banner: { js: `module.exports = async (${HOST}, require) => {${strictness}` },
        footer: { js: "};" },
      },
    );
    for (const [id, found] of this.packages) await this.loadPackage(id, found);
    // So that an error names the user's own file and line.
    process.setSourceMapsEnabled(true);
    // Unlike `vm`, this lets the code import by a computed name, with no warning.
    (this.module as Module & { _compile(code: string, file: string): void })._compile(code, this.module.id);
    await this.module.exports(this, this.require);
    return this.exports;
  }

  get(id: string): unknown {
    const found = this.outside.get(id);
    if (found && "error" in found) throw found.error;
    return found?.exports;
  }

  keep(file: string, exports: unknown): void {
    instances.set(file, { sources: sourcesFrom(file, this.sources), exports, module: this.module });
  }

  private leaveOutside(found: PackageImport): OnResolveResult {
    const { name, file, kind } = found;
    if (name !== OWN_PACKAGE && kind !== "import-statement")
      return { external: true, path: file && kind === "dynamic-import" ? pathToFileURL(file).href : file };
    const id = name === OWN_PACKAGE ? name : (file ?? name);
    this.packages.set(id, found);
    return { path: id + AS_MODULE, namespace: STUB };
  }

  /** A failure waits until the code needs the package, which a file that is imported on demand may never do. */
  private async loadPackage(id: string, { name, file }: PackageImport): Promise<void> {
    try {
      if (file === undefined && name !== OWN_PACKAGE && !isBuiltin(name))
        throw new Error(`Cannot find package "${name}".`);
      const isJson = loaderOf(id) === "json";
      const url = isAbsolute(id) ? pathToFileURL(id).href : id;
      this.outside.set(id, { exports: isJson ? { default: this.require(id) } : await import(url) });
    } catch (error) {
      this.outside.set(id, { error });
    }
  }

  /** The members come through CommonJS, since only that needs no list of their names, and keeps them live. */
  private stubOf(name: string): string {
    if (name === ENTRY) return `import * as entry from ${quote(this.path)}; ${HOST}.exports = entry;`;
    const isModule = name.endsWith(AS_MODULE);
    const id = name.slice(0, -(isModule ? AS_MODULE : AS_MEMBERS).length);
    const exports = `${HOST}.get(${quote(id)})`;
    if (!isModule) return `module.exports = ${exports};`;
    return `export * from ${quote(`${STUB}:${id}${AS_MEMBERS}`)}; export default ${exports}.default;`;
  }

  private async compile(file: string): Promise<OnLoadResult> {
    const loader = loaderOf(file);
    if (!loader || !this.sources.has(file))
      return { contents: `module.exports = ${HOST}.require(${quote(file)});` };
    const { text, isCommonJs } = this.sources.get(file) as SourceFile;
    if (loader === "json") return { contents: text, loader };
    const instance = instances.get(file);
    if (instance && haveSameTexts(instance.sources, sourcesFrom(file, this.sources))) {
      this.outside.set(file, instance);
      return { contents: this.stubOf(file + (isCommonJs ? AS_MEMBERS : AS_MODULE)) };
    }
    const place = `file${Object.keys(this.places).length}`;
    this.places[place] = placeOf(file);
    const keep = isCommonJs
      ? `${HOST}.keep(${quote(file)}, module.exports);`
      : `import * as ${HOST}Self from ${quote(file)}; ${HOST}.keep(${quote(file)}, ${HOST}Self);`;
    const { code } = await (await loadEsbuild()).transform(`${text}\n;${keep}`, {
      loader,
      sourcefile: pathToFileURL(file).href,
      sourcemap: "inline",
      tsconfigRaw: TSCONFIG,
      define: {
        "import.meta": `${HOST}.places.${place}.meta`,
        "require.resolve": `${HOST}.places.${place}.resolve`,
        __filename: quote(file),
        __dirname: quote(dirname(file)),
      },
    });
    return { contents: code };
  }
}

/** Runs the module at `path`, and gives its exports as `import * as` would. */
export function runModule(path: string, sources: ModuleSources): Promise<unknown> {
  return new Bundle(path, sources).run();
}
