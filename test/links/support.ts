import { once } from "node:events";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { expect, onTestFinished } from "vitest";
import { eventually } from "../devices/support.ts";

export const build = (use, params) =>
  buildWorkflow({
    nodes: use.endsWith("-out")
      ? { feed: { use: "input" }, it: { use, from: "feed", with: params } }
      : { it: { use, with: params } },
  });

/** Runs nodes in this process, and keeps what each emits and says. */
export async function start(nodes, options) {
  const said = [];
  const run = await startWorkflow(await buildWorkflow({ nodes }, options), {
    onEvent: ({ message }) => message && said.push(message),
  });
  run.finished.catch(() => {});
  onTestFinished(() => run.abort().catch(() => {}));
  const got = {};
  for (const name of Object.keys(nodes)) {
    got[name] = [];
    run.subscribe(name, (value) => got[name].push(value));
  }
  const stats = (name = "it") => run.stats().nodes[name];
  const hasSaid = (pattern) =>
    eventually(() => {
      expect(said.join("\n")).toMatch(pattern);
      return pattern.exec(said.join("\n"));
    });
  return {
    run,
    got,
    said,
    stats,
    hasSaid,
    port: async () => Number((await hasSaid(/listening on \w+:\/\/[\d.]+:(\d+)/))[1]),
    send(...values) {
      for (const value of values) run.input("feed").push(value);
    },
    hasEmitted: (values, name = "it") => eventually(() => expect(got[name]).toEqual(values)),
    hasDropped: (counts, name) => eventually(() => expect(stats(name).dropped).toEqual(counts)),
    hasStatus: (status, name) => eventually(() => expect(stats(name).status).toBe(status)),
  };
}

export const startIn = (use, params, options) => start({ it: { use, with: params } }, options);

export const startOut = (use, params, { feed, ...options } = {}) =>
  start({ feed: { use: "input", ...feed }, it: { use, from: "feed", with: params } }, options);

/** Starts a TCP or HTTP server on loopback. `stop` also cuts its connections. */
export async function serve(server, port = 0) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const stop = () => {
    for (const socket of sockets) socket.destroy();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(stop);
  return { port: server.address().port, stop };
}

export const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
