import { readFileSync } from "node:fs";
import { dirname, extname, isAbsolute } from "node:path";
import { fileURLToPath } from "node:url";
import type { BuildOptions, Loader, Metafile, OnLoadResult, OnResolveResult, PluginBuild } from "esbuild";
import { decodeText } from "../../connectors/text.ts";

/** Modules may import it where it is not installed, and always get the copy that runs them. */
export const OWN_PACKAGE = "tuttiflow";

/** No tsconfig.json is read, so that a module means the same on each peer. */
export const TSCONFIG = { compilerOptions: { experimentalDecorators: true } };

const LOADERS: Readonly<Record<string, Loader>> = {
  ".js": "js",
  ".mjs": "js",
  ".cjs": "js",
  ".ts": "ts",
  ".mts": "ts",
  ".cts": "ts",
  ".tsx": "tsx",
  ".json": "json",
  "": "js",
};

/** A package, or one of Node's own modules, that a file imports. */
export interface PackageImport {
  readonly name: string;
  /** Absent for Node's own, and where it is not installed. */
  readonly file: string | undefined;
  readonly importer: string;
  readonly kind: string;
}

interface BundleHooks {
  onPackage(found: PackageImport): OnResolveResult | Promise<OnResolveResult>;
  /** Gives the text of a file, or of a path in the namespace `STUB`. */
  onLoad(path: string, isStub: boolean): OnLoadResult | Promise<OnLoadResult>;
}

/** The namespace, and the prefix in an import, of code that no file holds. */
export const STUB = "tutti-stub";

let esbuild: Promise<typeof import("esbuild")> | undefined;

export function loadEsbuild(): Promise<typeof import("esbuild")> {
  esbuild ??= import("esbuild");
  return esbuild;
}

/** Ends esbuild's helper process. A worker thread does this early, since nothing could wait for it afterwards. */
export async function stopEsbuild(): Promise<void> {
  await (await esbuild)?.stop();
}

/** Nothing for a file that is not code, such as a native addon. */
export function loaderOf(path: string): Loader | undefined {
  return LOADERS[extname(path)];
}

/** A file's text, whatever its encoding and line ends. */
export function readSource(path: string): string {
  return decodeText(readFileSync(path)).replaceAll("\r\n", "\n");
}

/** Finds files as Node does, and also with no extension, or by a TypeScript file's compiled name. */
const AS_NODE = {
  bundle: true,
  write: false,
  logLevel: "silent",
  platform: "node",
  format: "esm",
  conditions: [],
  mainFields: ["main"],
  resolveExtensions: [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".tsx", ".json", ".node"],
  tsconfigRaw: TSCONFIG,
} as const satisfies BuildOptions;

/** The file that `import` of a name would load from `folder`. */
export async function resolveImport(name: string, folder: string): Promise<string | undefined> {
  let file: string | undefined;
  const setup = (build: PluginBuild): void =>
    build.onStart(async () => {
      file = (await build.resolve(name, { kind: "import-statement", resolveDir: folder })).path;
    });
  await (await loadEsbuild()).build({ ...AS_NODE, plugins: [{ name: "resolve", setup }] });
  return file && isAbsolute(file) ? file : undefined;
}

/** Bundles `entry`, a file or a stub, into one ES module. Rejects with esbuild's own failure. */
export async function bundle(
  entry: string,
  folder: string,
  { onPackage, onLoad }: BundleHooks,
  options: BuildOptions = {},
): Promise<{ code: string; metafile: Metafile }> {
  const setup = (build: PluginBuild): void => {
    build.onResolve({ filter: /^/ }, async ({ path: name, kind, importer, namespace, pluginData }) => {
      if (pluginData) return undefined;
      if (name.startsWith(`${STUB}:`)) return { path: name.slice(STUB.length + 1), namespace: STUB };
      if (kind === "entry-point") return { path: entry };
      const resolveDir = namespace === STUB ? folder : dirname(importer);
      const wanted = name.startsWith("file:") ? fileURLToPath(name) : name;
      const { path } = await build.resolve(wanted, { kind, resolveDir, pluginData: true });
      const file = isAbsolute(path) ? path : undefined;
      // A bare path leaves out the package's "type", so a file's own syntax says whether it is CommonJS.
      if (/^[.#]/.test(wanted) || isAbsolute(wanted)) return file === undefined ? undefined : { path: file };
      const isTypeScript = file !== undefined && loaderOf(file)?.startsWith("ts");
      return isTypeScript ? { path: file } : onPackage({ name, file, importer, kind });
    });
    build.onLoad({ filter: /^/ }, ({ path, namespace }) => onLoad(path, namespace === STUB));
  };
  const { outputFiles, metafile } = await (await loadEsbuild()).build({
    ...options,
    ...AS_NODE,
    entryPoints: [{ in: entry, out: "bundle" }],
    absWorkingDir: folder,
    metafile: true,
    plugins: [{ name: "tutti", setup }],
  });
  return { code: outputFiles[0]?.text ?? "", metafile };
}
