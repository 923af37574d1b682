import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folderWith, jsonLines } from "./support/command.ts";
import { lacksProgram } from "./support/needs.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const run = (cwd, program, ...args) => promisify(execFile)(program, args, { cwd });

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
