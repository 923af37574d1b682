import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const built = (file) => fileURLToPath(new URL(`dist/${file}`, import.meta.url));

/** Each of these starts many processes or browsers. Together they would take `npm test` past ten minutes. */
const SLOW = [
  "test/bad-nodes.test.ts",
  "test/devices/show-pages.test.ts",
  "test/editor-editing.test.ts",
  "test/editor-views.test.ts",
  "test/editor-views-mesh.test.ts",
  "test/fuzz/fuzz.test.ts",
  "test/links/failover.test.ts",
  "test/mesh-deploy.test.ts",
  "test/mesh-run.test.ts",
  "test/parallel.test.ts",
];

export default defineConfig(({ mode }) => ({
  // End-to-end tests use the built package, as users do: workers and the command need real files.
  resolve: { alias: { "tuttiflow/planner": built("planner.js"), tuttiflow: built("index.js") } },
  test: {
    include: mode === "slow" ? SLOW : ["{src,test,web}/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(mode === "test" ? SLOW : [])],
    globalSetup: "test/support/build.ts",
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
}));
