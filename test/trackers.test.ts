import { Decoder, Encoder, Tracker } from "@jwetzell/posistagenet";
import { fromBuffer, toBuffer } from "osc-min";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { numbersFor } from "../src/connectors/trackers/numbering.ts";
import { PsnReader, psnWriter } from "../src/connectors/trackers/psn.ts";
import { TrackSender } from "../src/connectors/trackers/sender.ts";
import { TuioReader, tuioWriter } from "../src/connectors/trackers/tuio.ts";
import { folderWith, startTutti } from "./support/command.ts";
import { connectorContext } from "./support/connector.ts";
import { lacksNamespaces, makeHosts } from "./support/namespaces.ts";
import { startReceiver } from "./support/udp.ts";

const HOME = "127.0.0.1";
const soon = (check) => vi.waitFor(check, { timeout: 20_000, interval: 10 });
const tracksOf = (reader) => [...reader.tracks()].map(([, track]) => track);
const crowd = (length) =>
  Array.from({ length }, (_, id) => ({ id, x: id / 128, y: 0.5, name: "é".repeat(99) }));

async function listenWith(use, params) {
  const [events, values] = [[], []];
  const workflow = await buildWorkflow({ nodes: { it: { use, with: { port: 0, ...params } } } });
  const run = await startWorkflow(workflow, { onEvent: ({ message }) => events.push(message) });
  onTestFinished(() => run.stop());
  run.subscribe("it", ({ tracks }) => values.push(tracks));
  const port = await soon(() => Number(/udp:\/\/[\d.]+:(\d+)/.exec(events.join())[1]));
  const { socket } = await startReceiver();
  return { values, events, send: (packet) => socket.send(packet, port, HOME) };
}

async function sendWith(use, params) {
  const { packets, port } = await startReceiver();
  const nodes = { people: { use: "input" }, it: { use, from: "people", with: { port, ...params } } };
  const run = await startWorkflow(await buildWorkflow({ nodes }));
  onTestFinished(() => run.stop());
  return { packets, run, push: (value) => run.input("people").push(value) };
}

test("an id keeps its number, and a freed one is not handed on in the same frame", () => {
  const next = (before, ...ids) => numbersFor(new Map(ids.map((id) => [id, null])), before, 9);
  const second = next(next(new Map(), "a", "b"), "b", "c");
  expect(Object.fromEntries(second)).toEqual({ b: 2, c: 3 });
  expect(Object.fromEntries(next(second, "b", "c", "d"))).toEqual({ b: 2, c: 3, d: 1 });
  const wishes = new Map(Object.entries({ a: 7, b: 7, c: 70_000, d: "Ada", e: 4 }));
  expect(Object.fromEntries(numbersFor(wishes, new Map(), 65_535, [4, 1]))).toEqual({
    a: 7,
    b: 2,
    c: 3,
    d: 5,
    e: 6,
  });
});

describe("TUIO", () => {
  const int = (value) => ({ type: "integer", value });
  function frameOf(profile, number, alive, sets, source) {
    const messages = [
      ...(source ? [["source", source]] : []),
      ["alive", ...alive.map(int)],
      ...sets.map(([id, ...numbers]) => ["set", int(id), ...numbers]),
      ["fseq", int(number)],
    ];
    const elements = messages.map((args) => ({ address: `/tuio/${profile}`, args }));
    return Buffer.from(toBuffer({ timetag: [0, 1], elements }).buffer);
  }
  const cursor = (id, x) => [id, x, 0.5, 0.25, 0, 0];

  test("a track stays while it is alive, a late frame is passed over, and a restart is not", () => {
    const reader = new TuioReader();
    const hear = (time, ...frame) => {
      reader.hear(frameOf("2Dcur", ...frame), HOME, time);
      return tracksOf(reader).map(({ id, x }) => `${id} ${x}`);
    };
    expect(hear(0, 10, [1, 2], [cursor(1, 0), cursor(2, 1)])).toEqual(["1 0", "2 1"]);
    expect(hear(1, 12, [1, 2], [cursor(2, 0.5)])).toEqual(["1 0", "2 0.5"]);
    expect(hear(2, 11, [1, 2], [cursor(2, 0.75)])).toEqual(["1 0", "2 0.5"]);
    expect(hear(3, -1, [2], [])).toEqual(["2 0.5"]);
    expect(hear(1e6, 1, [0], [cursor(0, 1)])).toEqual(["0 1"]);
  });

  test("an object and its blob are one track, and 3D profiles have a height", () => {
    const reader = new TuioReader();
    reader.hear(frameOf("2Dobj", 1, [3], [[3, int(42), 0.5, 0.25, Math.PI / 2, 0, 0, 0, 0, 0]]), HOME, 0);
    reader.hear(
      frameOf("2Dblb", 1, [3], [[3, 0.5, 0.25, Math.PI / 2, 0.5, 0.25, 0.125, 0, 0, 0, 0, 0]]),
      HOME,
      0,
    );
    reader.hear(frameOf("3Dcur", 1, [4], [[4, 0, 1, 0.5, 1, 2, 3, 0]]), HOME, 0);
    const box = { width: expect.closeTo(0.25), height: expect.closeTo(0.5) };
    expect(tracksOf(reader)).toMatchObject([
      { id: 3, marker: 42, x: 0.5, y: 0.25, angle: expect.closeTo(90), area: 0.125, box },
      { id: 4, x: 0, y: 1, z: 0.5, vx: 1, vy: 2, vz: 3 },
    ]);
  });

  test("a crowd is split into bundles that fit an Ethernet frame", () => {
    const [reader, packets] = [new TuioReader(), tuioWriter("a", "blob").packets(crowd(60), 0, false)];
    for (const packet of packets) reader.hear(packet, HOME, 0);
    expect(Math.max(...packets.map(({ length }) => length))).toBeLessThanOrEqual(1_472);
    expect(tracksOf(reader).map(({ x }) => x)).toEqual(crowd(60).map(({ x }) => x));
    expect(() => reader.hear(tuioWriter("a", "blob").packets(crowd(1_025), 0, false)[0], HOME, 0)).toThrow(
      "1024",
    );
  });

  test("tuio-in joins two senders, survives rubbish, and empties when they fall silent", async () => {
    const { send, values, events } = await listenWith("tuio-in", { area: [8, 6], timeout: "1s" });
    send(Buffer.from("rubbish"));
    send(frameOf("2Dcur", 1, [5], [cursor(5, 0.25)], "left"));
    send(frameOf("2Dcur", 1, [5], [cursor(5, 0.75)], "right"));
    await soon(() => expect(values.at(-1)).toEqual([]));
    expect(values[1]).toEqual([
      { id: 5, x: 2, y: 3, vx: 2, vy: 0 },
      { id: 1, x: 6, y: 3, vx: 2, vy: 0 },
    ]);
    expect(events).toContainEqual(expect.stringContaining("A packet from 127.0.0.1 was dropped"));
  });

  test("tuio-out sends fractions, repeats them, and says at the end that all have left", async () => {
    const { packets, push, run } = await sendWith("tuio-out", { area: [8, 6] });
    const read = (packet) =>
      fromBuffer(packet)
        .elements.slice(1)
        .map(({ args }) => args.map(({ value }) => value));
    push({ tracks: [{ id: 9, x: 2, y: 3, vx: 4, vy: 0 }] });
    await soon(() => expect(packets.length).toBeGreaterThanOrEqual(2));
    const said = [
      ["alive", 9],
      ["set", 9, 0.25, 0.5, 0.5, 0, 0],
    ];
    expect(packets.slice(0, 2).map(read)).toEqual([1, -1].map((number) => [...said, ["fseq", number]]));
    await run.stop();
    await soon(() => expect(read(packets.at(-1))).toEqual([["alive"], ["fseq", 2]]));
  });
});

describe("PosiStageNet", () => {
  function tracker(id, ...position) {
    const own = new Tracker(id, `Actor ${id}`);
    own.setPos(...position);
    own.setSpeed(1, 2, 3);
    own.setAccel(0, 0, 0);
    own.setStatus(0.5);
    return own;
  }
  const dataOf = (encoder, trackers) =>
    encoder.getDataPackets(0, trackers).map((bytes) => Buffer.from(bytes));

  test("a frame in several packets is one result, even if one is lost", () => {
    const [reader, encoder] = [new PsnReader("z"), new Encoder("desk")];
    const cast = Array.from({ length: 60 }, (_, id) => tracker(id, id, 2, 3));
    const hear = (packets) => packets.map((packet) => reader.hear(packet, HOME, 0));
    expect(hear(dataOf(encoder, cast))).toEqual([false, false, true]);
    expect(hear([...dataOf(encoder, cast).slice(1), ...dataOf(encoder, cast)])).toEqual([
      false,
      false,
      true,
      false,
      true,
    ]);
    reader.expire(1e6, 3e6);
    expect(tracksOf(reader)).toHaveLength(60);
    hear(dataOf(encoder, [cast[7], tracker(8, Number.NaN, 0, 0)]));
    expect([reader.expire(1e5, 3e6), reader.expire(1e6, 3e6)]).toEqual([false, true]);
    expect(tracksOf(reader)).toMatchObject([{ id: 7, x: 7, y: 2, z: 3 }]);
  });

  test("a chunk of a later version is skipped, and a packet that is cut short is refused", () => {
    const reader = new PsnReader("y");
    const [packet] = dataOf(new Encoder("desk"), [tracker(1, 1, 2, 3)]);
    const extended = Buffer.concat([packet, Buffer.from([9, 0, 2, 0, 1, 1])]);
    extended.writeUInt16LE(packet.readUInt16LE(2) + 6, 2);
    expect([reader.hear(extended, HOME, 0), tracksOf(reader).length]).toEqual([true, 1]);
    expect(() => reader.hear(packet.subarray(0, -1), HOME, 0)).toThrow("cut short");
  });

  test("a crowd is split into packets that fit an Ethernet frame, and that another decoder reads", () => {
    const [decoder, packets] = [
      new Decoder(),
      psnWriter({ name: "a", up: "z", height: 0 }).packets(crowd(100), 0),
    ];
    for (const packet of packets) decoder.decode(packet);
    expect(Math.max(...packets.map(({ length }) => length))).toBeLessThanOrEqual(1_472);
    expect(Object.values(decoder.trackers).map(({ pos }) => pos.x)).toEqual(crowd(100).map(({ x }) => x));
  });

  test("an empty stage is sent too, and never ends in a lone empty chunk", () => {
    const packets = psnWriter({ name: "a", up: "y", height: 0 }).packets([], 0);
    const [reader, decoder] = [new PsnReader("y"), new Decoder()];
    for (const packet of packets) decoder.decode(packet);
    expect([packets.map((packet) => reader.hear(packet, HOME, 0)), decoder.systemName]).toEqual([
      [false, true],
      "a",
    ]);
    expect(packets[1].subarray(-8).toString("hex")).toBe("0100000001000000");
  });

  test("psn-in gives named tracks on the floor, with z as the height", async () => {
    const { send, values } = await listenWith("psn-in", { timeout: "1s" });
    const [encoder, cast] = [new Encoder("desk"), [tracker(3, -1, 1.75, 4)]];
    for (const packet of [...encoder.getInfoPackets(0, cast), ...dataOf(encoder, cast)]) send(packet);
    await soon(() =>
      expect(values).toEqual([
        [{ id: 3, name: "Actor 3", x: -1, y: 4, z: 1.75, vx: 1, vy: 3, vz: 2, validity: 0.5 }],
        [],
      ]),
    );
  });

  test("psn-out can number people from 1, at a height, in metres", async () => {
    const { packets, push } = await sendWith("psn-out", { renumber: true, height: 1.5, area: [8, 6] });
    push({ tracks: [{ id: 812, x: 0.25, y: 0.5, vx: 0.125, vy: 0, name: "Ada" }] });
    await soon(() => expect(packets.length).toBeGreaterThanOrEqual(3));
    const decoder = new Decoder();
    for (const packet of packets) decoder.decode(new Uint8Array(packet));
    expect([decoder.systemName, Object.values(decoder.trackers)]).toMatchObject([
      "Tutti",
      [{ id: 1, name: "Ada", pos: { x: 2, y: 1.5, z: 3 }, speed: { x: 1, y: 0, z: 0 }, validity: 1 }],
    ]);
  });

  test("keys share one list, and their numbers outlive the sender in its state", async () => {
    const { packets, port } = await startReceiver();
    const { context } = connectorContext({ host: HOME, port, renumber: true });
    const states = { left: {}, right: {} };
    for (const keys of [
      ["left", "right"],
      ["right", "left"],
    ]) {
      const sender = await TrackSender.open(context, psnWriter({ name: "a", up: "z", height: 0 }));
      for (const key of keys)
        await sender.take([{ id: 9, x: key === "left" ? 1 : 2, y: 0 }], {
          ...context,
          key,
          state: states[key],
        });
      await sender.close(false);
    }
    expect(states).toEqual({ left: { numbers: [["id 9", 1]] }, right: { numbers: [["id 9", 2]] } });
    await soon(() => {
      const reader = new PsnReader("z");
      reader.hear(packets.at(-1), HOME, 0);
      expect(tracksOf(reader)).toMatchObject([
        { id: 2, x: 2 },
        { id: 1, x: 1 },
      ]);
    });
  });

  test.skipIf(lacksNamespaces())("multicast reaches another host", async () => {
    const [stage, desk] = makeHosts(2);
    const cwd = folderWith({
      "desk.yaml": {
        nodes: { it: { use: "psn-in", with: { host: "multicast" } }, log: { use: "log-out", from: "it" } },
      },
      "stage.yaml": {
        nodes: {
          tick: { use: "signal", with: { rate: 5, count: 150 } },
          place: { use: "map", from: "tick", with: { expression: "{ id: 6, x: 1, y: 2 }" } },
          it: { use: "psn-out", from: "place", with: { host: "multicast", interface: stage.address } },
        },
      },
    });
    startTutti(["run", "stage.yaml"], { cwd, wrapper: stage.wrapper });
    const { waitFor } = startTutti(["run", "desk.yaml"], { cwd, wrapper: desk.wrapper });
    expect(await waitFor("stdout", /"id":6,"x":1,"y":2/)).toBeTruthy();
  });
});
