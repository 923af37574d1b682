import { once } from "node:events";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { folderWith, startTutti, tutti } from "./support/command.ts";
import { connectAsPage, startEditor } from "./support/editor.ts";
import { end, eventually, meshIn } from "./support/mesh.ts";

const EXAMPLES = new URL("../examples/", import.meta.url);
const FLOW = "# é\nnodes:\n  tick: { use: timer, with: { every: 10ms } }\n";

async function statusOf(url, headers = {}) {
  const [response] = await once(get(url, { headers }), "response");
  return response.resume().statusCode;
}

test("saving leaves each example byte for byte, and an edit keeps the file's encoding", async () => {
  for (const name of readdirSync(EXAMPLES)) {
    const cwd = folderWith();
    cpSync(new URL(name, EXAMPLES), cwd, { recursive: true });
    const before = readFileSync(join(cwd, "flow.yaml"));
    const editor = await startEditor(cwd);
    const page = await connectAsPage(editor);
    const { text } = page.state.file;
    const { result } = await page.save(`${text}# more\n`);
    expect((await page.save(text, result.version)).error).toBeUndefined();
    expect(readFileSync(join(cwd, "flow.yaml")).equals(before), name).toBe(true);
    await end(editor);
  }
  const asWindows = (text) => Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le");
  const cwd = folderWith({ "flow.yaml": asWindows(FLOW) });
  const page = await connectAsPage(await startEditor(cwd));
  await page.save(FLOW.replace("10ms", "20ms"));
  expect(readFileSync(join(cwd, "flow.yaml"))).toEqual(asWindows(FLOW.replace("10ms", "20ms")));

  writeFileSync(join(cwd, "flow.yaml"), `${FLOW}# theirs\n`);
  expect((await page.save(`${FLOW}# mine\n`, "an earlier version")).error).toContain("changed outside");
  expect(readFileSync(join(cwd, "flow.yaml"), "utf8")).toContain("# theirs");
});

test("the API needs the token, this machine's name and the editor's own page", async () => {
  const editor = await startEditor(folderWith());
  const api = editor.url.replace("/?", "/api/token?");
  expect(await statusOf(api)).toBe(200);
  expect(await statusOf(`${api}x`)).toBe(401);
  expect(await statusOf(api, { host: "elsewhere.example" })).toBe(403);
  expect(await statusOf(api, { origin: "http://elsewhere.example" })).toBe(403);
  expect(await statusOf(new URL("/health", api))).toBe(503);
  for (const [url, origin] of [
    [editor.socketUrl.split("?")[0]],
    [editor.socketUrl, "http://elsewhere.example"],
  ]) {
    const [error] = await once(new WebSocket(url, { origin }), "error");
    expect(error.message).toContain("403");
  }
  expect((await end(editor)).status).toBe(0);
});

test("an edit gains only the access that the file had or --allow grants", async () => {
  const text = `${FLOW}  child: { use: subprocess, from: tick, with: { command: [node, a.js] } }\n`;
  const cwd = folderWith({
    "flow.yaml": text,
    "out/.keep": "",
    "marks.mjs": `import { writeFileSync } from "node:fs"; writeFileSync("loaded", ""); export default (x) => x;`,
  });
  const editor = await startEditor(cwd, ["ui", "flow.yaml", "--allow", "write:out"], { OTHER: "1" });
  const page = await connectAsPage(editor);
  const withNode = (node) => `${text}  added: { from: tick, ${node} }\n`;
  for (const [draft, grant] of [
    [withNode("use: ./marks.mjs"), `exec:${cwd}/marks.mjs`],
    [withNode("use: log-out, with: { path: out/../b.csv }"), `write:${cwd}/b.csv`],
    [withNode("use: log-out, with: { path: b.csv, typo: 1 }"), `write:${cwd}/b.csv`],
    [withNode("use: osc-out, with: { port: 9 }"), "net:127.0.0.1:9"],
    [withNode('use: map, with: { expression: "${OTHER}" }'), "env:OTHER"],
    [text.replace("a.js", "b.js"), "exec:node"],
  ]) {
    expect((await page.save(draft)).error).toContain(`--allow ${grant}`);
  }
  expect(existsSync(join(cwd, "loaded"))).toBe(false);
  expect(editor.saved()).toBe(text);
  expect((await page.save(withNode("use: log-out, with: { path: out/b.csv }"))).error).toBeUndefined();
});

test("a sub-workflow has its parameters and ports, is tuned live, and gains no access", async () => {
  const text = `${FLOW}  part: { use: ./parts/a.yaml, from: tick, with: { least: 5 } }\n`;
  const part = `params: { least: { type: number }, file: { type: path, default: a.csv } }
inputs: [x]
output: same
ports: { raw: limited }
nodes:
  limited: { use: clamp, from: x, with: { min: "\${params.least}", max: "\${params.least}" } }
  same: { use: ./same.mjs, from: limited }
  log: { use: log-out, from: same, with: { path: "\${params.file}" } }
`;
  const files = { "parts/a.yaml": part, "parts/b.yaml": part, "parts/same.mjs": "export default (x) => x;" };
  const cwd = folderWith({ "flow.yaml": text, ...files });
  const page = await connectAsPage(await startEditor(cwd, ["run", "--ui"]));
  const review = (draft) => page.edit(draft, { live: true });
  page.tell({ type: "watch", output: "part/same.out", peeks: [], plan: false });
  const tuned = await review(text.replace("least: 5", "least: 7"));
  expect(tuned).toMatchObject({
    mistakes: [],
    nodes: { part: { ports: ["out", "raw"] } },
    modules: [{ use: "./parts/a.yaml", params: { least: { type: "number" } } }],
  });
  await eventually(() => expect(page.state.reading.samples.at(-1).value).toBe(7));
  expect(page.state.run.digest).toBe(tuned.digest);

  expect(await review(text.replace("least: 5", "least: far"))).toMatchObject({
    mistakes: [{ line: 4, path: ["nodes", "part", "with", "least"] }],
    nodes: { part: { ports: ["out", "raw"] } },
  });
  const elsewhere = text.replace("least: 5", "least: 5, file: b.csv");
  expect((await review(elsewhere)).mistakes).toMatchObject([
    {
      message: `parts/a.yaml:8: Access to write:${cwd}/b.csv has not been granted.`,
      path: ["nodes", "part"],
    },
  ]);
  expect((await page.save(elsewhere)).error).toContain("--allow write:");
  expect((await page.save(text.replace("a.yaml", "b.yaml"))).error).toContain(
    `--allow exec:${cwd}/parts/b.yaml`,
  );
});

test("secrets stay in the file, and never reach the page", async () => {
  const text = `${FLOW}  word: { use: map, from: tick, with: { expression: "'\${WORD}'" } }
x-spare: { password:\u00a0"open sesame", url: "mqtt://me:swordfish@127.0.0.1" }
x-pasted:\u00a0true
`;
  const editor = await startEditor(folderWith({ "flow.yaml": text }), ["run", "--ui"], { WORD: "rosebud" });
  const page = await connectAsPage(editor);
  page.tell({ type: "watch", output: "word.out", peeks: ["word"], plan: true });
  await eventually(() => expect(page.state.reading.samples[0].value).toBe("${WORD}"));
  const shown = page.state.file.text;
  expect((await page.save(`${shown}name: •••1•••\n`)).error).toContain("stands for a secret");
  await page.save(shown.replace("10ms", "20ms"));
  expect(editor.saved()).toBe(text.replace("10ms", "20ms"));
  expect(page.heard).not.toMatch(/sesame|swordfish|rosebud/);

  // Nor does anything else reach a page that has stalled.
  page.acknowledges = false;
  const { updates } = page;
  const other = await connectAsPage(editor);
  await eventually(() => expect(other.updates).toBeGreaterThan(3));
  expect(page.updates).toBeLessThanOrEqual(updates + 1);
  expect(await end(editor)).toMatchObject({ status: 0, stderr: expect.stringContaining("flow ran for") });
});

test("a node shows the last value of a burst", async () => {
  const nodes = { door: { use: "log-in", with: { path: "-", live: true, value: "is" } } };
  const editor = await startEditor(folderWith({ "flow.yaml": { nodes } }), ["run", "--ui"]);
  const page = await connectAsPage(editor);
  page.tell({ type: "watch", peeks: ["door"], plan: false });
  await eventually(() => {
    if (!page.state.peeks) editor.child.stdin.write('{"is":"open"}\n{"is":"shut"}\n');
    expect(page.state.peeks).toBeDefined();
  });
  expect(page.state.peeks).toEqual({ door: "shut" });
});

test("a run and a peer serve metrics and health without the editor", async () => {
  const mesh = meshIn({ "flow.yaml": FLOW });
  const run = startTutti(["run", "--metrics", "0"], { cwd: mesh.cwd });
  const peer = await mesh.peer(["--metrics", "127.0.0.1:0"]);
  await mesh.succeed(["deploy", "flow.yaml"], peer);
  for (const { waitFor } of [run, peer]) {
    const [, url] = await waitFor("stderr", /Metrics are at (\S+) \(this machine only/);
    await eventually(async () =>
      expect(await (await fetch(url)).text()).toMatch(
        /^tutti_node_emitted_total\{workflow="flow",node="tick"\} [1-9]/m,
      ),
    );
    expect(await (await fetch(new URL("/health", url))).json()).toEqual({ status: "ok", troubles: [] });
  }
});

test("a port that is in use is blamed on its flag", async () => {
  const cwd = folderWith({ "flow.yaml": FLOW });
  const { port } = new URL((await startEditor(cwd)).url);
  for (const [command, flag] of [
    ["ui", "--port"],
    ["run", "--metrics"],
  ]) {
    expect(await tutti([command, flag, port], { cwd })).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(`^${flag}: .*${port}.* in use`),
    });
  }
});

test("run --ui reports a workflow's mistakes as run does", async () => {
  const cwd = folderWith({ "flow.yaml": "nodes:\n  tick: { use: timr }\n" });
  expect(await tutti(["run", "--ui"], { cwd })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('flow.yaml:2:16: Unknown operator "timr"'),
  });
});
