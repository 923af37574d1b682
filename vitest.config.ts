import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // End-to-end tests use the built package, as users do: workers and the command need real files.
  resolve: { alias: { tuttiflow: fileURLToPath(new URL("dist/index.js", import.meta.url)) } },
  test: {
    include: ["{src,test,web}/**/*.test.ts"],
    globalSetup: "test/support/build.ts",
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
  },
});
