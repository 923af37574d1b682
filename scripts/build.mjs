import { rmSync } from "node:fs";
import { build as bundle } from "esbuild";
import { writeNotices } from "./notices.mjs";

/** Every run loads these, and one bundled file starts much faster than their many small ones. */
const BUNDLED_PACKAGES = new Set(["yaml", "commander"]);

const leaveOtherPackages = {
  name: "leave-other-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ path, kind }) =>
      kind === "entry-point" || BUNDLED_PACKAGES.has(path) ? undefined : { path, external: true },
    );
  },
};

const forNode = {
  outdir: "dist",
  bundle: true,
  platform: "node",
  target: "node20",
  // Commander is CommonJS, and requires Node's own modules.
  banner: {
    js: `import { createRequire as $createRequire } from "node:module"; const require = $createRequire(import.meta.url);`,
  },
  // The build for Node prints to standard output when LOG_STREAM or LOG_TOKENS is set.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  plugins: [leaveOtherPackages],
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
    tutti: "./src/cli/launch.ts",
    "sensor-worker": "./src/platform/worker/sensor-thread.ts",
    worker: "./src/platform/worker/thread.ts",
  },
  splitting: true,
  format: "esm",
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
