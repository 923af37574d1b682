import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { eventually, feed, freePort, startActuator, startFlow, startSensor } from "./support.ts";

async function connect(url, options) {
  const socket = new WebSocket(url, options);
  onTestFinished(() => socket.terminate());
  await once(socket, "open");
  return socket;
}

async function serve(port, onSocket) {
  const server = new WebSocketServer({ host: "127.0.0.1", port }).on("connection", onSocket);
  const stop = () => {
    for (const socket of server.clients) socket.terminate();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(stop);
  await once(server, "listening");
  return stop;
}

const LISTENING = /listening on (ws:\/\/127\.0\.0\.1:\d+)\/ \(this machine only\)/;

test("websocket-in serves programs and the named pages, and no others", async () => {
  const run = startSensor("websocket-in", { port: 0, origins: "http://localhost:5173/app", maxBytes: 50 });
  const [, url] = await run.waitFor("stderr", LISTENING);
  await expect(connect(url, { origin: "http://localhost:5174" })).rejects.toThrow(/403/);
  await expect(connect(url, { origin: "null" })).rejects.toThrow(/403/);
  await expect(connect(url, { headers: { host: "rebound.example" } })).rejects.toThrow(/403/);

  const greedy = await connect(url);
  greedy.send("x".repeat(51));
  expect((await once(greedy, "close"))[0]).toBe(1009);

  const page = await connect(url, { origin: "http://localhost:5173" });
  for (const message of ['{"tilt":0.5}', "null", "go"]) page.send(message);
  await eventually(() => expect(run.values()).toEqual([{ tilt: 0.5 }, null, "go"]));
  const { stderr } = await run.interrupt();
  expect(stderr).toMatch(/pages from http:\/\/localhost:5174 are not allowed/);
  expect(stderr).toMatch(/over the limit of 50 bytes/);
});

test("websocket-in waits for its server, and comes back after losing it", async () => {
  const port = await freePort();
  const run = startSensor("websocket-in", { url: `ws://127.0.0.1:${port}/?token=hunter2` });
  await run.waitFor("stderr", /cannot connect/);
  const stop = await serve(port, (socket, request) => socket.send(request.url));
  await run.waitFor("stdout", /hunter2/);
  await stop();
  await serve(port, (socket) => socket.send("2"));
  await eventually(() => expect(run.values()).toEqual(["/?token=hunter2", 2]));
  expect((await run.interrupt()).stderr).not.toMatch(/hunter2/);
});

test("websocket-out drops values for a stalled client, and not for the others", async () => {
  const run = startActuator("websocket-out", { port: 0 });
  const [, url] = await run.waitFor("stderr", LISTENING);
  (await connect(url)).pause();
  const reader = await connect(url);
  const value = { text: "x".repeat(400_000) };
  for (let sent = 0; !/too slow/.test(run.output.stderr); sent++) {
    expect(sent).toBeLessThan(500);
    run.send(value);
    expect(String((await once(reader, "message"))[0]) === JSON.stringify(value)).toBe(true);
  }
  expect((await run.finish()).status).toBe(0);
});

test("websocket-out delivers all of recorded input to a server", async () => {
  const port = await freePort();
  const heard = [];
  await serve(port, (socket) => socket.on("message", (bytes) => heard.push(Number(bytes))));
  const numbers = Array.from({ length: 5_000 }, (_, index) => index);
  const nodes = {
    rows: { use: "log-in", with: { path: "a.csv", time: "t", unit: "s", value: "t" } },
    out: { use: "websocket-out", from: "rows", with: { url: `ws://127.0.0.1:${port}` } },
  };
  expect((await startFlow(nodes, { files: { "a.csv": ["t", ...numbers].join("\n") } }).exited).status).toBe(
    0,
  );
  await eventually(() => expect(heard).toEqual(numbers));
});

test("a board that sends the origin file:// is told how to get in, and then can", async () => {
  const closed = startSensor("websocket-in", { port: 0 });
  const [, closedUrl] = await closed.waitFor("stderr", LISTENING);
  await expect(connect(closedUrl, { origin: "file://" })).rejects.toThrow(/403/);
  await closed.waitFor("stderr", /add "file:\/\/" to the node's `origins`/);

  const run = startSensor("websocket-in", { port: 0, origins: ["file://", null] });
  const [, url] = await run.waitFor("stderr", LISTENING);
  for (const origin of ["file://", "null"]) {
    const board = await connect(url, { origin });
    board.send(`${"[".repeat(5_000)}${"]".repeat(5_000)}`);
    board.send('{"t":nan}');
  }
  await eventually(() => expect(run.values()).toEqual([{ t: null }, { t: null }]));
  expect((await run.interrupt()).stderr).toMatch(/nests more than 200 deep/);
  expect(run.stats().device.dropped).toEqual({ unreadable: 2 });
});

test("websocket-in and websocket-out share a port, each with its own origins and limits", async () => {
  const port = await freePort();
  const origin = "http://localhost:5173";
  const run = startFlow({
    heard: { use: "websocket-in", with: { port } },
    echo: { use: "websocket-out", from: "heard", with: { port, origins: [origin] } },
  });
  await run.waitFor("stderr", /listening.*listening/s);
  const page = await connect(`ws://127.0.0.1:${port}`, { origin });
  const program = await connect(`ws://127.0.0.1:${port}`);
  page.send("may only watch");
  page.ping();
  await once(page, "pong");
  const large = "x".repeat(2 ** 21);
  program.send(large);
  const echoes = await Promise.all([page, program].map((socket) => once(socket, "message")));
  expect(echoes.map(([bytes]) => String(bytes) === large)).toEqual([true, true]);
  expect((await run.interrupt()).status).toBe(0);
  expect(run.stats().echo).toMatchObject({ received: 1, emitted: 1 });
});

test("values that a server never read are counted when its connection breaks", async () => {
  const port = await freePort();
  const sockets = [];
  const stop = await serve(port, (socket) => sockets.push(socket));
  const run = startFlow({
    feed,
    device: { use: "websocket-out", from: "feed", with: { url: `ws://127.0.0.1:${port}` } },
    out: { use: "log-out", from: "feed" },
  });
  await run.waitFor("stderr", /connected to/);
  run.send(1);
  await once(sockets[0], "ping");
  sockets[0].pause();
  run.send(2, 3, 4);
  await eventually(() => expect(run.values()).toHaveLength(4));
  await stop();
  await run.waitFor("stderr", /lost the connection/);
  await run.finish();
  expect(run.stats().device).toMatchObject({ emitted: 1, dropped: { unconfirmed: 3 } });
});

test("a port in use is named", async () => {
  const port = await freePort();
  await serve(port, () => {});
  const { status, stderr } = await startSensor("websocket-in", { port }).exited;
  expect([status, stderr]).toEqual([1, expect.stringContaining(`127.0.0.1:${port}: the port is in use`)]);
});
