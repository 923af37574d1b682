import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const built = (file) => fileURLToPath(new URL(`dist/${file}`, import.meta.url));

export default defineConfig({
  // End-to-end tests use the built package, as users do: workers and the command need real files.
  resolve: { alias: { "tuttiflow/planner": built("planner.js"), tuttiflow: built("index.js") } },
  test: {
    include: ["{src,test,web}/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
