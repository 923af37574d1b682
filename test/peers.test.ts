import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Grants } from "../src/platform/mesh/grants.ts";
import { parseSettings, readSettings } from "../src/platform/mesh/settings-file.ts";
import { SAMPLES } from "./compatibility/samples.ts";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";
import { end, eventually, meshIn } from "./support/mesh.ts";

const NATIVE = {
  "node_modules/fast/index.js": "module.exports = 100;",
  "node_modules/fast/addon.node": "",
};

/** The deployer's files, which no peer can see. */
function projectWith(module, files = {}) {
  const nodes = {
    tick: { use: "timer", with: { every: "50ms" } },
    mine: { use: "./mine.ts", from: "tick", thread: "worker" },
    out: { use: "log-out", from: "mine" },
  };
  return join(folderWith({ "flow.yaml": { nodes }, "mine.ts": module, ...files }), "flow.yaml");
}

const IMPORTS = {
  "word.ts": 'export const word = "brought";',
  "node_modules/pure/index.js": "exports.n = 7;",
};
const MINE = 'import { n } from "pure"; import { word } from "./word"; export default () => word + n;';
const SHOWS = ["--allow", "device:stdout"];
const CODE = ["--allow", "code", ...SHOWS];

describe("code travels", { timeout: 120_000 }, () => {
  test("to a peer that joins after the deployer has left, and outlasts a restart of all", async () => {
    const mesh = meshIn();
    const flow = projectWith(MINE, IMPORTS);
    const plain = await mesh.peer(["--state", "plain"]);
    const { stderr } = await mesh.succeed(["deploy", flow], plain);
    expect(stderr).toContain("(--operators DIR, or --allow code)");
    rmSync(join(flow, ".."), { recursive: true });

    const late = await mesh.peer([...CODE, "--state", "late"], plain);
    await eventually(() => expect(late.values()).toContain("brought7"));
    expect(readdirSync(join(mesh.cwd, "plain"))).not.toContain("code");
    await Promise.all([end(plain, "SIGKILL"), end(late, "SIGKILL")]);

    // The only copy is on a peer that comes back last, and that cannot show the results itself.
    const first = await mesh.peer([...CODE, "--state", "plain"]);
    const { stdout } = await mesh.succeed(["status"], first);
    expect(stdout).toContain('no peer within its reach has the code of "./mine.ts"');
    expect(first.id).toBe(plain.id);
    const holder = await mesh.peer(["--allow", "code", "--state", "late"], first);
    await eventually(() => expect(existsSync(join(mesh.cwd, "plain", "code"))).toBe(true));
    await end(holder);
    const seen = first.values().length;
    await eventually(() => expect(first.values().slice(seen + 20)).toContain("brought7"));
  });

  test("a native package is a need of the peer", async () => {
    const mesh = meshIn(
      Object.fromEntries(Object.entries(NATIVE).map(([name, text]) => [`ops/${name}`, text])),
    );
    const flow = projectWith('import fast from "fast"; export default () => fast + 1;', NATIVE);
    const temporary = folderWith();
    const bare = await mesh.peer(CODE, undefined, { env: { TMPDIR: temporary } });
    const { stderr } = await mesh.succeed(["deploy", flow], bare);
    expect(stderr).toContain(
      `it lacks the package "fast", which cannot travel (npm install fast, in ${mesh.cwd})`,
    );
    const equipped = await mesh.peer([...CODE, "--operators", "ops"], bare);
    await eventually(() => expect([...bare.values(), ...equipped.values()]).toContain(101));
    const copies = () => readdirSync(temporary).filter((name) => name.startsWith("tutti-code-"));
    expect(copies()).toHaveLength(1);
    await end(bare);
    expect(copies()).toEqual([]);
  });

  test("a peer without the grant never loads it, an edit brings new code, and a run ends with its peer", async () => {
    const mesh = meshIn();
    const module = (word) => `console.error("loaded in", process.pid); export default () => "${word}";`;
    const nodes = {
      tick: { use: "timer", with: { every: "50ms" } },
      mine: { use: "./mine.ts", from: "tick", where: "far" },
      out: { use: "log-out", from: "mine" },
    };
    const home = folderWith({ "flow.yaml": { nodes }, "mine.ts": module("old") });
    const plain = await mesh.peer(["--tag", "far"]);
    const trusting = await mesh.peer(["--tag", "far", "--allow", "code"], plain);
    const run = await mesh.run([join(home, "flow.yaml"), "--watch"], plain);
    await eventually(() => expect(run.values()).toContain("old"));
    writeFileSync(join(home, "mine.ts"), module("new"));
    await eventually(() => expect(run.values()).toContain("new"));
    expect(trusting.output.stderr).toContain("loaded in");
    expect(plain.output.stderr).not.toContain("loaded in");
    // As when one signal stops a whole service: the run's end must still pass the node on the other peer.
    const ends = await Promise.all([end(trusting), end(run)]);
    expect(
      ends.map(({ status }) => status),
      run.output.stderr,
    ).toEqual([0, 0]);
  });

  test("neither an operator nor the editor's page can have the grant", async () => {
    expect(new Grants(["code"], { secret: [], readOnly: [] }).refusalOf("code")).toMatch("does not allow");
    const { status, stderr } = await tutti(["ui", "--allow", "code"], { cwd: folderWith() });
    expect([status, stderr]).toEqual([2, expect.stringContaining("--allow code is for peers")]);
  });
});

describe("settings", { timeout: 120_000 }, () => {
  const COUNT = {
    nodes: { tick: { use: "timer", with: { count: 1 } }, out: { use: "log-out", from: "tick" } },
  };

  test("a file and the environment stand for the flags, and a plain run stays alone", async () => {
    const writer = (path) => ({ nodes: { ...COUNT.nodes, out: { ...COUNT.nodes.out, with: { path } } } });
    const { cwd } = meshIn({
      "etc/peer.yaml": "version: 1\nname: booth\nkey: ../key\ntags: big\nallow: [write:.]\n",
      "flow.yaml": COUNT,
      "grab.yaml": writer("etc/peer.yaml"),
    });
    const peer = startTutti(["peer", "--settings", "etc/peer.yaml", "--tag", "loud"], { cwd });
    const [, address] = await peer.waitFor("stderr", /Peer booth is ready on (\S+)/);
    const env = { TUTTI_KEY: "key", TUTTI_JOIN: `127.0.0.1:1, ${address}` };
    const byText = { ...env, TUTTI_KEY: readFileSync(join(cwd, "key"), "utf8") };
    const [status, alone, joined, grab] = await Promise.all([
      tutti(["status", "--json"], { cwd, env: byText }),
      tutti(["run"], { cwd, env: { TUTTI_KEY: "missing", TUTTI_JOIN: "no address" } }),
      tutti(["run", "--mesh", "--name", "laptop"], { cwd, env }),
      tutti(["deploy", "grab.yaml"], { cwd, env }),
    ]);
    expect(JSON.parse(status.stdout).peers).toContainEqual(
      expect.objectContaining({ name: "booth", tags: ["big", "loud"] }),
    );
    expect([alone.status, alone.stderr]).toEqual([0, expect.not.stringContaining("Peer")]);
    expect([joined.status, joined.stderr]).toEqual([0, expect.stringContaining("Peer laptop is ready")]);
    expect(grab.stderr).toMatch(/peer booth: no workflow may write \S+peer.yaml/);
  });

  test("a key that was pasted in part is not shown, and no grant gives it away", async () => {
    const env = { TUTTI_KEY: "ab".repeat(32), TUTTI_JOIN: "127.0.0.1:1" };
    const { status, stderr } = await tutti(["status"], { cwd: folderWith(), env });
    expect([status, stderr]).toEqual([2, expect.stringContaining("This is not a mesh key")]);
    expect(stderr).not.toContain("abab");
    expect(() => new Grants(["env:TUTTI_KEY"], { secret: [], readOnly: [] })).toThrow("No workflow may read");
  });

  test("the file that 0.2.0 read is still read", async () => {
    expect(await readSettings(join(SAMPLES, "0.2.0/peer/peer.yaml"))).toMatchObject({
      name: "booth",
      listen: "0.0.0.0:7400",
      join: ["wings.local:7400"],
      mdns: false,
      tags: ["big"],
      allow: ["code", "net:192.168.1.50:*"],
      bandwidth: 2 ** 20,
      metrics: "9100",
    });
  });

  test("paths start from the file's folder", () => {
    const text =
      "version: 1\nstate: kept\nallow: [read:data, exec:python3, exec:./run.sh, code]\nbandwidth: 1KB/s";
    expect(parseSettings(text, "/srv/peer.yaml")).toEqual({
      state: "/srv/kept",
      allow: ["read:/srv/data", "exec:python3", "exec:/srv/./run.sh", "code"],
      bandwidth: 1024,
    });
  });

  test.each([
    [
      "name: booth",
      'p.yaml:1:1: A peer\'s settings are a map that gives its version.\n  Begin it with "version: 1"',
    ],
    ["version: 2\nnew: 1", "p.yaml:1:10: The version is 2"],
    ["version: 1\nnodes: {}", "This is a workflow"],
    ["version: 1\ntag: big", 'p.yaml:2:1: Unknown key "tag".\n  Did you mean "tags"?'],
    ["version: 1\nallow:\n  - code\n  - all", 'p.yaml:4:5: "all" is not a grant.'],
    ["version: 1\njoin: [booth]", 'p.yaml:2:8: The address "booth" is not HOST:PORT'],
    ["version: 1\nname: two words", 'p.yaml:2:7: "two words" cannot be a peer\'s name.'],
  ])("%j is refused", (text, message) => {
    expect(() => parseSettings(text, "p.yaml")).toThrow(message);
  });
});

test("the grants that check prints are enough", { timeout: 120_000 }, async () => {
  const nodes = {
    rows: { use: "log-in", with: { path: "data/in.csv" } },
    mine: { use: "./mine.ts", from: "rows", with: { word: "${WORD}" } },
    out: { use: "log-out", from: "mine", with: { path: "my logs/out.jsonl" } },
  };
  const home = folderWith({
    "flow.yaml": { nodes },
    "mine.ts": "export default (_, { params }) => params.word;",
  });
  const [text, json] = await Promise.all(
    [[], ["--json"]].map((more) => tutti(["check", "--grants", ...more], { cwd: home })),
  );
  expect(text.stdout).toContain(
    "--allow read:data/in.csv --allow code --allow env:WORD --allow 'write:my logs/out.jsonl'",
  );
  expect(text.stdout).toContain("mine: it may need more. Set WORD here");
  const flags = JSON.parse(json.stdout).grants.flatMap(({ allow }) =>
    allow.flatMap((grant) => ["--allow", grant]),
  );

  const mesh = meshIn({ "data/in.csv": "time,n\n1700000000,1\n1700000001,2\n", "my logs/.keep": "" });
  const peer = await mesh.peer(flags, undefined, { env: { WORD: "hello" } });
  await mesh.succeed(["deploy", join(home, "flow.yaml")], peer);
  await eventually(() =>
    expect(readFileSync(join(mesh.cwd, "my logs/out.jsonl"), "utf8")).toContain("hello"),
  );
});

test.each([
  [["run", "bad.yaml"], 2, { code: "mistake", mistakes: [{ file: "bad.yaml", line: 2, column: 13 }] }],
  [["run", "--pase", "2"], 2, { code: "mistake", message: expect.stringContaining("unknown option") }],
  [
    ["run", "fails.yaml", "--quiet"],
    1,
    { code: expect.any(String), message: expect.stringContaining("broken") },
  ],
])("under --json, the error of %j is JSON", async (args, status, error) => {
  const cwd = folderWith({
    "bad.yaml": "nodes:\n  a: { use: tmer }",
    "fails.yaml": "nodes:\n  a: { use: ./a.js }",
    "a.js": 'export default { role: "sensor", listen() { throw new Error("broken"); } };',
  });
  const result = await tutti([...args, "--json"], { cwd });
  expect(result.status).toBe(status);
  expect(jsonLines(result.stderr).at(-1)).toMatchObject({ type: "error", ...error });
});
