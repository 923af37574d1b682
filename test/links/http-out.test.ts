import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually } from "../devices/support.ts";
import { folderWith } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { build, nested, serve, startOut } from "./support.ts";

/** A server that gives each of `answers` in turn, and then 200. One is `[status, headers, body]`, or a function. */
async function receiver(answers = [], create = createServer) {
  const heard = [];
  const server = create(async (request, response) => {
    const { method, url, headers } = request;
    const body = Buffer.concat(await request.toArray()).toString();
    const answer = answers[heard.length] ?? [200];
    heard.push({ method, url, headers, body, at: performance.now() });
    if (typeof answer === "function") answer(response);
    else response.writeHead(answer[0], answer[1]).end(answer[2] ?? '{"ok":true}');
  });
  const served = await serve(server);
  return { ...served, server, heard, url: `http://127.0.0.1:${served.port}` };
}

const OK = { status: 200, body: { ok: true } };

test("values go as JSON, in order, and each answer is emitted", async () => {
  const { url, heard } = await receiver();
  const out = await startOut("http-out", { url, token: "t" });
  out.send({ on: true }, "é", 3);
  await out.hasEmitted([OK, OK, OK]);
  expect(heard.map(({ body }) => body)).toEqual(['{"on":true}', '"é"', "3"]);
  expect(heard[0]).toMatchObject({
    method: "POST",
    headers: { "content-type": "application/json", authorization: "Bearer t" },
  });
});

test.each([
  [{ send: "text" }, "on", "on", "text/plain; charset=utf-8"],
  [{ send: "form" }, { a: "x&y", b: 2 }, "a=x%26y&b=2", "application/x-www-form-urlencoded"],
  [{ method: "GET" }, 1, "", undefined],
  [{ headers: { "content-type": "application/ld+json" } }, 1, "1", "application/ld+json"],
])("with %j, %j is sent as %j", async (params, value, body, type) => {
  const { url, heard } = await receiver();
  const out = await startOut("http-out", { url, ...params });
  out.send(value);
  await out.hasEmitted([OK]);
  expect([heard[0].body, heard[0].headers["content-type"]]).toEqual([body, type]);
});

test("values stay text in a URL and a header", async () => {
  const { url, heard } = await receiver();
  const params = { url: `${url}/rooms/{key}/lamp?say={say}`, headers: { "X-Say": "{say}" } };
  const out = await startOut("http-out", params, { feed: { key: "room" } });
  out.send(
    { room: "..", say: "a" },
    { room: "a", say: "a\r\nX-More: 1" },
    { room: "a" },
    { room: "../b?c#d", say: "é&all=1 {room}" },
  );
  await out.hasEmitted([OK]);
  await out.hasDropped({ unsendable: 3 });
  expect(heard[0].url).toBe("/rooms/..%2Fb%3Fc%23d/lamp?say=%C3%A9%26all%3D1%20%7Broom%7D");
  expect(Buffer.from(heard[0].headers["x-say"], "latin1").toString()).toBe("é&all=1 {room}");
});

test("after a 5xx or no answer it tries again, later each time, before the next value", async () => {
  const { url, heard } = await receiver([[500], (response) => response.destroy()]);
  const out = await startOut("http-out", { url });
  out.send(1, 2);
  await out.hasEmitted([OK, OK]);
  expect(heard.map(({ body }) => body)).toEqual(["1", "1", "1", "2"]);
  expect(heard[1].at - heard[0].at).toBeGreaterThan(240);
  expect(heard[2].at - heard[1].at).toBeGreaterThan(490);
  const keys = heard.map(({ headers }) => headers["idempotency-key"]);
  expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 0, 3]);
  expect(out.stats().dropped).toEqual({});
});

test("it waits as long as Retry-After asks, and drops values where that is very long", async () => {
  const tomorrow = new Date(Date.now() + 86_400_000).toUTCString();
  const { url, heard } = await receiver([
    [429, { "retry-after": "1" }],
    [200],
    [503, { "retry-after": tomorrow }],
  ]);
  const out = await startOut("http-out", { url });
  out.send(1, 2, 3);
  await out.hasDropped({ refused: 1, unreachable: 1 });
  expect(heard[1].at - heard[0].at).toBeGreaterThan(990);
  expect(heard).toHaveLength(3);
});

test("a 4xx is emitted and counted, and not tried again", async () => {
  const { url, heard } = await receiver([[404, {}, "no such lamp"]]);
  const out = await startOut("http-out", { url: `${url}/hook/hunter2` });
  out.send(1);
  await out.hasEmitted([{ status: 404, body: "no such lamp" }]);
  await out.hasDropped({ refused: 1 });
  await out.hasSaid(/404 Not Found/);
  expect(heard).toHaveLength(1);
  expect(out.said.join()).not.toMatch(/hunter2/);
});

test("an outage is counted value by value, and ends by itself", async () => {
  const { url, port, server, stop, heard } = await receiver();
  await stop();
  const out = await startOut("http-out", { url, retries: 1 });
  out.send(...Array(20).keys());
  await out.hasDropped({ unreachable: 20 });
  await out.hasStatus("offline");
  await serve(server, port);
  out.send("back");
  await out.hasEmitted([OK]);
  await out.hasStatus(undefined);
  expect(heard).toHaveLength(1);
});

test("on recorded input, a server that never answers fails the run", async () => {
  const { url } = await receiver([() => {}]);
  const params = { url, retries: 0, timeout: "50ms" };
  const { run } = await startOut("http-out", params, { feed: { with: { live: false } } });
  run.input("feed").push(1, 0);
  await expect(run.finished).rejects.toThrow(/no answer in 50 ?ms/);
});

test("a redirect is followed within the server, and no further", async () => {
  const other = await receiver();
  const { url, heard } = await receiver([
    [307, { location: "/moved" }],
    [200],
    [307, { location: other.url }],
  ]);
  const out = await startOut("http-out", { url, token: "t" });
  out.send(1, 2);
  await out.hasEmitted([OK, { ...OK, status: 307 }]);
  expect(heard[1]).toMatchObject({ url: "/moved", method: "POST", body: "1" });
  expect(other.heard).toEqual([]);
});

test("an answer that is too large or too deep loses its body, and the value is not sent again", async () => {
  const { url, heard } = await receiver([
    (response) => response.write("x".repeat(20_000)),
    [200, {}, nested(2_000)],
  ]);
  const out = await startOut("http-out", { url, maxBytes: 10_000 });
  out.send(1, 2);
  await out.hasEmitted(Array(2).fill({ status: 200, body: null }));
  expect(heard).toHaveLength(2);
});

test("an abort does not wait for the tries that are left", async () => {
  const { url, heard } = await receiver([[503, { "retry-after": "59" }]]);
  const out = await startOut("http-out", { url });
  out.send(1);
  await out.hasSaid(/again/);
  await out.run.abort();
  expect(heard).toHaveLength(1);
}, 40_000);

test.skipIf(lacksProgram("openssl"))("a private certificate is trusted only with ca", async () => {
  const folder = folderWith();
  const words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem";
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", [...words.split(" "), ...subject], { cwd: folder, stdio: "ignore" });
  const [key, cert] = ["key.pem", "ca.pem"].map((name) => readFileSync(join(folder, name)));
  const { port, heard } = await receiver([], (onRequest) => createSecureServer({ key, cert }, onRequest));
  const url = `https://127.0.0.1:${port}`;
  const wary = await startOut("http-out", { url, retries: 0 });
  wary.send(1);
  await wary.hasSaid(/self.signed/);
  (await startOut("http-out", { url, ca: "ca.pem" }, { folder })).send(2);
  await eventually(() => expect(heard.map(({ body }) => body)).toEqual(["2"]));
});

test.each([
  [{ url: "http://{host}/a" }, /not choose the server/],
  [{ url: "http://localhost{path}" }, /not choose the server/],
  [{ url: "http://localhost:{port}/" }, /not choose the server/],
  [{ url: "localhost:80" }, /not an address/],
  [{ url: "http://localhost", headers: { "Content-Length": "1" } }, /set by Tutti/],
  [{ url: "http://localhost", headers: { Host: "{key}" } }, /cannot come from a value/],
  [{ url: "http://localhost", headers: { "A B": "1" } }, /does not allow/],
])("%j is refused", (params, message) => expect(build("http-out", params)).rejects.toThrow(message));
