import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { satisfies } from "semver";
import { expect, test } from "vitest";
import { folderWith, jsonLines } from "./support/command.ts";
import { lacksProgram } from "./support/needs.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });

test.each(["20.19.0", "22.12.0", "24.0.0"])("npm warns of no package's engine on Node %s", (node) => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  // Those for WebAssembly as a processor are installed on no real one.
  const unfit = Object.entries(packages).filter(
    ([, { engines, cpu }]) => !satisfies(node, engines?.node ?? "*") && !cpu?.includes("wasm32"),
  );
  expect(unfit.map(([path]) => path)).toEqual([]);
});

test("`npx tutti` in a clone builds only if there is no build", async () => {
  const cwd = folderWith({ "package.json": { scripts: { build: "echo building" } } });
  const prepare = (npm_command) =>
    promisify(execFile)(process.execPath, [join(ROOT, "scripts/prepare.mjs")], {
      cwd,
      env: { ...process.env, npm_command },
    }).then(({ stdout }) => stdout.includes("building"));
  expect(await prepare("exec")).toBe(true);
  mkdirSync(join(cwd, "dist"));
  writeFileSync(join(cwd, "dist/tutti.js"), "");
  expect([await prepare("exec"), await prepare("install")]).toEqual([false, true]);
});

test.skipIf(lacksProgram("git"))(
  "the packed package starts a workflow, runs it on a worker, and types a program",
  async () => {
    // Packing builds afresh, so it works on a copy: other tests are using this checkout's build.
    const source = folderWith();
    const { stdout: tracked } = await run(
      ROOT,
      "git",
      "ls-files",
      "--cached",
      "--others",
      "--exclude-standard",
    );
    for (const file of tracked.trim().split("\n")) cpSync(join(ROOT, file), join(source, file));
    symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
    const cwd = folderWith({
      "package.json": { type: "module" },
      "node_modules/tuttiflow/.keep": "",
      "double.ts": `import { defineOperator } from "tuttiflow";
      export default defineOperator({
        params: { by: { type: "number", default: 2, summary: "The factor." } },
        process: (value: number, { params }) => value * params.by,
      });`,
      "worker.yaml": `nodes:
      s: { use: signal, with: { count: 3, live: false } }
      double: { use: ./double.ts, from: s, thread: worker }
      out: { use: log-out, from: double }`,
    });
    await run(source, "npm", "pack", "--pack-destination", cwd);
    const { name, version, bin, dependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
    await run(
      cwd,
      "tar",
      "xzf",
      `${name}-${version}.tgz`,
      "--strip-components=1",
      "-C",
      "node_modules/tuttiflow",
    );
    // Only what it declares is within reach, and no registry is needed.
    for (const dependency of Object.keys(dependencies)) {
      mkdirSync(join(cwd, "node_modules", dependency, ".."), { recursive: true });
      symlinkSync(join(ROOT, "node_modules", dependency), join(cwd, "node_modules", dependency));
    }
    const tutti = (...args) => run(cwd, process.execPath, join("node_modules/tuttiflow", bin.tutti), ...args);

    await tutti("init");
    expect(jsonLines((await tutti("run")).stdout).length).toBeGreaterThan(0);
    expect(jsonLines((await tutti("run", "worker.yaml")).stdout)).toHaveLength(3);
    writeFileSync(
      join(cwd, "tsconfig.json"),
      JSON.stringify({ compilerOptions: { module: "nodenext", strict: true, noEmit: true } }),
    );
    expect((await run(cwd, join(ROOT, "node_modules/.bin/tsc"))).stdout).toBe("");
  },
  180_000,
);
