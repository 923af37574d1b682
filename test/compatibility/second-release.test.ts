// Opens formats that release 0.2.0 added. When a test here fails, mend the product: the samples never change.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { createMeshKey, loadWorkflow, testWorkflow } from "tuttiflow";
import { expect, onTestFinished, test } from "vitest";
import WebSocket from "ws";
import { gatherPackets } from "../../bench/mesh/sacn-receiver.mjs";
import { parseMachines } from "../../src/cli/plan/machines-file.ts";
import * as KEYS from "../../src/workflow/keys.ts";
import { freePort } from "../devices/support.ts";
import { startTutti } from "../support/command.ts";
import { eventually } from "../support/mesh.ts";
import { copyOf, SAMPLES } from "./samples.ts";

/** Saved state suits a node only under the same parameters, so this is written in the sample. */
const SACN_PORT = 25_568;

const sample = (name) => copyOf(name, "0.2.0");

test("each key of a workflow is in some sample", () => {
  const flows = readdirSync(SAMPLES, { recursive: true }).filter((file) => file.endsWith(".yaml"));
  const text = flows.map((file) => readFileSync(join(SAMPLES, file), "utf8")).join("\n");
  const keys = Object.entries(KEYS).flatMap(([name, keys]) =>
    name.endsWith("_KEYS") ? Object.keys(keys) : [],
  );
  expect(keys).toContain("delivery");
  expect(keys.filter((key) => !new RegExp(`\\b${key}:`).test(text))).toEqual([]);
});

test("the keys that show in no result mean the same", async () => {
  const { nodes, goal } = await loadWorkflow(sample("keys").pathOf("flow.yaml"));
  const rotations = [
    { kind: "radians", steps: ["yaw"] },
    { kind: "radians", steps: ["joints", "*"] },
    { kind: "quaternions", steps: ["orientation"] },
  ];
  expect(goal).toMatchObject({ minimize: "delay" });
  expect(Object.fromEntries(nodes.map((node) => [node.name, node]))).toMatchObject({
    button: { standby: false },
    seen: { fusion: { window: 86_400e6 }, inputs: [{}, { rotations }] },
    described: { deadline: 120e6 },
    pyro: { delivery: "at-most-once" },
    lamp: { delivery: "at-least-once" },
  });
});

test.each([
  ["its journal", () => {}, [4, 1, 2, 3, 2]],
  ["a journal whose last record is cut short", (journal) => truncateSync(journal, 724), [3, 2, 2, 3, 1]],
  ["no journal", (journal) => rmSync(journal), [2, 2, 2, 2, 1]],
])("state of version 2 is read in all its slices, with %s", async (_, change, counts) => {
  const { pathOf, read } = sample("journal");
  expect(read("saved/journal.state")).toMatch(/^tutti-state 2 /);
  change(pathOf("saved/journal.state.journal"));
  const run = await testWorkflow(await loadWorkflow(pathOf("flow.yaml")), { state: pathOf("saved") });
  for (const door of ["0", "1", "2009", "2005", "new"]) run.input("visit").push({ door });
  await run.advance("1ms");
  await run.stop();
  expect(run.outputs("visits").map(({ value }) => value)).toEqual(counts);
});

test("a description of machines means the same", () => {
  const { machines, links } = parseMachines(sample("machines").read("machines.yml"), "machines.yml");
  const heavy = { where: "gpu", needs: { memory: 2 ** 33, bandwidth: 50e6 } };
  expect(machines.map(({ name, cores, speed, mayRun }) => [name, cores, speed, mayRun(heavy)])).toEqual([
    ["booth", 4, 2, true],
    ["laptop", 1, 0.5, false],
    ["wings", 1, 1, false],
  ]);
  expect([links[1][0], links[1][2]]).toEqual([
    { ms: 2, msPerByte: 1_000 / 2 ** 20 },
    { ms: 20, msPerByte: 100 / 2 ** 20 },
  ]);
});

test("a peer's folder brings back its name, its workflow's code, the count, the lights and a read-out", async () => {
  const { cwd, pathOf, read } = sample("deployed");
  rmSync(pathOf("tally.mjs"));
  mkdirSync(pathOf("out"));
  await createMeshKey(pathOf("key"));
  const receiver = createSocket("udp4");
  onTestFinished(() => void receiver.close());
  await once(receiver.bind(SACN_PORT, "127.0.0.1"), "listening");
  const packets = gatherPackets(receiver, 4);
  const env = { PANEL: String(await freePort()), XDG_STATE_HOME: cwd };
  const grants = ["code", "write:out", "net:127.0.0.1:*", "env:PANEL"];
  const flags = grants.flatMap((grant) => ["--allow", grant]);
  const peer = startTutti(["peer", "--key", "key", "--state", "saved", ...flags], { cwd, env });
  await peer.waitFor("stderr", /Peer booth is ready/);
  await eventually(() => expect(JSON.parse(read("out/tally.jsonl").split("\n")[0]).value).toBe(149));
  await eventually(() => expect(packets.at(-1)?.levels).toEqual([0, 128, 68, 0]));

  const [address] = await peer.waitFor("stderr", /http:\S+/);
  const phone = new WebSocket(address.replace("http", "ws").replace("#", "?token="));
  onTestFinished(() => phone.terminate());
  const entries = {};
  phone.on("message", (text) => Object.assign(entries, JSON.parse(text).entries));
  await once(phone, "open");
  phone.send(JSON.stringify({ type: "hello", phone: "test" }));
  await eventually(() => expect(entries.first?.value).toBe("1"));
});
