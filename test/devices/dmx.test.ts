import { execFileSync } from "node:child_process";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Packet } from "sacn";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { folderWith, startTutti, tutti } from "../support/command.ts";
import { end, meshIn } from "../support/mesh.ts";
import { lacksProgram } from "../support/needs.ts";
import { startReceiver } from "../support/udp.ts";
import { expectLevels, levelsIn, sacnLooks, startLights, startNodes, TERMINATED } from "./lights-support.ts";
import { eventually, feed, freePort, startActuator, startFlow } from "./support.ts";

/** What Wireshark's dissectors make of the datagrams, one list of fields for each. */
function dissect(packets, port, fields) {
  const dump = packets.map((packet) => `0000 ${packet.toString("hex").replace(/../g, "$& ")}\n`).join("");
  const folder = folderWith({ dump });
  const capture = join(folder, "capture");
  execFileSync("text2pcap", ["-u", `40000,${port}`, join(folder, "dump"), capture], { stdio: "ignore" });
  const options = "-n --enable-heuristic acn -o acn.dmx_enable:TRUE -T fields".split(" ");
  const wanted = [...fields, "_ws.malformed"].flatMap((field) => ["-e", field]);
  const text = execFileSync("tshark", ["-r", capture, ...options, ...wanted], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  return String(text)
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split("\t"));
}

describe.skipIf(lacksProgram("tshark"))("by Wireshark's reading", () => {
  test("sACN repeats one level through a silence, counts its packets, and ends its stream", async () => {
    const { port, packets } = await startReceiver();
    const run = startActuator("sacn-out", { port, universe: 300, channel: 2, priority: 0 });
    run.send(200);
    await eventually(() => expect(packets.length).toBeGreaterThanOrEqual(5));
    await run.interrupt();
    await eventually(() =>
      expect(packets.filter((bytes) => new Packet(bytes).options === 0x40)).toHaveLength(3),
    );
    expect(sacnLooks(packets)).toEqual(["0,200"]);
    const fields = ["universe", "priority", "seq_number", "options", "source_name", "count"];
    const rows = dissect(
      packets,
      5568,
      fields.map((field) => `acn.dmx.${field}`),
    );
    const ends = (index) => (index >= packets.length - 3 ? "64" : "0");
    expect(rows).toEqual(
      packets.map((_, index) => ["300", "0", `${index}`, ends(index), "Tutti", "513", ""]),
    );
  });

  test("an ArtPoll gets a reply for each universe, and a flood of polls gets few", async () => {
    const desk = await startReceiver();
    const port = await freePort();
    const listener = (universe) => ({ use: "artnet-in", with: { port, universe } });
    await startNodes({ speed: listener(0x123), size: listener(4) });
    const poll = Buffer.from("Art-Net\0\0\x20\0\x0e\0\0", "latin1");
    await desk.send(poll, port);
    await eventually(() => expect(desk.packets).toHaveLength(2));
    const fields = ["ip_address", "short_name", "netswitch", "subswitch", "swout_1", "bind_index"];
    const rows = dissect(
      desk.packets,
      6454,
      fields.map((field) => `artnet.poll_reply.${field}`),
    );
    expect(rows.map((row) => row.map((cell) => (cell.startsWith("0x") ? Number(cell) : cell)))).toEqual([
      ["127.0.0.1", "speed", 1, 2, 3, 1, ""],
      ["127.0.0.1", "size", 0, 0, 4, 2, ""],
    ]);
    const start = performance.now();
    for (let count = 0; count < 100; count++) await desk.send(poll, port);
    await sleep(100);
    const seconds = Math.ceil((performance.now() - start) / 1_000) + 1;
    expect(desk.packets.length).toBeLessThanOrEqual(2 + 20 * seconds);
  });

  test("Art-Net pads 3 channels to 4, and refuses 513", async () => {
    const { port, packets } = await startReceiver();
    const run = startActuator("artnet-out", { port, universe: 0x123 });
    run.send([255, 128, 1], new Array(513).fill(9));
    await eventually(() => expect(packets.length).toBeGreaterThanOrEqual(4));
    expect((await run.finish()).stderr).toMatch(/there is no channel 513/);
    const fields = ["header.opcode", "header.protver", "output.sequence", "output.universe", "output.length"];
    const rows = dissect(
      packets,
      6454,
      fields.map((field) => `artnet.${field}`),
    );
    expect(rows).toEqual(packets.map((_, index) => ["0x5000", "14", `${index + 1}`, "291", "4", ""]));
    for (const packet of packets) expect([...packet.subarray(18)]).toEqual([255, 128, 1, 0]);
  });
});

test("the failsafe look shows at the start, in a silence, and at the end", async () => {
  const { port, packets } = await startReceiver();
  const channels = { house: 1, color: 2 };
  const run = startActuator("sacn-out", {
    port,
    channels,
    full: 1,
    failsafe: { house: 1 },
    failsafeAfter: "500ms",
  });
  await eventually(() => expect(sacnLooks(packets)).toEqual(["255"]));
  run.send({ house: 0.2, color: "#102030" });
  await eventually(() => expect(sacnLooks(packets)).toEqual(["255", "51,16,32,48", "255"]));
  run.send({ house: 0 });
  await eventually(() => expect(sacnLooks(packets)).toContain(""));
  await run.finish();
  await eventually(() => expect(new Packet(packets.at(-1)).options).toBe(0x40));
  expect(sacnLooks(packets.filter((bytes) => new Packet(bytes).options === 0)).at(-1)).toBe("255");
});

test("nodes on one universe share a stream, and each universe counts for itself", async () => {
  const { port, packets } = await startReceiver();
  const lamp = (universe, channel) => ({ use: "sacn-out", from: "feed", with: { port, universe, channel } });
  const run = startFlow({ feed, left: lamp(1, 1), right: lamp(1, 3), other: lamp(2, 2) });
  run.send(...Array.from({ length: 100 }, (_, index) => index + 1));
  await run.finish();
  const parsed = () => packets.map((bytes) => new Packet(bytes));
  await eventually(() => expect(parsed().filter(({ options }) => options === 0x40)).toHaveLength(6));
  for (const [universe, levels] of [
    [1, [100, 0, 100]],
    [2, [0, 100]],
  ]) {
    const stream = parsed().filter((packet) => packet.universe === universe);
    expect(stream.map(({ sequence }) => sequence)).toEqual([...stream.keys()]);
    expect([...stream.at(-4).payloadAsBuffer]).toEqual([
      ...levels,
      ...new Array(512 - levels.length).fill(0),
    ]);
  }
});

describe("the sACN source", () => {
  async function cidOf(port, packets, { name = "show", ...params } = {}) {
    packets.length = 0;
    const lights = { use: "sacn-out", from: "in", with: { port, ...params } };
    const run = await startWorkflow(await buildWorkflow({ name, nodes: { in: { use: "input" }, lights } }));
    run.input("in").push(1);
    await run.stop();
    await eventually(() => expect(packets.filter((bytes) => bytes[112] === TERMINATED)).toHaveLength(3));
    return new Packet(packets[0]).cid.toString("hex");
  }

  test("is the same at each start and for each universe, and differs by priority and workflow", async () => {
    const { port, packets } = await startReceiver();
    const first = await cidOf(port, packets);
    expect(await cidOf(port, packets, { universe: 2 })).toBe(first);
    expect(await cidOf(port, packets, { priority: 101 })).not.toBe(first);
    expect(await cidOf(port, packets, { name: "other" })).not.toBe(first);
    const cid = "3F2A9C1E-7b54-4d08-9a61-c0de5e771a20";
    expect(await cidOf(port, packets, { cid })).toBe("3f2a9c1e7b544d089a61c0de5e771a20");
  });
});

test("a restart with --state sends the held levels at once, and no failsafe before them", async () => {
  const { port, packets } = await startReceiver();
  const lamp = (channel) => ({ use: "sacn-out", from: "in", with: { port, channel, failsafe: 9 } });
  const workflow = await buildWorkflow({ nodes: { in: { use: "input" }, a: lamp(1), b: lamp(2) } });
  const state = folderWith();
  const first = await startWorkflow(workflow, { state });
  first.input("in").push({ 1: 200, master: 0.5 });
  await expectLevels(packets, [100, 100]);
  await first.stop();
  await eventually(() => expect(packets.filter((bytes) => bytes[112] === TERMINATED)).toHaveLength(3));
  expect(levelsIn(packets.splice(0).at(-1))).toEqual([9, 9]);
  const second = await startWorkflow(workflow, { state });
  await expectLevels(packets, [100, 100]);
  await second.stop();
  expect(sacnLooks(packets)[0]).toMatch(/^100/);
});

describe("under --watch", () => {
  async function watchLights(params) {
    const { port, packets } = await startReceiver();
    const flow = (more) => ({ feed, lamp: { use: "sacn-out", from: "feed", with: { port, ...more } } });
    const run = startFlow(flow(params), { command: ["run", "flow.json", "--watch"] });
    const edit = async (more, outcome = /Reloaded/) => {
      run.output.stderr = "";
      writeFileSync(join(run.folder, "draft"), JSON.stringify({ nodes: flow(more) }));
      renameSync(join(run.folder, "draft"), join(run.folder, "flow.json"));
      await run.waitFor("stderr", outcome);
    };
    return { run, packets, edit };
  }

  test("an edit leaves no gap and shows no failsafe, and a channel that is left is released", async () => {
    const { run, packets, edit } = await watchLights({ failsafe: 9 });
    await expectLevels(packets, [9]);
    run.send(200);
    await expectLevels(packets, [200]);
    await edit({ failsafe: 9, full: 100 });
    await edit({ failsafe: 9, fixture: "absent.json" }, /was refused/);
    const count = packets.length;
    await eventually(() => expect(packets.length).toBeGreaterThan(count));
    await edit({ failsafe: 9, full: 100, channel: 3 });
    await expectLevels(packets, [0, 0, 200]);
    run.send(50);
    await expectLevels(packets, [0, 0, 128]);
    expect(sacnLooks(packets)).toEqual(["9", "200", "0,0,200", "0,0,128"]);
    const parsed = packets.map((bytes) => new Packet(bytes));
    expect(parsed.filter(({ options }) => options !== 0)).toEqual([]);
    expect(parsed.map(({ sequence }) => sequence)).toEqual(parsed.map((_, index) => index % 256));
  });

  test("a level moves with its name, and one whose name is gone is released", async () => {
    const { run, packets, edit } = await watchLights({ channels: { a: 1, b: 2 } });
    run.send({ a: 10, b: 20 });
    await expectLevels(packets, [10, 20]);
    await edit({ channels: { a: 4 } });
    await expectLevels(packets, [0, 0, 0, 10]);
  });
});

test("check warns of two nodes on one channel, unless they have a merge rule", async () => {
  const warningsFor = async (a, b) => {
    const lamp = (params) => ({ use: "sacn-out", from: "feed", with: params });
    const cwd = folderWith({ "flow.json": { nodes: { feed, a: lamp(a), b: lamp(b) } } });
    const { valid, warnings } = JSON.parse((await tutti(["check", "flow.json", "--json"], { cwd })).stdout);
    expect(valid).toBe(true);
    return warnings.map(({ message }) => message);
  };
  const head = { channels: { pan: { at: 1, bits: 16 } } };
  expect(await warningsFor(head, { channel: 2, host: "localhost" })).toEqual([
    'Warning: "a" and "b" both set channel 2 of universe 1.',
  ]);
  expect(await warningsFor(head, { channel: 3 })).toEqual([]);
  expect(await warningsFor({ merge: "highest" }, { merge: "highest" })).toEqual([]);
});

test("200 pixels run on into the next universe, and none is split", async () => {
  const pixels = Array.from(
    { length: 200 },
    (_, index) => `#${(index + 1).toString(16).padStart(2, "0")}0102`,
  );
  const bytesOf = (from, to) => pixels.slice(from, to).flatMap((_, index) => [from + index + 1, 1, 2]);
  const { packets, push } = await startLights({ universes: 2, channel: 4 });
  push(pixels);
  await expectLevels(packets, [0, 0, 0, ...bytesOf(0, 169)], 1);
  await expectLevels(packets, bytesOf(169, 200), 2);

  const single = await startLights({});
  single.push(pixels);
  await eventually(() => expect(single.said.join()).toMatch(/no channel 513.*set `universes`/));
});

test("a 16-bit channel has its high byte first, and the master dims light alone", async () => {
  const channels = { pan: { at: 1, bits: 16, full: 540 }, dimmer: { at: 3, bits: 16, fine: 7 }, color: 4 };
  const { shows } = await startLights({ channels, full: 1 });
  await shows({ pan: 90, dimmer: 0.7, color: "#ff8800" }, [0x2a, 0xab, 0xb3, 255, 136, 0, 0x33]);
  await shows({ master: 0.5 }, [0x2a, 0xab, 0x59, 255, 136, 0, 0x99]);
  await shows({ blackout: true }, [0x2a, 0xab, 0, 255, 136]);
  await shows({ dimmer: 1, pan: 540 }, [255, 255, 0, 255, 136]);
  await shows({ blackout: false, master: 1 }, [255, 255, 255, 255, 136, 0, 255]);
});

test("the highest of two nodes wins as a whole 16-bit level, and without a rule the latest", async () => {
  const params = { channels: { level: { at: 1, bits: 16 } }, full: 65_535 };
  const highest = await startLights({ ...params, merge: "highest" }, { ...params, merge: "highest" });
  await highest.shows({ level: 0x10ff }, [0x10, 0xff], 0);
  await highest.shows({ level: 0x2001 }, [0x20, 0x01], 1);
  await highest.shows({ level: 5 }, [0x10, 0xff], 1);
  const latest = await startLights(params, params);
  await latest.shows({ level: 0x2001 }, [0x20, 0x01], 0);
  await latest.shows({ level: 0x10ff }, [0x10, 0xff], 1);
});

test("universes that change together leave in the same frames", async () => {
  const { packets, push } = await startLights({ universes: 3, pixel: 1 });
  for (let level = 1; level <= 30; level++) {
    push(new Uint8Array(1_536).fill(level));
    await sleep(3);
  }
  await expectLevels(packets, new Array(512).fill(30), 3);
  const [first, ...others] = [1, 2, 3].map((universe) =>
    packets.filter((bytes) => new Packet(bytes).universe === universe).map((bytes) => levelsIn(bytes)[0]),
  );
  for (const other of others)
    expect(other.slice(0, other.indexOf(30))).toEqual(first.slice(0, first.indexOf(30)));
});

test("a peer that leaves hands its lights over with no failsafe look and no end of the stream", async () => {
  const { port, packets } = await startReceiver();
  const nodes = {
    feed,
    lamp: { use: "sacn-out", from: "feed", where: "stage", with: { port, failsafe: 9 } },
  };
  const mesh = meshIn({ "show.json": { nodes } });
  const flags = ["--tag", "stage", "--allow", `net:127.0.0.1:${port}`];
  const peers = [await mesh.peer(flags)];
  peers.push(await mesh.peer(flags, peers[0]));
  const run = startTutti(["run", "show.json", "--key", "key", "--join", peers[0].address], { cwd: mesh.cwd });
  await expectLevels(packets, [9]);
  run.child.stdin.write('{"v":200}\n');
  await expectLevels(packets, [200]);
  const owner = await Promise.any(
    peers.map((peer) => peer.waitFor("stderr", /sending universe/).then(() => peer)),
  );
  packets.length = 0;
  await end(owner);
  const count = packets.length;
  await eventually(() => expect(packets.length).toBeGreaterThan(count + 1));
  expect(sacnLooks(packets)).toEqual(["200"]);
  expect(packets.filter((bytes) => bytes[112] === TERMINATED)).toEqual([]);
});
