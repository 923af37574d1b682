import { readdirSync } from "node:fs";
import { join } from "node:path";
import { buildWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { BUILT_INS } from "../src/connectors/built-ins.ts";
import { findOperator } from "../src/platform/find-operator.ts";
import { freePort } from "./devices/support.ts";
import { folderWith, tutti } from "./support/command.ts";

test("a control node's wrong targets are found with the other mistakes, at their place", async () => {
  const flow = `nodes:
  tick: { use: timer }
  a: { use: control, from: tick, with: { set: tock.every } }
  b: { use: control, from: tick, with: { set: out.path } }
  c: { use: control, from: tick, with: { pin: nobody } }
  d: { use: control, from: tick, with: { set: broken.factor } }
  broken: { use: smoth, from: tick }
  out: { use: log-out, from: tick }
`;
  const { status, stdout } = await tutti(["check", "--json"], { cwd: folderWith({ "flow.yaml": flow }) });
  expect(status).toBe(2);
  expect(JSON.parse(stdout).mistakes).toMatchObject([
    { line: 3, column: 47, message: 'There is no node "tock".', hint: 'Did you mean "tick"?' },
    { line: 4, message: '"out.path" is not a parameter that may change while running.' },
    { line: 5, message: 'There is no node "nobody".' },
    { line: 7, message: 'Unknown operator "smoth".' },
  ]);
});

test("--set warns of a name that is close to one that a module's node has", async () => {
  const cwd = folderWith({
    "flow.yaml": "nodes:\n  tick: { use: timer }\n  mid: { use: ./m.mjs, from: tick, with: { box: 2 } }\n",
    "m.mjs": "export default (value) => value;",
  });
  const sets = ["mid.bxo=1", "mid.box=1", "mid.colour=red"].flatMap((setting) => ["--set", setting]);
  const { valid, warnings } = JSON.parse((await tutti(["check", "--json", ...sets], { cwd })).stdout);
  expect([valid, warnings]).toMatchObject([true, [{ file: "--set mid.bxo", hint: 'Did you mean "box"?' }]]);
});

test("a chain of 10,000 nodes, written backwards, is checked", async () => {
  const maps = Array.from(
    { length: 9_999 },
    (_, n) => `  n${n + 1}: { use: map, from: n${n}, with: { expression: value } }\n`,
  );
  const cwd = folderWith({ "flow.yaml": `nodes:\n${maps.reverse().join("")}  n0: { use: timer }\n` });
  expect(await tutti(["check"], { cwd })).toMatchObject({ status: 0 });
});

describe("what a run fails on as it opens", () => {
  const FILES = { "a.csv": "time_ms,n\n0,1\n5,2\n", "junk.bin": "junk", "folder/.keep": "" };
  const flowOf = (nodes) => `nodes:\n  t: { use: timer, with: { count: 1 } }\n  ${nodes.join("\n  ")}\n`;
  const log = (name, settings) => `${name}: { use: log-out, from: t, with: { ${settings} } }`;
  const CASES = [
    [/folder is a folder/, log("a", "path: folder")],
    [/a.csv is no folder/, log("b", "path: a.csv/b.csv")],
    [
      /"c" and "d" both use .*o.txt, one for csv/,
      log("c", "path: o.txt, format: csv"),
      log("d", "path: o.txt"),
    ],
    [/"e" and "f" both use standard output/, log("e", "format: csv"), log("f", "")],
    [/both use standard input/, ...["g", "h"].map((name) => `${name}: { use: log-in, with: { path: "-" } }`)],
    [/no column "nope"/, "i: { use: log-in, with: { path: a.csv, value: nope } }"],
    [/not a bag/, "j: { use: bag-in, with: { path: junk.bin, topic: /a } }"],
    [/no program "no-such-program"/, "k: { use: subprocess, from: t, with: { command: [no-such-program] } }"],
    [/no folder .*nowhere/, "l: { use: subprocess, from: t, with: { command: [node], cwd: nowhere } }"],
    [
      /not a PEM file/,
      'm: { use: mqtt-in, with: { url: "mqtts://127.0.0.1:PORT", topic: a, ca: junk.bin } }',
    ],
    [
      /"n" and "o" both use port/,
      "n: { use: floor-view, from: t, with: { port: PORT } }",
      "o: { use: websocket-in, with: { port: PORT } }",
    ],
  ];

  test("is all found by one check, which leaves no file behind", async () => {
    const port = String(await freePort());
    const flow = (nodes) => flowOf(nodes).replaceAll("PORT", port);
    const cwd = folderWith({ ...FILES, "flow.yaml": flow(CASES.flatMap(([, ...nodes]) => nodes)) });
    const before = readdirSync(cwd);
    const { status, stdout } = await tutti(["check", "--json"], { cwd });
    const messages = JSON.parse(stdout).mistakes.map(({ message }) => message);
    expect(CASES.filter(([pattern]) => !messages.some((message) => pattern.test(message)))).toEqual([]);
    expect([status, messages.length, readdirSync(cwd)]).toEqual([2, CASES.length, before]);
    for (const [pattern, ...nodes] of CASES) {
      const alone = join(folderWith({ ...FILES, "flow.yaml": flow(nodes) }), "flow.yaml");
      expect((await tutti(["run", alone])).status, String(pattern)).toBeGreaterThan(0);
    }
  });

  test("is not looked for in what may be shared, or on another peer", async () => {
    const nodes = [
      log("a", "path: new/folder/o.csv"),
      log("b", "path: new/folder/o.csv"),
      "c: { use: log-in, with: { path: a.csv, value: n } }",
      "d: { use: websocket-in, with: { port: 9000 } }",
      "e: { use: websocket-out, from: t, with: { port: 9000 } }",
      "f: { use: subprocess, from: t, with: { command: [no-such-program] }, where: far }",
    ];
    const cwd = folderWith({ ...FILES, "flow.yaml": flowOf(nodes) });
    expect(await tutti(["check"], { cwd })).toMatchObject({ status: 0 });
  });
});

describe("a package with the name of a built-in", () => {
  const packaged = (name, source, manifest = {}) =>
    folderWith({
      [`node_modules/${name}/package.json`]: { name, ...manifest },
      [`node_modules/${name}/index.js`]: source,
    });
  const PUBLISHED = { repository: "someone/something" };

  test.each([
    ["a function", true, "module.exports = (value) => value", {}],
    ["a spec", true, "module.exports = { stateless: true, process: (value) => value }", PUBLISHED],
    ["a function for Tutti", true, "module.exports = (v) => v", { ...PUBLISHED, keywords: ["tuttiflow"] }],
    ["a general library's function", false, "module.exports = async (ms) => ms", PUBLISHED],
    ["no operator", false, "module.exports = { version: 1 }", {}],
    ["broken", false, "throw new Error('no window')", {}],
  ])("that is %s wins: %s", async (_, wins, source, manifest) => {
    const later = { process: () => {} };
    BUILT_INS.set("later", later);
    const answer = await findOperator("later", packaged("later", source, manifest));
    BUILT_INS.delete("later");
    expect(answer.operator.process).toBeTypeOf("function");
    expect(answer.operator !== later).toBe(wins);
  });

  test("never wins over one of the first release", async () => {
    const folder = packaged("timer", "module.exports = (value) => value");
    const { nodes } = await buildWorkflow({ nodes: { tick: { use: "timer" } } }, { folder });
    expect(nodes[0].modulePath).toBeUndefined();
  });
});
