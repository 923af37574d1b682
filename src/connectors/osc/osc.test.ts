import { execFileSync, spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { toBuffer } from "osc-min";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { connectorContext } from "../../../test/support/connector.ts";
import { lacksProgram } from "../../../test/support/needs.ts";
import { oscOperators } from "./index.ts";

const [oscIn, oscOut] = oscOperators;
const host = "127.0.0.1";
const soon = (check) => vi.waitFor(check, 20_000);

async function listen(params = {}) {
  const { context, told, close } = connectorContext({
    host,
    port: 0,
    time: "auto",
    lateness: 100_000,
    ...params,
  });
  await oscIn.listen(context);
  const port = Number(/127\.0\.0\.1:(\d+)/.exec(told.notes[0])[1]);
  const values = () => told.emitted.map(({ value }) => value);
  return { told, port, close, values };
}

async function freePort() {
  const { port, close } = await listen();
  await close();
  return port;
}

async function sender(port, fixed = {}) {
  const { context } = connectorContext({ host, port, ...fixed });
  const resource = await oscOut.open(context);
  onTestFinished(() => oscOut.close(resource));
  return (value, params = {}) => oscOut.process(value, { resource, params: { ...fixed, ...params } });
}

async function sendPackets(port, packets) {
  const socket = createSocket("udp4");
  await once(socket.bind(0, host), "listening");
  for (const packet of packets) {
    await new Promise((resolve) =>
      socket.send(typeof packet === "string" ? packet : toBuffer(packet), port, host, resolve),
    );
  }
  socket.close();
}

describe("osc-in", () => {
  it("takes only what its pattern matches, and counts what is not OSC", async () => {
    const { port, told, values } = await listen({ address: "/d/*/x" });
    await sendPackets(port, ["hello", ...["/d/1/xy", "/d/1/2/x", "/d/1/x"].map((address) => ({ address }))]);
    await soon(() => expect(values()).toEqual([{ address: "/d/1/x", args: [] }]));
    expect(told.drops).toEqual([{ reason: "unreadable", message: expect.stringContaining("not OSC") }]);
    expect(told.notes).toEqual([
      expect.stringContaining("this machine only"),
      expect.stringContaining("/d/1/xy"),
    ]);
  });

  it("keeps a tag 5 s ahead as the time, and takes tag 1 as now", async () => {
    const { port, told } = await listen();
    const ahead = Math.floor(Date.now() / 1000) + 5;
    const elements = [{ address: "/go" }];
    await sendPackets(port, [
      { timetag: new Date(ahead * 1000), elements },
      { timetag: [0, 1], elements },
    ]);
    await soon(() => expect(told.emitted.map(({ time }) => time)).toEqual([ahead * 1e6, undefined]));
  });

  it("gives each node the time that it asks for, and follows each sender's clock apart", async () => {
    const port = await freePort();
    const [auto, arrival, tag] = await Promise.all(
      ["auto", "arrival", "tag"].map((time) => listen({ port, time })),
    );
    const now = Math.floor(Date.now() / 1000);
    for (const seconds of [now - 3_600, now + 5])
      await sendPackets(port, [{ timetag: new Date(seconds * 1000), elements: [{ address: "/go" }] }]);
    const times = ({ told }) => told.emitted.map(({ time }) => time);
    await soon(() => expect(times(tag)).toEqual([(now - 3_600) * 1e6, (now + 5) * 1e6]));
    expect(times(arrival)).toEqual([undefined, undefined]);
    expect(times(auto)).toEqual([expect.toSatisfy((time) => time >= now * 1e6), (now + 5) * 1e6]);
    expect(auto.told.warnings).toEqual([expect.stringMatching(/from 127\.0\.0\.1 are .* behind/)]);
  });

  it("shares a port between nodes, which a sender's pattern reaches together", async () => {
    const port = await freePort();
    const [first, second] = await Promise.all([
      listen({ port, address: "/l/1" }),
      listen({ port, address: "/l/2" }),
    ]);
    await sendPackets(port, [{ address: "/l/[1-2]" }]);
    await soon(() => expect(first.values()).toEqual([{ address: "/l/1", args: [] }]));
    await first.close();
    await sendPackets(port, [{ address: "/l/2" }]);
    await soon(() => expect(second.values().map(({ address }) => address)).toEqual(["/l/2", "/l/2"]));
  });

  it("explains a port that is in use", async () => {
    const { port } = await listen();
    await expect(listen({ port })).rejects.toMatchObject({
      code: "port-in-use",
      message: expect.stringContaining(`:${port}`),
    });
  });
});

describe("osc-out", () => {
  it("loses nothing once a receiver that was away is back", async () => {
    const port = await freePort();
    const send = await sender(port, { address: "/n" });
    send(1);
    const { values } = await listen({ port });
    send(2);
    await soon(() => expect(values()).toEqual([{ address: "/n", args: [2] }]));
  });

  it.each(["before", "after"])("sends from the port of an osc-in that opens %s it", async (order) => {
    const mixer = createSocket("udp4");
    await once(mixer.bind(0, host), "listening");
    onTestFinished(() => void mixer.close());
    mixer.on("message", (_packet, from) =>
      mixer.send(toBuffer({ address: "/reply" }), from.port, from.address),
    );
    const localPort = await freePort();
    // Another address than the sender would choose, so that its socket must move.
    const hear = async () => {
      const { context, told, close } = connectorContext({ host: "127.0.0.2", port: localPort });
      await oscIn.listen(context);
      return { told, close };
    };
    const early = order === "before" && (await hear());
    const send = await sender(mixer.address().port, { localPort, address: "/info" });
    const { told, close } = early || (await hear());
    send([]);
    await soon(() => expect(told.emitted).toMatchObject([{ value: { address: "/reply" } }]));
    await close();
    send([]);
    expect((await once(mixer, "message"))[1].port).toBe(localPort);
  });

  it("needs an address", async () => {
    const send = await sender((await listen()).port);
    expect(() => send(1)).toThrow("Set `address`");
  });

  it("finds wrong parameters before the run", () => {
    expect(oscOut.check({ address: "level", types: "fx" }).map(({ param }) => param)).toEqual([
      "address",
      "types",
    ]);
    expect(oscIn.check({ address: "/[a" })).toHaveLength(1);
  });
});

describe.skipIf(lacksProgram("oscsend") || lacksProgram("oscdump"))("against liblo", () => {
  const TYPES = "ihfdsScmTFN";
  const ARGS = [-7, "9007199254740993", 0.5, 0.1, "café", "né", "x", [1, 144, 60, 127], true, false, null];

  it("receives every type that oscsend has", async () => {
    const { port, values } = await listen();
    execFileSync("oscsend", [
      host,
      `${port}`,
      "/all",
      `${TYPES}I`,
      ...ARGS.slice(0, 7).map(String),
      "01903c7f",
    ]);
    await soon(() => expect(values()).toEqual([{ address: "/all", args: [...ARGS, true] }]));
  });

  it("sends what oscdump reads", async () => {
    const port = await freePort();
    const dump = spawn("oscdump", ["-L", `${port}`]);
    onTestFinished(() => void dump.kill());
    let output = "";
    dump.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
    const send = await sender(port);
    await soon(() => {
      send({ address: "/ready" });
      expect(output).toContain("/ready");
    });
    for (const level of [0, 0.5, 1]) send(level, { address: "/fader", types: "f" });
    for (let size = 0; size <= 8; size++)
      send([new Uint8Array(size), size], { address: "/blob", types: "bi" });
    send({ address: "/all", args: ARGS }, { types: TYPES });
    await soon(() => expect(output).toMatch(/\/all.*\n/));
    const lines = output.split("\n").map((line) => line.slice(line.indexOf("/")));
    expect(lines.filter((line) => line.startsWith("/fader"))).toEqual(
      ["0.000000", "0.500000", "1.000000"].map((level) => `/fader f ${level}`),
    );
    const blobs = lines.filter((line) => line.startsWith("/blob"));
    expect(blobs).toEqual(
      [...Array(9).keys()].map((size) => expect.stringMatching(`bi \\[${size}b.*\\] ${size}$`)),
    );
    expect(lines.at(-2)).toBe(
      `/all ${TYPES} -7 9007199254740993 0.500000 0.100000 "café" 'né 'x' MIDI [0x01 0x90 0x3c 0x7f] #T #F Nil`,
    );
  });
});
