import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { eventually, freePort } from "../devices/support.ts";
import { build, nested, serve, start, startIn } from "./support.ts";

const JSON_TYPE = { "content-type": "application/json" };

function call(port, path, { body, method = body === undefined ? "GET" : "POST", headers } = {}) {
  return new Promise((resolve, reject) => {
    const options = { host: "127.0.0.1", port, path, method, headers, agent: false };
    request(options, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text });
    })
      .on("error", reject)
      .end(body);
  });
}

/** Sends the start of a request, and gives the first answer, which must come without the rest. */
async function begin(port, text) {
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(text);
  return String(await once(socket, "data"));
}

describe("serving", () => {
  test("a request becomes a value", async () => {
    const hook = await startIn("http-in", { port: 0, path: "/door" });
    const options = { body: '{"open":true,"t":nan}', headers: JSON_TYPE };
    expect((await call(await hook.port(), "/door?a=1&a=2&b=%C3%A9+x", options)).status).toBe(200);
    await hook.hasEmitted([
      { method: "POST", path: "/door", query: { a: ["1", "2"], b: "é x" }, body: { open: true, t: null } },
    ]);
  });

  test("bodies are read as devices send them", async () => {
    const cases = [
      ["application/x-www-form-urlencoded", '{"a":1}', { a: 1 }],
      ["application/x-www-form-urlencoded", "a=1&b=x%20y", { a: "1", b: "x y" }],
      ["text/plain", "on", "on"],
      ["text/plain; charset=ISO-8859-1", Buffer.from("21 °C", "latin1"), "21 °C"],
      ["application/json", '\ufeff{"a":"é"}', { a: "é" }],
      ["application/json", Buffer.from('\ufeff{"a":"é"}', "utf16le"), { a: "é" }],
      ["application/json", "", null],
      ["image/png", "12", Uint8Array.of(49, 50)],
    ];
    const hook = await startIn("http-in", { port: 0 });
    for (const [type, body] of cases)
      await call(await hook.port(), "/", { body, headers: { "content-type": type } });
    await eventually(() => expect(hook.got.it.map(({ body }) => body)).toEqual(cases.map((each) => each[2])));
  });

  test("nodes share a port, and the closest path gets a request", async () => {
    const port = await freePort();
    const on = (path) => ({ use: "http-in", with: { port, path } });
    const hooks = await start({ rooms: on("/rooms/*"), hall: on("/rooms/hall"), café: on("/café") });
    const paths = ["/rooms/attic", "/rooms/hall/", "/caf%C3%A9", "/roomsx", "//rooms/hall"];
    const statuses = [];
    for (const path of paths) statuses.push((await call(port, path)).status);
    expect(statuses).toEqual([200, 200, 200, 404, 404]);
    await eventually(() =>
      expect(Object.values(hooks.got).map((values) => values.map(({ path }) => path))).toEqual([
        ["/rooms/attic"],
        ["/rooms/hall/"],
        ["/café"],
      ]),
    );
    await hooks.hasSaid(/no node has the path \/roomsx/);
  });

  test("a browser's probes emit nothing", async () => {
    const hook = await startIn("http-in", { port: 0 });
    const port = await hook.port();
    for (const method of ["HEAD", "OPTIONS"]) await call(port, "/", { method });
    await call(port, "/favicon.ico");
    await call(port, "/last");
    await hook.hasEmitted([{ method: "GET", path: "/last", query: {}, body: null }]);
  });

  test("a token is taken from a header, a login or the query, and is never emitted", async () => {
    const hook = await startIn("http-in", { port: 0, token: "s3cret" });
    const port = await hook.port();
    const bearing = async (authorization) => (await call(port, "/", { headers: { authorization } })).status;
    expect(await bearing("Bearer s3cret")).toBe(200);
    expect(await bearing(`Basic ${btoa("camera:s3cret")}`)).toBe(200);
    expect((await call(port, "/?token=s3cret")).status).toBe(200);
    expect(await bearing("Bearer s3cre")).toBe(401);
    expect((await call(port, "/?token=")).status).toBe(401);
    await hook.hasDropped({ unauthorized: 2 });
    await hook.hasEmitted(Array(3).fill({ method: "GET", path: "/", query: {}, body: null }));
  });

  test("with no token, only the pages in origins may call", async () => {
    const hook = await startIn("http-in", { port: 0, origins: ["http://localhost:5173/app"] });
    const from = async (headers) => call(await hook.port(), "/", { headers });
    expect(await from({ origin: "http://localhost:5173" })).toMatchObject({
      status: 200,
      headers: { "access-control-allow-origin": "http://localhost:5173" },
    });
    expect(await from({ origin: "http://page.test" })).toMatchObject({
      status: 403,
      text: expect.stringContaining('add "http://page.test" to the node\'s `origins`'),
    });
    expect((await from({ host: "page.test" })).status).toBe(403);
    expect((await from({ "sec-fetch-site": "cross-site" })).status).toBe(403);
    await hook.hasDropped({ unauthorized: 3 });
  });

  test("what is too large or has no token is refused before its body has come", async () => {
    const hook = await startIn("http-in", { port: 0, token: "t", maxBytes: 100 });
    const port = await hook.port();
    const head = (path, more) => `POST ${path} HTTP/1.1\r\nHost: localhost\r\n${more}\r\n\r\n`;
    const huge = "Content-Length: 9000000000";
    expect(await begin(port, head("/", huge))).toMatch(/^HTTP\/1.1 401/);
    expect(await begin(port, head("/?token=t", huge))).toMatch(/^HTTP\/1.1 413/);
    expect(await begin(port, head("/?token=t", `${huge}\r\nExpect: 100-continue`))).toMatch(/^HTTP\/1.1 413/);
    const chunked = `${head("/?token=t", "Transfer-Encoding: chunked")}ffff\r\n${"x".repeat(101)}`;
    expect(await begin(port, chunked)).toMatch(/^HTTP\/1.1 413/);
    expect(await begin(port, head(`/${"x".repeat(20_000)}`, huge))).toMatch(/^HTTP\/1.1 431/);
    await hook.hasDropped({ unauthorized: 1, "too-large": 4 });
    expect((await call(port, "/?token=t", { body: "x".repeat(100) })).status).toBe(200);
  });

  test("what cannot be read is refused with the cause, and counted", async () => {
    const hook = await startIn("http-in", { port: 0 });
    const post = async (body, headers = JSON_TYPE) => call(await hook.port(), "/", { body, headers });
    expect(await post(nested(5_000))).toMatchObject({ status: 400, text: expect.stringMatching(/nests/) });
    expect(await post("{oops")).toMatchObject({ status: 400, text: expect.stringMatching(/JSON/) });
    expect((await post("1", { "content-encoding": "gzip" })).status).toBe(415);
    const form = { "content-type": "application/x-www-form-urlencoded" };
    expect((await post("a=1&".repeat(2_000), form)).status).toBe(413);
    expect(await begin(await hook.port(), "hello\r\n\r\n")).toMatch(/^HTTP\/1.1 400/);
    const broken = "POST / HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n1\r\nzz";
    expect(await begin(await hook.port(), broken)).toMatch(/^HTTP\/1.1 400/);
    await hook.hasDropped({ unreadable: 5, "too-large": 1 });
    expect(hook.got.it).toEqual([]);
  });

  test("behind a full queue, each request is either taken or told to come back", async () => {
    let release = () => {};
    const gate = new Promise((resolve) => {
      release = resolve;
    });
    const slow = { use: ({ body }) => gate.then(() => body), from: "it" };
    const hook = await start({
      it: { use: "http-in", with: { port: 0 } },
      slow: { ...slow, queue: { size: 2, overflow: "block" } },
    });
    const answers = [];
    for (let count = 0; count < 12; count++)
      answers.push(await call(await hook.port(), "/", { body: `${count}` }));
    expect(answers.at(-1)).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
    release();
    await hook.hasEmitted(
      answers.flatMap(({ status }, count) => (status === 200 ? [count] : [])),
      "slow",
    );
  });

  test("a port that is taken stops the start", async () => {
    const { port } = await serve(createServer());
    await expect(startIn("http-in", { port }).then(({ run }) => run.finished)).rejects.toThrow(/in use/);
  });
});

describe("polling", () => {
  test("it lives through errors and an outage, and says which", async () => {
    let status = 200;
    const heard = [];
    const server = createServer(({ headers }, response) => {
      heard.push(headers);
      response.writeHead(status, JSON_TYPE).end('{"lux":40}');
    });
    const { port, stop } = await serve(server);
    const url = `http://127.0.0.1:${port}/now?apikey=hunter2`;
    const poll = await startIn("http-in", { url, every: "20ms", token: "t", headers: { "X-Room": "hall" } });
    await eventually(() => expect(poll.got.it[1]).toEqual({ status: 200, body: { lux: 40 } }));
    expect(heard[0]).toMatchObject({ authorization: "Bearer t", "x-room": "hall" });
    status = 503;
    await poll.hasSaid(/503 Service Unavailable/);
    await poll.hasStatus("offline");
    const before = poll.got.it.length;
    await stop();
    await eventually(() => expect(poll.stats().dropped.unreachable).toBeGreaterThan(0));
    expect(poll.got.it).toHaveLength(before);
    status = 200;
    await serve(server, port);
    await poll.hasStatus(undefined);
    await eventually(() => expect(poll.got.it.length).toBeGreaterThan(before));
    expect(poll.said.join()).not.toMatch(/hunter2/);
  });

  test.each([
    ["never ends", (response) => response.write("x".repeat(20_000)), /over maxBytes/],
    ["nests too deep", (response) => response.end(nested(2_000)), /nests/],
    ["is cut short", (response) => response.write("1", () => response.destroy()), /before its end/],
  ])("an answer that %s is not emitted", async (_, answer, cause) => {
    const { port } = await serve(createServer((_, response) => answer(response)));
    const poll = await startIn("http-in", { url: `http://127.0.0.1:${port}`, maxBytes: 10_000 });
    await poll.hasSaid(cause);
    expect(poll.got.it).toEqual([]);
  });
});

test.each([
  [{}, /either a port/],
  [{ port: 1, url: "http://localhost" }, /either a port/],
  [{ port: 1, host: "0.0.0.0" }, /Anyone on the network/],
  [{ port: 1, token: "" }, /A token is/],
  [{ port: 1, path: "door" }, /not a path/],
  [{ port: 1, origins: ["localhost"] }, /not the address of a page/],
  [{ url: "ftp://localhost" }, /not an address/],
  [{ url: "http://localhost", every: "1ms" }, /at least 10ms/],
])("%j is refused", (params, message) => expect(build("http-in", params)).rejects.toThrow(message));
