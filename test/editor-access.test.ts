import { once } from "node:events";
import {
  copyFileSync,
  existsSync,
  linkSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { fromBuffer, toBuffer } from "osc-min";
import { Packet } from "sacn";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { lacksMosquitto, startBroker } from "./devices/broker.ts";
import { freePort } from "./devices/support.ts";
import { inChromium } from "./support/browser.ts";
import { folderWith } from "./support/command.ts";
import { connectAsPage, startEditor } from "./support/editor.ts";
import { end, eventually } from "./support/mesh.ts";
import { lacksProgram } from "./support/needs.ts";
import { startReceiver } from "./support/udp.ts";

const FLOW = "nodes:\n  tick: { use: timer }\n";
const MARKS = `import { writeFileSync } from "node:fs"; writeFileSync("loaded", ""); export default (x) => x;`;
const withNode = (node) => `${FLOW}  added: { from: tick, ${node} }\n`;
const logTo = (path) => withNode(`use: log-out, with: { path: ${path} }`);

describe.skipIf(lacksProgram("chromium"))("a new workflow, with no flags", () => {
  const open = inChromium();

  async function start() {
    const editor = await startEditor(folderWith(), ["ui", "new.yaml"]);
    return { ...(await open(editor)), editor };
  }

  test("goes from OSC to OSC after one click that says what it grants", async () => {
    const [{ page, press, enter, shows, editor }, out, port] = await Promise.all([
      start(),
      startReceiver(),
      freePort(),
    ]);
    await press("osc-in");
    await enter("port", String(port));
    await press("osc-out");
    await enter("port", String(out.port));
    await shows("[aria-label=Access] li", `osc-in use the address 127.0.0.1:${port}, on this machine`);
    await shows("[aria-label=Access] li", `osc-out use the address 127.0.0.1:${out.port}, on this machine`);
    expect(await page.getByRole("button", { name: "Run" }).isEnabled()).toBe(false);
    await press("Allow");
    await press("Run");
    await shows("[role=status]", "Running");
    out.socket.send(toBuffer({ address: "/fader", args: [0.5] }), Number(port), "127.0.0.1");
    await eventually(() =>
      expect(fromBuffer(out.packets[0])).toMatchObject({ address: "/light/level", args: [{ value: 0.5 }] }),
    );
    expect(editor.saved("new.yaml")).toContain("from: osc-in");
  });

  test.skipIf(lacksMosquitto())("goes from MQTT to MQTT and sACN", async () => {
    const [{ node, press, enter, shows, editor }, lights, broker] = await Promise.all([
      start(),
      startReceiver(),
      startBroker(),
    ]);
    await press("mqtt-in");
    await enter("url", broker.url);
    await press("pick");
    await enter("path", "payload");
    await press("mqtt-out");
    await enter("url", broker.url);
    await enter("topic", "echo");
    await enter("qos", "1");
    await node("pick").click();
    await press("sacn-out");
    await enter("port", String(lights.port));
    await shows("[aria-label=Access] li", String(lights.port));
    await press("Allow");
    await press("Run");
    await shows("[role=status]", "Running");
    const echoed = await broker.subscribe("echo");
    await eventually(() => {
      broker.publish("home/hall/temperature", "200");
      expect(echoed.join()).toContain("200");
      expect(new Packet(lights.packets.at(-1)).payloadAsBuffer[0]).toBe(200);
    });
    expect(editor.saved("new.yaml")).toContain("use: sacn-out");
  });
});

test("a page grants addresses, devices and data files, but nothing that could become code", async () => {
  const cwd = folderWith({
    "flow.yaml": FLOW,
    "marks.mjs": MARKS,
    "logs/a.csv": "time,x\n1,2\n",
    ".env": "",
  });
  symlinkSync("marks.mjs", join(cwd, "soft.csv"));
  linkSync(join(cwd, "marks.mjs"), join(cwd, "hard.csv"));
  symlinkSync(folderWith(), join(cwd, "away"));
  const page = await connectAsPage(await startEditor(cwd));
  const sensor = (node) => `${FLOW}  added: { ${node} }\n`;
  const tryGrant = async (draft) => {
    const { requests } = await page.edit(draft);
    expect(requests, draft).toHaveLength(1);
    await page.ask({ type: "grant", ids: [requests[0].id] });
    return (await page.edit(draft)).requests.length === 0;
  };
  for (const draft of [
    ...[
      "new.mjs",
      "marks.mjs",
      "package.json",
      "flow.yaml",
      "soft.csv",
      "hard.csv",
      "away/a.csv",
      "../a.csv",
    ].map(logTo),
    ...[".git/hooks/a.log", "node_modules/a/a.csv", "a.mjs:b.csv"].map(logTo),
    withNode("use: ./marks.mjs"),
    withNode("use: subprocess, with: { command: [node, marks.mjs] }"),
    withNode('use: map, with: { expression: "${HOME}" }'),
    withNode("use: midi-out, with: { path: marks.mjs }"),
    sensor("use: log-in, with: { path: .env }"),
    sensor("use: log-in, with: { path: flow.yaml }"),
    sensor(`use: audio-in, with: { url: "alsa://file:out.raw" }`),
  ]) {
    expect(await tryGrant(draft), draft).toBe(false);
    expect((await page.save(draft)).error).toContain("has not been granted");
  }
  // Nor by way of a sub-workflow that the page makes.
  const part =
    "inputs: [x]\nnodes:\n  run: { use: subprocess, from: x, with: { command: [node, marks.mjs] } }\n";
  expect((await page.ask({ type: "create", name: "part.mjs", text: MARKS })).error).toContain("cannot be");
  expect((await page.ask({ type: "create", name: "../part.yaml", text: part })).error).toContain("cannot be");
  await page.ask({ type: "create", name: "part.yaml", text: part });
  expect(await tryGrant(withNode("use: ./part.yaml"))).toBe(false);
  expect((await page.save(withNode("use: ./part.yaml"))).error).toContain("--allow exec:node");
  await page.save(`${FLOW}# It is not used, and so not written.\n`);
  expect(readdirSync(cwd).filter((name) => /^(?:loaded|part|new)/.test(name))).toEqual([]);

  for (const draft of [
    logTo("logs/b.csv"),
    logTo("'-'"),
    sensor("use: log-in, with: { path: logs/a.csv }"),
    sensor("use: midi-in, with: { device: nanoKONTROL2 }"),
    sensor("use: osc-in, with: { port: 0 }"),
  ])
    expect(await tryGrant(draft), draft).toBe(true);
  expect((await page.edit(logTo("logs/c.csv"))).requests).toMatchObject([
    { what: "write logs/c.csv, replacing what it holds" },
  ]);
});

test("a caller with no token, or from a foreign page, grants nothing", async () => {
  const editor = await startEditor(folderWith({ "flow.yaml": FLOW }));
  const page = await connectAsPage(editor);
  const ids = (await page.edit(logTo("a.csv"))).requests.map(({ id }) => id);
  const body = JSON.stringify({ type: "grant", id: 1, ids });
  const bare = editor.socketUrl.split("?")[0];
  for (const [url, origin] of [
    [bare],
    [editor.socketUrl, "http://127.0.0.1:1"],
    [editor.socketUrl, "null"],
  ]) {
    const socket = new WebSocket(url, { origin }).on("open", () => socket.send(body));
    expect((await once(socket, "error"))[0].message).toContain("403");
  }
  expect((await fetch(bare.replace("ws", "http"), { method: "POST", body })).status).toBe(401);
  expect((await page.edit(logTo("a.csv"))).requests).toHaveLength(1);
  expect((await page.ask({ type: "askTerminal", ids })).error).toContain("no terminal");
});

test.skipIf(lacksProgram("socat"))("a module is loaded only after a yes at the terminal", async () => {
  const cwd = folderWith({ "flow.yaml": FLOW, "marks.mjs": MARKS });
  const inTerminal = ["sh", "-c", 'exec socat - "EXEC:$*,pty,setsid,ctty,stderr" >&2', "sh"];
  const editor = await startEditor(cwd, undefined, {}, inTerminal);
  const page = await connectAsPage(editor);
  const draft = withNode("use: ./marks.mjs");
  const ids = (await page.edit(draft)).requests.map(({ id }) => id);
  for (const [answer, agrees] of [
    ["", false],
    ["yes", true],
  ]) {
    editor.output.stderr = "";
    const asked = page.ask({ type: "askTerminal", ids });
    await editor.waitFor("stderr", /load and run \S+marks\.mjs\s+Type yes/);
    expect(existsSync(join(cwd, "loaded"))).toBe(false);
    editor.child.stdin.write(`${answer}\n`);
    expect((await asked).result).toBe(agrees);
    expect((await page.save(draft)).error === undefined).toBe(agrees);
  }
  editor.child.stdin.write("\x03");
  await editor.exited;
});

test("a kept draft is private, keeps its secrets, and is put aside if it cannot be read", async () => {
  const text = `${FLOW}x-spare: { password: sesame }\n`;
  const cwd = folderWith({ "flow.yaml": text });
  const first = await startEditor(cwd);
  const page = await connectAsPage(first);
  await page.edit(`# more\n${page.state.file.text}`);
  expect((await end(first)).stderr).toContain("unsaved edits are kept");
  const folder = join(cwd, ".state/tuttiflow/drafts");
  const kept = join(folder, readdirSync(folder)[0]);
  expect(statSync(kept).mode & 0o077).toBe(0);

  const second = await startEditor(cwd);
  const again = await connectAsPage(second);
  await again.save(again.state.file.draft.text);
  expect([second.saved(), again.heard.includes("sesame")]).toEqual([`# more\n${text}`, false]);
  await end(second);
  expect(existsSync(kept)).toBe(false);

  rmSync(join(cwd, "flow.yaml"));
  copyFileSync(new URL("compatibility/samples/0.2.0/editor/drafts.json", import.meta.url), kept);
  const third = await startEditor(cwd);
  const later = await connectAsPage(third);
  await later.save(later.state.file.draft.text);
  expect([third.saved(), third.saved("part.yaml")]).toEqual([
    "nodes:\n  part: { use: ./part.yaml }\n",
    "output: tick\nnodes:\n  tick: { use: timer }\n",
  ]);
  await end(third);

  writeFileSync(kept, "{");
  expect((await connectAsPage(await startEditor(cwd))).state.log[0].message).toContain(`${kept}.unread`);
});
