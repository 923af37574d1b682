import { expect, test } from "vitest";
import { longestPause, rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { sleep } from "../../core/clock.ts";
import { pick } from "../../core/random.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { checkSeed } from "./check-seed.ts";

/** Each version gives each filter and fusion a number of copies afresh, or none. */
function withCopies(nodes, random) {
  const vary = ([name, node]) =>
    /^(stage|loop|echo|side|tuned)/.test(name) && !node.routing
      ? [name, { ...node, parallel: pick(random, [undefined, 1, 2, 4, 4, 7]) }]
      : [name, node];
  return Object.fromEntries(Object.entries(nodes).map(vary));
}

test("through faults and changes of their number, copies give the output of one process with none", async () => {
  const seen = { results: 0, moves: 0, edits: 0 };
  for (const seed of [7, 8, 9, 12]) {
    const result = await checkSeed(seed, undefined, withCopies);
    expect(result.problems, `seed ${seed}`).toEqual([]);
    for (const count of Object.keys(seen)) seen[count] += result[count];
  }
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(5);
});

test.each(["its owner", "another peer"])("four copies take four peers, and outlive %s", async (victim) => {
  const calls = new Map();
  const cost = (node, _, peer) => {
    if (node !== "count") return 0;
    calls.set(peer, (calls.get(peer) ?? 0) + 1);
    return 10 * MILLISECOND;
  };
  const mesh = simulatedMesh(5, { cost });
  const live = rows(400, { value: (number) => ({ room: (number - 1) % 8 }) });
  const run = mesh.start({
    in: { live, key: "room", on: [0] },
    count: { use: "count", from: "in", parallel: 4, on: [1, 2, 3, 4] },
    out: { use: "collect", from: "count", on: [0] },
  });
  await mesh.until(5 * SECOND);
  expect([...calls.values()].map((count) => Math.round(count / 38))).toEqual([1, 1, 1, 1]);
  const owner = run.ownerOf("count");
  [...calls.keys()].find((peer) => (peer === owner) === (victim === "its owner")).crash();
  await mesh.finish(run);
  expect(run.values()).toEqual(upTo(400).map((number) => Math.ceil(number / 8)));
  expect(longestPause(run.arrivals.get("out"))).toBeLessThan(SECOND);
});

/** Its calls leave the peer free, as a thread's do. */
function slowCounter(opened, openingMs, callMs) {
  return {
    open({ clock }) {
      opened.push(clock);
      return sleep(clock, openingMs * MILLISECOND);
    },
    async process(_, context) {
      await sleep(context.clock, callMs * MILLISECOND);
      context.state.count = (context.state.count ?? 0) + 1;
      return context.state.count;
    },
  };
}

test("four peers keep their copies busy, and a copy that is slow to open stays where it is", async () => {
  const mesh = simulatedMesh(5);
  const opened = [];
  const run = mesh.start({
    in: { recorded: rows(640, { value: (number) => ({ room: (number - 1) % 16 }) }), key: "room", on: [0] },
    count: { use: slowCounter(opened, 5_000, 10), from: "in", parallel: 4, on: [1, 2, 3, 4] },
    out: { use: "collect", from: "count", on: [0] },
  });
  await mesh.finish(run);
  const arrivals = run.arrivals.get("out");
  expect(run.values()).toEqual(upTo(640).map((number) => Math.ceil(number / 16)));
  expect(opened).toHaveLength(4);
  expect(arrivals[639].at - arrivals[79].at).toBeLessThan((560 * 10 * MILLISECOND) / 3.4);
});
