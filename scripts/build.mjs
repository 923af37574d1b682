import { rmSync } from "node:fs";
import { build } from "esbuild";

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

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    index: "./src/index.ts",
    tutti: "./src/cli/main.ts",
    "sensor-worker": "./src/host/worker/sensor-thread.ts",
    worker: "./src/host/worker/thread.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // The bundled packages are CommonJS, and require Node's own modules.
  banner: {
    js: 'import { createRequire as createBundleRequire } from "node:module"; const require = createBundleRequire(import.meta.url);',
  },
  // The build for Node prints to standard output when LOG_STREAM or LOG_TOKENS is set.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  plugins: [leaveOtherPackages],
  logLevel: "warning",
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
