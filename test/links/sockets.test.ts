import { createSocket } from "node:dgram";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { LineSplitter, TOO_LONG } from "../../src/connectors/wire/line-splitter.ts";
import { eventually, freePort } from "../devices/support.ts";
import { build, nested, serve, start, startIn, startOut } from "./support.ts";

async function caller(port) {
  const socket = connect({ port, host: "127.0.0.1" }).on("error", () => {});
  onTestFinished(() => void socket.destroy());
  const it = { socket, heard: "", closed: new Promise((resolve) => socket.on("close", resolve)) };
  socket.on("data", (bytes) => {
    it.heard += bytes;
  });
  await once(socket, "connect");
  return it;
}

/** A device that waits to be called, and keeps what each connection brings. */
async function device(onSocket = () => {}) {
  const heard = [];
  const server = createServer((socket) => {
    const index = heard.push("") - 1;
    socket.on("data", (bytes) => {
      heard[index] += bytes.toString("latin1");
    });
    onSocket(socket);
  });
  const hasHeard = (texts) => eventually(() => expect(heard).toEqual(texts));
  return { ...(await serve(server)), server, hasHeard };
}

async function udpSocket(port = 0) {
  const socket = createSocket("udp4");
  const heard = [];
  socket.on("message", (bytes) => heard.push(bytes.toString("latin1")));
  await once(socket.bind(port, "127.0.0.1"), "listening");
  const close = () => new Promise((resolve) => socket.close(resolve));
  onTestFinished(() => close().catch(() => {}));
  return { socket, heard, close, port: socket.address().port };
}

test("lines are the same however the bytes are cut", () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom(..."ab\r\n;"), maxLength: 9 }), { maxLength: 9 });
  const property = fc.property(
    chunks,
    fc.constantFrom(undefined, ";", "\r\n", ";;a"),
    (pieces, delimiter) => {
      const splitter = new LineSplitter(delimiter, 5);
      const lines = [...pieces.flatMap((piece) => splitter.write(Buffer.from(piece))), ...splitter.end()];
      const whole = pieces.join("").split(delimiter ?? /[\r\n]/);
      expect(lines).toEqual(
        whole.filter(Boolean).map((line) => (line.length > 5 ? TOO_LONG : Buffer.from(line))),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1_000 });
});

describe("tcp-in", () => {
  test("callers' lines do not mix, and the last needs no end", async () => {
    const tcp = await startIn("tcp-in", { port: 0, sender: true });
    const [one, other] = [await caller(await tcp.port()), await caller(await tcp.port())];
    one.socket.write('{"a":');
    other.socket.write("on\r\n");
    await eventually(() => expect(tcp.got.it).toHaveLength(1));
    one.socket.end("1}\n2.5");
    await tcp.hasEmitted(["on", { a: 1 }, 2.5].map((payload) => ({ sender: "127.0.0.1", payload })));
  });

  test("each connection has its own header of rows", async () => {
    const tcp = await startIn("tcp-in", { port: 0, read: "rows" });
    (await caller(await tcp.port())).socket.end("lux,hum\n1,2\n");
    await tcp.hasEmitted([{ lux: 1, hum: 2 }]);
    (await caller(await tcp.port())).socket.end("x;y\n3;4\n");
    await tcp.hasEmitted([
      { lux: 1, hum: 2 },
      { x: 3, y: 4 },
    ]);
  });

  test("a burst arrives whole", async () => {
    const tcp = await start({
      it: { use: "tcp-in", with: { port: 0 } },
      next: { use: (value) => value, from: "it" },
    });
    const numbers = [...Array(20_000).keys()];
    (await caller(await tcp.port())).socket.end(numbers.join("\n"));
    await eventually(() => expect(tcp.got.next).toHaveLength(numbers.length));
    expect(tcp.got.next).toEqual(numbers);
  });

  test("an endless line and a page's request are cut off, and a deep line is counted", async () => {
    const tcp = await startIn("tcp-in", { port: 0, maxBytes: 2_000 });
    for (const text of ["x".repeat(2_001), "POST / HTTP/1.1\r\n\r\nblackout\n"]) {
      const { socket, closed } = await caller(await tcp.port());
      socket.write(text);
      await closed;
    }
    (await caller(await tcp.port())).socket.write(`${nested(900)}\n1\n`);
    await tcp.hasEmitted([1]);
    await tcp.hasDropped({ "too-large": 1, unauthorized: 1, unreadable: 1 });
  });

  test("only those in allow may call", async () => {
    const tcp = await startIn("tcp-in", { port: 0, allow: ["10.0.0.0/24"] });
    const { socket, closed } = await caller(await tcp.port());
    socket.write("1\n");
    await closed;
    await tcp.hasSaid(/refused a connection from 127.0.0.1/);
    expect(tcp.got.it).toEqual([]);
    const open = await startIn("tcp-in", { port: 0, allow: ["127.0.0.0/8"] });
    (await caller(await open.port())).socket.write("1\n");
    await open.hasEmitted([1]);
  });

  test("a line that a reset cut short is not emitted", async () => {
    const tcp = await startIn("tcp-in", { port: 0 });
    const { socket } = await caller(await tcp.port());
    socket.write("100\n10");
    await tcp.hasEmitted([100]);
    socket.resetAndDestroy();
    await tcp.hasDropped({ "cut-short": 1 });
    expect(tcp.got.it).toEqual([100]);
  });
});

describe("tcp-out", () => {
  test("a projector's replies come by the same connection", async () => {
    const { port, hasHeard } = await device((socket) => {
      socket.write("PJLINK 0\r");
      socket.on("data", () => socket.write("%1POWR=OK\r"));
    });
    const link = await start({
      feed: { use: "input" },
      out: { use: "tcp-out", from: "feed", with: { port, delimiter: "\r" } },
      it: { use: "tcp-in", with: { port, mode: "connect" } },
    });
    link.send("%1POWR 1");
    await link.hasEmitted(["PJLINK 0", "%1POWR=OK"]);
    await hasHeard(["%1POWR 1\r"]);
  });

  test("text cannot carry a second command", async () => {
    const { port, hasHeard } = await device();
    const out = await startOut("tcp-out", { port });
    out.send("a\nb", "a\rb", "c\n", { text: "d\ne" });
    await hasHeard(['c\n{"text":"d\\ne"}\n']);
    await out.hasDropped({ unsendable: 2 });
  });

  test("bytes are numbers or hexadecimal", async () => {
    const { port, hasHeard } = await device();
    const out = await startOut("tcp-out", { port, write: "bytes" });
    out.send([2, 255], 7, "0x02 00ff", 256, "2 0", Uint8Array.of(9));
    await hasHeard(["\x02\xff\x07\x02\x00\xff\x09"]);
    await out.hasDropped({ unsendable: 2 });
  });

  test("a value waits for a device that has just hung up", async () => {
    const { port, hasHeard } = await device((socket) => socket.on("data", () => socket.end()));
    const out = await startOut("tcp-out", { port });
    out.send(1);
    await out.hasSaid(/closed the connection/);
    out.send(2);
    await hasHeard(expect.arrayContaining(["1\n", "2\n"]));
  });

  test("in an outage values are counted, and resend brings each key's newest", async () => {
    const { port, server, stop, hasHeard } = await device();
    await stop();
    const out = await startOut("tcp-out", { port, resend: true }, { feed: { key: "lamp" } });
    out.send({ lamp: "a", on: 1 }, { lamp: "b", on: 1 }, { lamp: "a", on: 0 });
    await out.hasDropped({ "no-receiver": 3 });
    await out.hasStatus("offline");
    await serve(server, port);
    await hasHeard(['{"lamp":"b","on":1}\n{"lamp":"a","on":0}\n']);
    await out.hasStatus(undefined);
  });

  test("listening, it sends to all who call", async () => {
    const out = await startOut("tcp-out", { port: 0, mode: "listen", resend: true });
    const one = await caller(await out.port());
    out.send(1);
    await eventually(() => expect(one.heard).toBe("1\n"));
    const other = await caller(await out.port());
    await eventually(() => expect(other.heard).toBe("1\n"));
    out.send(2);
    await eventually(() => expect([one.heard, other.heard]).toEqual(["1\n2\n", "1\n2\n"]));
  });

  test("recorded input arrives whole, or the run fails", async () => {
    const { port, hasHeard } = await device();
    const sending = (to) =>
      start({
        rows: { use: "signal", with: { count: 2_000, rate: 100, live: false } },
        times: { use: (_, { time }) => time / 10_000, from: "rows" },
        it: { use: "tcp-out", from: "times", with: { port: to } },
      }).then(({ run }) => run.finished);
    await sending(port);
    await hasHeard([`${[...Array(2_000).keys()].join("\n")}\n`]);
    await expect(sending(await freePort())).rejects.toThrow(/cannot connect/);
  });
});

describe("UDP", () => {
  test("a packet is a value, and those past a limit are counted", async () => {
    const udp = await startIn("udp-in", { port: 0, maxBytes: 2_000 });
    const { socket } = await udpSocket();
    for (const packet of ["x".repeat(2_001), nested(900), '{"t":nan}', "on\r\n", Buffer.of(255, 0)])
      socket.send(packet, await udp.port(), "127.0.0.1");
    await udp.hasEmitted([{ t: null }, "on", Uint8Array.of(255, 0)]);
    await udp.hasDropped({ "too-large": 1, unreadable: 1 });
  });

  test("only those in allow are heard", async () => {
    const udp = await startIn("udp-in", { port: 0, allow: ["10.0.0.7"] });
    (await udpSocket()).socket.send("1", await udp.port(), "127.0.0.1");
    await udp.hasDropped({ unauthorized: 1 });
    expect(udp.got.it).toEqual([]);
  });

  test("a reply to the port that asked is heard", async () => {
    const { socket, port } = await udpSocket();
    socket.on("message", (bytes, from) => socket.send(`${bytes}!`, from.port, from.address));
    const localPort = await freePort();
    const link = await start({
      feed: { use: "input" },
      out: { use: "udp-out", from: "feed", with: { port, localPort } },
      it: { use: "udp-in", with: { port: localPort, sender: true } },
    });
    link.send("level?");
    await link.hasEmitted([{ sender: "127.0.0.1", payload: "level?!" }]);
  });

  test("a port where nothing listens is reported, and costs no later packet", async () => {
    const gone = await udpSocket();
    await gone.close();
    const out = await startOut("udp-out", { port: gone.port });
    out.send(1, "x".repeat(70_000));
    await out.hasDropped({ unreachable: 1, "too-large": 1 });
    await out.hasStatus("offline");
    const { heard } = await udpSocket(gone.port);
    out.send(2, { a: 3 });
    await eventually(() => expect(heard).toEqual(["2", '{"a":3}']));
    await out.hasStatus(undefined);
  });
});

test.each([
  ["tcp-out", { port: 0 }, /Port 0/],
  ["tcp-out", { port: 1, host: "10.0.0.7:23" }, /not a host/],
  ["tcp-out", { port: 1, delimiter: "\\r" }, /backslash/],
  ["tcp-out", { port: 1, allow: ["10.0.0.7"] }, /mode: listen/],
  ["tcp-in", { port: 1, allow: ["10.0.0.0/33"] }, /not an IP address/],
  ["tcp-in", { port: 1, time: "t" }, /is for rows/],
  ["udp-in", { port: 1, allow: ["board.local"] }, /not an IP address/],
])("%s with %j is refused", (use, params, message) => expect(build(use, params)).rejects.toThrow(message));
