import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { folderWith, tutti } from "../support/command.ts";
import { startNodes } from "./lights-support.ts";
import { connectAsPhone, openSocket, PANEL_ADDRESS } from "./panel-support.ts";
import { eventually, feed, freePort } from "./support.ts";

const controls = {
  go: "button",
  master: { type: "fader", value: 1 },
  blackout: { type: "toggle", as: "rig.blackout" },
  pad: "touch",
  heat: { type: "readout", digits: 1, unit: "°C" },
};

async function startPanel(params = {}, nodes = {}, state = undefined) {
  const { run, said } = await startNodes(
    {
      desk: { use: "panel", with: { port: 0, controls, ...params } },
      ...nodes,
    },
    { state },
  );
  const heard = {};
  for (const port of ["", ".go", ".master", ".blackout", ".pad", ".phones"]) {
    const values = [];
    heard[port.slice(1)] = values;
    run.subscribe(`desk${port}`, (value) => values.push(value));
  }
  return { run, said, heard, address: said.join("\n").match(PANEL_ADDRESS)[1] };
}

test("each control is a port, and what one phone moves the others see", async () => {
  const { address, heard } = await startPanel();
  const [left, right] = [await connectAsPhone(address), await connectAsPhone(address)];
  await left.input("go", true);
  await left.input("master", 0.25);
  await right.input("blackout", true);
  await eventually(() => expect([right.shown.master.value, left.shown.blackout.value]).toEqual([0.25, true]));
  left.socket.close();
  await eventually(() => expect(heard.phones).toEqual([0, 1, 2, 1]));
  expect(heard.go).toEqual(["go"]);
  expect(heard.master).toEqual([1, 0.25]);
  expect(heard.blackout).toEqual([{ rig: { blackout: false } }, { rig: { blackout: true } }]);
  expect(heard[""].at(-1)).toEqual({ master: 0.25, blackout: true });
});

test("a press that is over a second old is counted, and does nothing", async () => {
  const { address, heard, run } = await startPanel();
  const phone = await connectAsPhone(address);
  expect(await phone.input("go", true, Date.now() - 1_500)).toBe(false);
  expect(await phone.input("blackout", true, Date.now() - 1_500)).toBe(false);
  expect([heard.go, phone.shown.blackout.value]).toEqual([[], false]);
  expect(run.stats().nodes.desk.dropped).toEqual({ late: 2 });
});

test("fingers that are down when a phone goes are lifted", async () => {
  const { address, heard } = await startPanel();
  const phone = await connectAsPhone(address, { phone: "ana" });
  await phone.input("pad", [{ id: 1, x: 0.5, y: 1, more: "dropped" }]);
  phone.socket.terminate();
  await eventually(() =>
    expect(heard.pad).toEqual([
      { phone: "ana", touches: [{ id: 1, x: 0.5, y: 1 }] },
      { phone: "ana", touches: [] },
    ]),
  );
});

test("panel-out fills a read-out, and moves a fader without an echo", async () => {
  const nodes = { in: { use: "input" }, back: { use: "panel-out", from: "in", with: { to: "desk" } } };
  const { address, heard, run, said } = await startPanel({}, nodes);
  run.input("in").push({ heat: 21.46, master: 0.5 });
  run.input("in").push({ haet: 1 });
  const { shown } = await connectAsPhone(address);
  expect([shown.heat.value, shown.master.value, heard.master]).toEqual(["21.5 °C", 0.5, [1]]);
  expect(said.join()).toMatch(/no control "haet". Did you mean "heat"/);
});

test("a wrong token, or a page from elsewhere, is refused and learns nothing", async () => {
  const { address, said } = await startPanel({ title: "Rehearsal" });
  const [page] = address.split("#");
  for (const [url, options] of [[page], [`${address}x`], [address, { origin: "http://localhost:1" }]]) {
    const [error] = await once(openSocket(url, options), "error");
    expect(error.message).toMatch(/403/);
  }
  expect(said).toContain("refused a connection: its token is wrong or missing");
  for (const path of ["", "page.js", "link.js"])
    expect(await (await fetch(page + path)).text()).not.toMatch(/Rehearsal/);
});

test.each([
  ["too large", "x".repeat(70_000), 1009],
  [
    "nested",
    `{"type":"input","control":"master","at":0,"value":${"[".repeat(30_000)}${"]".repeat(30_000)}}`,
    1008,
  ],
  ["beyond a fader's end", '{"type":"input","control":"master","at":0,"value":2}', 1008],
  ["for a read-out", '{"type":"input","control":"heat","at":0,"value":2}', 1008],
])("a message that is %s ends its own connection alone", async (_, text, code) => {
  const { address, heard } = await startPanel();
  const [bad, good] = [await connectAsPhone(address), await connectAsPhone(address)];
  bad.socket.send(text);
  expect((await once(bad.socket, "close"))[0]).toBe(code);
  expect(await good.input("go", true)).toBe(true);
  expect(heard.master).toEqual([1]);
});

test("its file keeps the address, the certificate and the values that still suit", async () => {
  const file = join(folderWith(), "panel.json");
  const params = { file, tls: true, port: await freePort() };
  const first = await startPanel(params);
  const ca = JSON.parse(readFileSync(file, "utf8")).certificate.cert;
  const phone = await connectAsPhone(first.address, { ca });
  await phone.input("master", 0.75);
  await phone.input("blackout", true);
  await first.run.stop();
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const second = await startPanel({
    ...params,
    controls: { ...controls, master: { type: "fader", max: 0.5 } },
  });
  expect(second.address).toBe(first.address);
  await connectAsPhone(second.address, { ca });
  expect(second.heard[""]).toEqual([{ master: 0, blackout: true }]);
  await second.run.stop();

  const third = await startPanel({ ...params, remember: false });
  await connectAsPhone(third.address, { ca, entries: phone.shown });
  expect(third.heard[""]).toEqual([{ master: 1, blackout: false }]);
  await third.run.stop();

  writeFileSync(file, '{"format":"tutti-panel","version":2}');
  await expect(startPanel(params)).rejects.toThrow(/panel.json cannot be read: a later release/);
});

test.each([
  [{ controls: { go: "buton" } }, /Did you mean "button"/],
  [{ controls: { phones: "button" } }, /cannot name a control/],
  [{ controls: { level: { type: "fader", value: 2 } } }, /a number from 0 to 1/],
  [{ controls: { list: "cues" } }, /In "list"/],
  [{ controls, token: "short" }, /8 to 200/],
  [{ controls, cert: "cert.pem" }, /go together/],
])("%j is a mistake", async (params, message) => {
  await expect(buildWorkflow({ nodes: { desk: { use: "panel", with: params } } })).rejects.toThrow(message);
});

test("check finds a panel-out that leads nowhere", async () => {
  const back = (to) => ({ use: "panel-out", from: "feed", with: { to } });
  const nodes = {
    feed,
    desk: { use: "panel", with: { controls, file: "new.json" } },
    a: back("dsek"),
    b: back("desk.go"),
  };
  const { status, stderr } = await tutti(["check", "flow.json"], {
    cwd: folderWith({ "flow.json": { nodes } }),
  });
  expect(stderr).toMatch(/no panel "dsek".*Did you mean "desk".*no control "go" that shows a value/s);
  expect(status).toBe(2);
});

test("its values are state, which outlasts the loss of its file and of every phone", async () => {
  const state = folderWith();
  const first = await startPanel({}, {}, state);
  await (await connectAsPhone(first.address)).input("blackout", true);
  await first.run.stop();
  const { heard } = await startPanel({}, {}, state);
  await eventually(() => expect(heard[""]).toEqual([{ master: 1, blackout: true }]));
});

test("the file that release 0.2.0 wrote still gives its address and values", async () => {
  const sample = readFileSync(new URL("../compatibility/samples/0.2.0/panel/panel.json", import.meta.url));
  const file = join(folderWith({ "panel.json": sample }), "panel.json");
  const { address } = await startPanel({ file, controls: { ...controls, go: "toggle" } });
  expect(address.split("#")[1]).toBe(JSON.parse(sample).token);
  expect((await connectAsPhone(address)).shown.go.value).toBe(true);
});
