import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "./support/command.ts";

const FILES = {
  "flow.yaml": `nodes:
  log: { use: log-in, with: { path: my log.csv, value: n } }
  same: { use: ./same.mjs, from: log }
  out: { use: log-out, from: same, with: { path: out.csv } }
`,
  "my log.csv": "time_ms,n\n0,1\n100,2\n",
  "same.mjs": "export default (value) => value;\n",
  key: "secret",
  "folder/.keep": "",
};

test.each([
  [["run", "--stats", "flow.yaml"], "flow.yaml: --stats would write over"],
  [["run", "--stats", "link"], "link: --stats would write over"],
  [["run", "--stats", "folder/../same.mjs"], "--stats would write over"],
  [["run", "--stats", "out.csv"], "--stats would write over"],
  [["run", "--stats", "-"], "takes a file"],
  [["run", "--stats", "folder"], "it is a folder"],
  [["record", "flow.yaml", "take.mcap", "--stats", "take.mcap"], "--stats would write over"],
  [["record", "flow.yaml", "take.mcap", "--set", "log.path=my lug.csv"], 'Did you mean "my log.csv"?'],
  [["run", "--key", "key", "--stats", "key"], "--stats would write over"],
  [["plan", "--svg", "flow.yaml"], "--svg would write over"],
  [["plan", "--svg", "nowhere/plot.svg"], "--svg cannot write"],
  [["flow.yaml"], 'write "tutti run" before'],
  [["init", "new.json"], "ends in .yaml"],
  [["ui", "nowhere/flow.yaml"], "There is no folder nowhere"],
  [["simulate", "--bandwidth", "100"], "like 100Mbps"],
])("%j is refused, and touches nothing", async (args, message) => {
  const cwd = folderWith(FILES);
  symlinkSync("my log.csv", join(cwd, "link"));
  expect(await tutti(args, { cwd })).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
  for (const [name, text] of Object.entries(FILES)) expect(readFileSync(join(cwd, name), "utf8")).toBe(text);
  for (const name of ["out.csv", "take.mcap", "new.json"]) expect(existsSync(join(cwd, name))).toBe(false);
});

test("record and replay count the workflow's own nodes, and --stats spares the recording", async () => {
  const cwd = folderWith(FILES);
  const run = (command, ...flags) => tutti([command, "flow.yaml", "take.mcap", ...flags], { cwd });
  for (const command of ["record", "replay"]) {
    const summary = jsonLines((await run(command, "--json")).stderr).find(({ type }) => type === "summary");
    expect(Object.keys(summary.nodes)).toEqual(["log", "same", "out"]);
    expect((await run("replay", "--stats", "take.mcap")).status).toBe(2);
  }
});

test("--json stays JSON whatever characters a message holds", async () => {
  const cwd = folderWith({
    ...FILES,
    "same.mjs": 'export default (_, { warn }) => warn("a\\x7f\\x9b\\x1b");',
  });
  const { stderr } = await tutti(["run", "--json"], { cwd });
  expect(jsonLines(stderr)[0].message).toBe("a\x7f\x9b\x1b");
  expect(stderr).not.toContain("\x9b");
});

test("every command takes --json, and then gives its error as JSON", async () => {
  const cwd = folderWith({ "flow.yaml": "nodes: { a: { use: timre } }", junk: "junk" });
  const mesh = ["--key", "junk", "--join", "127.0.0.1:1"];
  const wrongUses = {
    ...Object.fromEntries(
      ["init", "setup", "run", "check", "plan", "profile", "simulate"].map((name) => [name, ["flow.yaml"]]),
    ),
    ...Object.fromEntries(["peer", "deploy", "status"].map((name) => [name, mesh])),
    ui: ["."],
    watch: ["a", ...mesh],
    inspect: ["absent.csv"],
    operators: ["timre"],
    ports: ["extra"],
    record: ["flow.yaml", "take.mcap"],
    replay: ["flow.yaml", "junk"],
    keygen: ["junk"],
    stop: ["show", ...mesh],
  };
  const commands = (await tutti(["--help"])).stdout.match(/(?<=^ {2})(?!help)[a-z]+/gm);
  expect(Object.keys(wrongUses).sort()).toEqual(commands.sort());
  for (const [command, args] of Object.entries(wrongUses)) {
    const { status, stderr } = await tutti([command, ...args, "--json"], { cwd });
    expect({ command, status, said: jsonLines(stderr) }).toMatchObject({
      command,
      status: 2,
      said: [{ type: "error", code: "mistake", message: expect.not.stringContaining("--json") }],
    });
  }
  const { stderr } = await tutti(["keygen", "key", "--json"], { cwd });
  expect(jsonLines(stderr)).toEqual([{ type: "note", message: expect.stringContaining("Wrote key") }]);
});

test("a command that can never finish fails, and says so", async () => {
  const cwd = folderWith({ ...FILES, "same.mjs": `await new Promise(() => {});\n${FILES["same.mjs"]}` });
  const { status, stderr } = await tutti(["check"], { cwd });
  expect(stderr).toContain("never settle");
  expect(status).toBe(1);
});

test("init names a command that can be pasted", async () => {
  const { stderr } = await tutti(["init", "Ann's show"], { cwd: folderWith(), env: { npm_command: "exec" } });
  expect(stderr).toContain(`npx tutti run 'Ann'\\''s show/flow.yaml'`);
});
