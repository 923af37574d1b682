import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadOperatorModule } from "../src/platform/load-module.ts";
import { OperatorFolders } from "../src/platform/mesh/operator-folders.ts";
import { hashModule } from "../src/platform/modules/module-sources.ts";
import { linkNeeds, packModule } from "../src/platform/modules/pack-module.ts";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";

const load = (folder, name) => loadOperatorModule(join(folder, name));
const call = async (files, name) => (await load(folderWith(files), name)).process();
const flowUsing = (use, timer = "count: 1, live: false") =>
  `nodes:\n  t: { use: timer, with: { ${timer} } }\n  m: { use: ${use}, from: t }\n  out: { use: log-out, from: m }`;

describe("a module does what it would under Node", () => {
  test("each file knows its own place, and finds its own packages", async () => {
    const files = {
      "a.mjs": `#!/usr/bin/env node
        import { readFileSync } from "node:fs";
        import b from "./lib/b.mjs";
        import c from "./lib/c.cjs";
        import table from "./table.json" with { type: "json" };
        import which from "which";
        const computed = "./lib/" .concat("late.mjs");
        export default async () => [
          readFileSync(new URL("n.txt", import.meta.url), "utf8"), b, c, table.n, which,
          (await import(computed)).late, (await import("which")).default,
          await import("absent").catch(() => "optional"),
          await import("./lib/needy.mjs").catch((error) => error.message),
        ];`,
      "n.txt": "top",
      "table.json": { n: 3 },
      "lib/n.txt": "lib",
      "lib/late.mjs": "export const late = 4;",
      "lib/needy.mjs": 'import "absent";',
      "lib/b.mjs": `import { readFileSync } from "fs";
        import which from "which";
        const __dirname = import.meta.dirname;
        export default [readFileSync(__dirname + "/n.txt", "utf8"), which];`,
      "lib/c.cjs": `const read = (path) => require("fs").readFileSync(path, "utf8");
        module.exports = [read(__dirname + "/n.txt"), read(require.resolve("./n.txt")), require("which")];`,
      "node_modules/which/index.js": 'module.exports = "outer";',
      "lib/node_modules/which/index.js": 'module.exports = "inner";',
      "flow.yaml": flowUsing("./a.mjs"),
    };
    const { stdout, stderr } = await tutti(["run", "--quiet"], { cwd: folderWith(files) });
    const places = ["top", ["lib", "inner"], ["lib", "lib", "inner"], 3, "outer", 4, "outer"];
    expect([stderr, jsonLines(stdout)[0]?.value]).toEqual([
      "",
      [...places, "optional", 'Cannot find package "absent".'],
    ]);
  });

  test.each([
    ["shared.mjs", "export let n = 0; export default () => ++n;", "import add, { n } from", "add(), n"],
    [
      "shared.ts",
      "export let n: number = 0; export default () => ++n;",
      "import add, * as s from",
      "add(), s.n",
    ],
    ["shared.cjs", "exports.n = 0; exports.add = () => ++exports.n;", "import s from", "s.add(), s.n"],
  ])("two modules share the variables of %s, until it is edited", async (name, shared, imports, body) => {
    const source = `${imports} "./${name}"; export default () => [${body}];`;
    const folder = folderWith({ [name]: shared, "a.mjs": source, "b.mjs": source });
    const calls = async () => [
      (await load(folder, "a.mjs")).process(),
      (await load(folder, "b.mjs")).process(),
    ];
    expect((await calls()).flat()).toEqual([1, 1, 2, 2]);
    writeFileSync(join(folder, "a.mjs"), `${source}\n`);
    expect((await calls()).flat()).toEqual([3, 3, 4, 4]);
    writeFileSync(join(folder, name), shared.replace("0", "10"));
    expect((await calls()).flat()).toEqual([11, 11, 12, 12]);
  });

  test.each([
    ["main.mjs", "export const n = 1; export default 2; export { n as m }; await null;"],
    ["main.cjs", "exports.n = 1; exports.m = 1; exports.valueOf = () => 2;"],
  ])("a package whose file is %s gives its names and its default", async (main, source) => {
    const files = {
      "node_modules/kit/package.json": { main },
      [`node_modules/kit/${main}`]: source,
      "a.mjs":
        'import two, { n } from "kit"; import * as all from "kit"; export default () => [+two, n, all.m];',
    };
    expect(await call(files, "a.mjs")).toEqual([2, 1, 1]);
  });

  test.each([
    ["loose CommonJS", "a.cjs", "module.exports = function () { return (function () { return !!this })() }"],
    ["a strict ES module", "a.mjs", "export default function () { return (function () { return !this })() }"],
    ["CommonJS in a package of ES modules", "a.js", "module.exports = () => true"],
    ["members with no default", "a.mjs", "export const process = () => true"],
    [
      "a circle of imports",
      "a.ts",
      'import { b } from "./b.js"; export const a = true; export default () => b()',
    ],
    ["an import for its effect", "a.js", 'import "./effect.js"; export default () => globalThis.effect'],
  ])("%s", async (_, name, source) => {
    const others = {
      "package.json": { type: "module", sideEffects: false },
      "tsconfig.json": "{ broken",
      "b.ts": 'import { a } from "./a.ts"; export const b = () => a',
      "effect.js": "globalThis.effect = true",
    };
    expect(await call({ ...others, [name]: source }, name)).toBe(true);
  });
});

test("a failure is placed in the file that has it", async () => {
  const importing = (name) => `import { by } from "./${name}";\n\nexport default (n: number) => by(n);`;
  const cwd = folderWith({
    "a.ts": importing("broken"),
    "broken.ts": "// One\nexport const by = (;",
    "b.ts": importing("throws"),
    "throws.ts": "// One\n// Two\nexport const by = JSON.parse('{');",
    "c.ts": importing("absent"),
    "d #1.ts":
      "interface A {\n  a: 1;\n}\n\nexport default (n: A) => {\n  throw new Error((collect(), 'no'));\n};\nimport { collect } from './collect.js';",
    // The source map must outlast a collection.
    "collect.js": `import v8 from "node:v8"; import vm from "node:vm";
      v8.setFlagsFromString("--expose-gc"); export const collect = vm.runInNewContext("gc");`,
    "bad.yaml": "nodes: { a: { use: ./a.ts }, b: { use: ./b.ts }, c: { use: ./c.ts } }",
    "flow.yaml": flowUsing('"./d #1.ts"'),
  });
  expect((await tutti(["check", "bad.yaml"], { cwd })).stderr).toMatch(
    /broken.ts:2:20\..*throws.ts:3:24\..*resolve ".\/absent".*c.ts:1:20\./s,
  );
  for (const thread of ["main", "worker"]) {
    const { stderr } = await tutti(["run", "--set", `m.thread=${thread}`], { cwd });
    expect(stderr).toContain(`no (${join(cwd, "d #1.ts")}:6:9)`);
  }
});

test("--watch takes in an edit to a file that a module imports, also one that mends it", async () => {
  const cwd = folderWith({
    "m.ts": 'import { n } from "./lib/n"; export default () => n;',
    "lib/n.ts": "export const n = 111;",
    "flow.yaml": flowUsing("./m.ts", "every: 20ms"),
  });
  const { waitFor } = startTutti(["run", "--watch"], { cwd });
  await waitFor("stdout", /"value":111/);
  writeFileSync(join(cwd, "lib/n.ts"), "export const n = ;");
  await waitFor("stderr", /refused.*n\.ts:1:18/s);
  writeFileSync(join(cwd, "lib/n.ts"), "export const n = 222;");
  await waitFor("stdout", /"value":222/);
});

describe("for other peers", () => {
  test("the hash covers an import that no pattern would find", async () => {
    const hashWith = (n) =>
      hashModule(
        join(
          folderWith({
            "package.json": { imports: { "#gain": "./gain.mjs" } },
            "a.mjs": 'export { default } from /* the gain */ "#gain";',
            "gain.mjs": `export default () => ${n};`,
          }),
          "a.mjs",
        ),
      );
    expect(await hashWith(1)).toBe(await hashWith(1));
    expect(await hashWith(1)).not.toBe(await hashWith(2));
  });

  test("a module is still found by the hash that the first release stored", async () => {
    const files = {
      "a.ts": 'import type { N } from "./n"; export default (n: N) => n;',
      "n.ts": "export type N = 1;",
    };
    const texts = Object.values(files).map((text) => `${text.length}\0${text}`);
    const stored = createHash("sha256").update(texts.join("")).digest("hex");
    const folder = folderWith(files);
    expect(await new OperatorFolders([folder]).index()("./a.ts", stored)).toBe(join(folder, "a.ts"));
  });

  const NATIVE = {
    "node_modules/fast/package.json": { optionalDependencies: { "fast-linux": "1" } },
    "node_modules/fast/index.js": "module.exports = 100;",
    "node_modules/fast-linux/build/addon.node": "",
  };

  test("a packed module runs with none of its files, and needs only its native packages", async () => {
    const home = folderWith({
      ...NATIVE,
      "node_modules/pure/index.js": 'module.exports = require("path").basename("/a/10") * require("./one");',
      "node_modules/pure/one.json": "1",
      "spec.cjs": 'module.exports = (process) => require("tuttiflow").defineOperator({ process });',
      "a.ts": `import fast from "fast"; import pure from "pure"; import spec from "./spec.cjs";
        export default spec((n: number) => n + pure + fast);`,
    });
    const packed = await packModule(join(home, "a.ts"));
    expect(packed.needs).toEqual(["fast"]);
    expect(packed.code).not.toContain(home);
    const file = join(folderWith({ "module.mjs": packed.code }), "module.mjs");
    const [bare, equipped] = [folderWith(), folderWith(NATIVE)];
    expect(() => linkNeeds(file, packed.needs, [bare])).toThrow('"fast", which cannot travel');
    linkNeeds(file, packed.needs, [bare, equipped]);
    const cwd = folderWith({ "flow.yaml": flowUsing(linkNeeds(file, packed.needs, [equipped])) });
    const { stdout, stderr } = await tutti(["run", "--set", "m.thread=worker"], { cwd });
    expect(jsonLines(stdout), stderr).toMatchObject([{ value: 110 }]);
  });

  test("a module with an addon of its own cannot be packed", async () => {
    const home = folderWith({ "a.cjs": 'module.exports = require("./x.node");', "x.node": "" });
    await expect(packModule(join(home, "a.cjs"))).rejects.toThrow("x.node is not code");
  });
});
