import { createServer } from "node:http";
import { expect, test } from "vitest";
import { end, eventually, meshIn } from "../support/mesh.ts";
import { serve } from "./support.ts";

test("another peer goes on polling and sending, and does not repeat what a schedule has said", async () => {
  const heard = [];
  const { port } = await serve(createServer(({ url }, response) => response.end(String(heard.push(url)))));
  const url = `http://127.0.0.1:${port}`;
  const nodes = {
    poll: { use: "http-in", with: { url: `${url}/poll`, every: "100ms" } },
    polled: { use: "http-out", from: "poll", with: { url: `${url}/polled` } },
    heating: { use: "schedule", with: { zone: "UTC", values: { "0 0 29 2 *": 21 } } },
    set: { use: "http-out", from: "heating", with: { url: `${url}/set/{value}` } },
  };
  const where = (tag) =>
    Object.fromEntries(Object.entries(nodes).map(([name, node]) => [name, { ...node, where: tag }]));
  const mesh = meshIn({ "flow.json": { nodes: where("room") } });
  const fit = ["--tag", "room", "--allow", `net:127.0.0.1:${port}`];
  const first = await mesh.peer(fit);
  await mesh.succeed(["deploy", "flow.json"], first);
  await eventually(() => expect(heard).toEqual(expect.arrayContaining(["/polled", "/set/21"])));
  const others = [await mesh.peer(fit, first), await mesh.peer(fit, first)];
  await mesh.succeed(["status"], others[0]);
  await end(first, "SIGKILL");
  heard.length = 0;
  await eventually(() => expect(heard.filter((path) => path === "/polled").length).toBeGreaterThan(3));
  const { workflows } = JSON.parse((await mesh.succeed(["status", "--json"], others[0])).stdout);
  expect(workflows[0].nodes.heating.stats.emitted).toBe(1);
}, 120_000);
