import { Packet } from "sacn";
import { expect, test } from "vitest";
import { startReceiver } from "../support/udp.ts";
import { startNodes, TERMINATED } from "./lights-support.ts";
import { eventually, freePort } from "./support.ts";

function sacn(
  levels,
  { desk = 1, sequence = 0, priority = 100, universe = 1, options = 0, startCode = 0 } = {},
) {
  const payload = Object.fromEntries(levels.map((level, index) => [index + 1, level]));
  const cid = Buffer.alloc(16, desk);
  const { buffer } = new Packet({ universe, payload, sequence, priority, cid, useRawDmxValues: true });
  return Object.assign(buffer, { 112: options, 125: startCode });
}

function artDmx(levels, { universe = 0, length = levels.length } = {}) {
  const header = [0, 0x50, 0, 14, 0, 0, universe & 255, universe >> 8, length >> 8, length & 255];
  return Buffer.concat([Buffer.from("Art-Net\0"), Buffer.from([...header, ...levels])]);
}

async function listen(use, params, ports = []) {
  const port = await freePort();
  const { run, said } = await startNodes({ desk: { use, with: { port, ...params } } });
  const heard = {};
  for (const name of ["", "online", ...ports]) {
    heard[name] = [];
    run.subscribe(name ? `desk.${name}` : "desk", (value) => heard[name].push(value));
  }
  const sender = await startReceiver();
  const send = async (...packets) => {
    for (const packet of packets) await sender.send(packet, port);
  };
  return { heard, said, send, stats: () => run.stats().nodes.desk };
}

test("sacn-in follows the highest priority, merges equals, and lets a desk go when it ends its stream", async () => {
  const { heard, send } = await listen("sacn-in", { channels: { a: 1, b: 2 } }, ["b"]);
  await send(
    sacn([10, 20]),
    sacn([10, 20, 99], { sequence: 1 }),
    sacn([30, 5], { desk: 2 }),
    sacn([99, 99], { desk: 3, priority: 99 }),
    sacn([1, 1], { desk: 4, priority: 101 }),
    sacn([77, 77], { desk: 4, priority: 101, sequence: 1, options: TERMINATED }),
    ...[3, 2, 1].map((desk) => sacn([], { desk, sequence: 2, options: TERMINATED })),
  );
  await eventually(() => expect(heard.online).toEqual([true, false]));
  expect(heard[""].map(({ a, b }) => `${a} ${b}`)).toEqual(["10 20", "30 20", "1 1", "30 20", "10 20"]);
  expect(heard.b).toEqual([20, 1, 20]);
});

test("sacn-in passes over what is not for the stage, and counts what it cannot read", async () => {
  const { heard, send, stats } = await listen("sacn-in", {
    channels: { size: { at: 1, bits: 16 } },
    full: 1,
  });
  await send(
    sacn([9], { universe: 2 }),
    sacn([9], { options: 0x80 }),
    sacn([9], { startCode: 0xdd }),
    sacn([9]).subarray(0, 200),
    Buffer.alloc(60_000, 1),
    sacn([0x33, 0x33]),
  );
  await eventually(() => expect(heard[""]).toEqual([{ size: 0.2 }]));
  expect(stats().dropped).toEqual({ unreadable: 2 });
});

test("sacn-in says when a desk falls silent, and when there is none", async () => {
  const [some, none] = [await listen("sacn-in", {}), await listen("sacn-in", {})];
  await some.send(sacn([5]));
  await eventually(() => expect([some.heard.online, none.heard.online]).toEqual([[true, false], [false]]));
  expect(some.heard[""]).toEqual([[5, ...new Array(511).fill(0)]]);
  expect(some.said).toContain("nothing sends universe 1 any more: its last levels stand");
});

test("artnet-in reads its own universe from `channel` on, and refuses a length that lies", async () => {
  const { heard, send, stats } = await listen("artnet-in", { universe: 0x123, channel: 3, full: 1 });
  const universe = 0x123;
  await send(
    artDmx([9, 9, 9, 9]),
    artDmx([9, 9], { universe, length: 514 }),
    artDmx([1, 2, 255, 51], { universe }),
  );
  await eventually(() => expect(heard[""]).toEqual([[1, 0.2, ...new Array(508).fill(0)]]));
  expect(stats().dropped).toEqual({ unreadable: 1 });
});

test("a sender that is not among `senders` is refused and counted", async () => {
  const { heard, send, stats } = await listen("artnet-in", { senders: ["127.0.0.2"] });
  await send(artDmx([9, 9]));
  await eventually(() => expect(stats().dropped).toEqual({ refused: 1 }));
  expect(heard[""]).toEqual([]);
});
