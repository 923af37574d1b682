import { createHash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { init as lexerReady, parse } from "es-module-lexer";
import { build as bundle } from "esbuild";
import { writeNotices } from "./notices.mjs";

/** Every run loads the first three, and one file starts faster than their many. The last imports `when-exit`, below. */
const BUNDLED_PACKAGES = new Set(["yaml", "commander", "encoding-japanese", "atomically"]);

/** What is bundled in place of these imports of those packages. */
const STAND_INS = {
  // Only its detector is used, and unpacking its Japanese tables would add a tenth to a short run.
  "./encoding-convert": "module.exports = {};",
  // It raises each signal again, and Tutti takes a second Ctrl-C as an order to end at once.
  "when-exit": 'export default (cleanUp) => process.once("exit", cleanUp);',
};

const useStandIns = {
  name: "use-stand-ins",
  setup(bundler) {
    const filter = new RegExp(`^(?:${Object.keys(STAND_INS).join("|")})$`);
    bundler.onResolve({ filter }, ({ path }) => ({ path, namespace: "stand-in" }));
    bundler.onLoad({ filter, namespace: "stand-in" }, ({ path }) => ({ contents: STAND_INS[path] }));
  },
};

/**
 * libp2p goes in with all that it imports. A mesh command then starts sooner, and users get the very versions that
 * were tested, with the `overrides` of package.json, which npm applies only in a clone.
 */
const MESH_PACKAGES = /^(?:libp2p$|@libp2p\/|@multiformats\/|multiformats\/)/;

function isBundled({ path, kind, importer }) {
  const isWithinPackage = /[/\\]node_modules[/\\]/.test(importer) && !importer.startsWith(resolve("src"));
  return kind === "entry-point" || isWithinPackage || BUNDLED_PACKAGES.has(path) || MESH_PACKAGES.test(path);
}

const leaveOtherPackages = {
  name: "leave-other-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, (found) =>
      isBundled(found) ? undefined : { path: found.path, external: true },
    );
  },
};

/** The command reads its whole script at each start, so it finds the mesh's packages in a file of their own. */
const meshPackages = new Set();
const setMeshPackagesApart = {
  name: "set-mesh-packages-apart",
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/mesh-packages\.cjs$/ }, ({ path }) => ({ path, external: true }));
    bundler.onResolve({ filter: MESH_PACKAGES }, ({ path }) => ({ path, namespace: "apart" }));
    bundler.onLoad({ filter: /./, namespace: "apart" }, ({ path }) => {
      meshPackages.add(path);
      return { contents: `module.exports = require("./mesh-packages.cjs")["${path}"]();` };
    });
  },
};

const forNode = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  // The build for Node prints to standard output when LOG_STREAM or LOG_TOKENS is set.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  plugins: [useStandIns, leaveOtherPackages],
  logLevel: "warning",
};

const inputs = new Set();

async function build(options) {
  const result = await bundle({ ...options, metafile: true });
  for (const input of Object.keys(result.metafile.inputs)) inputs.add(input);
  return result;
}

rmSync("dist", { recursive: true, force: true });
await build({
  ...forNode,
  entryPoints: {
    index: "./src/index.ts",
    "log-worker": "./src/connectors/logs/numeric/job-thread.ts",
    watchdog: "./src/platform/guard/watchdog.ts",
    worker: "./src/platform/worker/thread.ts",
    "worker-process": "./src/platform/worker/process.ts",
  },
  splitting: true,
  format: "esm",
});

// Node 20 can cache the compiled code only of a classic script, and without that cache a short run takes over twice
// as long. So the command is one such script: a function that src/cli/launch.ts calls with what a module would have.
const { outputFiles } = await build({
  ...forNode,
  entryPoints: ["./src/cli/main.ts"],
  format: "cjs",
  define: { "import.meta": "$importMeta" },
  plugins: [setMeshPackagesApart, ...forNode.plugins],
  minifyWhitespace: true,
  lineLimit: 200,
  write: false,
});
const loaders = [...meshPackages].map((name) => `exports["${name}"] = () => require("${name}");`);
await build({
  ...forNode,
  stdin: { contents: loaders.join("\n"), resolveDir: "." },
  conditions: ["module-sync", "module"],
  outdir: undefined,
  outfile: "dist/mesh-packages.cjs",
  format: "cjs",
});
await lexerReady;
// A script of plain ASCII is read without decoding, which saves a tenth of a short run. esbuild escapes all but
// regular expressions and `String.raw`, which the source uses only for those. An escape means the same there.
const escaped = (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`;
const text = outputFiles[0].text.replace(/[\x80-\uffff]/g, escaped);
const starts = parse(text)[0].map(({ ss }) => ss);
const body = [0, ...starts].map((start, index) => text.slice(start, starts[index])).join("$");
writeFileSync("dist/command.js", `(function (require, $import, $importMeta) {"use strict";${body}})`);
await build({
  ...forNode,
  entryPoints: { tutti: "./src/cli/launch.ts" },
  format: "esm",
  define: { BUILD_HASH: JSON.stringify(createHash("sha256").update(body).digest("hex")) },
});

// Apart from the rest, with nothing of Node's in it, so that a browser can load it.
await build({
  entryPoints: { planner: "./src/planner/index.ts" },
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "browser",
  target: "es2023",
  logLevel: "warning",
});

// The editor's page, with React and the rest bundled in, so that it needs no internet.
await build({
  entryPoints: ["main.tsx", "main.css", "index.html", "icon.svg"].map((name) => `./web/${name}`),
  outdir: "dist/web",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2023",
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
});

writeNotices(inputs, "dist/THIRD-PARTY-NOTICES.txt");
