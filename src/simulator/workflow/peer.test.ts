import { expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { describeRun } from "../../cluster/run/describe.ts";
import { MistakeError } from "../../core/errors.ts";
import { pick, randomInteger, seededRandom } from "../../core/random.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";

const AT_ORIGIN = { origin: 0, keeps: ["input", "out"] };

function through(world, middle, input = { live: rows(200) }) {
  return world.start(
    { input, middle: { from: "input", on: [1, 2], ...middle }, out: { use: "collect", from: "middle" } },
    AT_ORIGIN,
  );
}

test.each(["pinned", "spread"])(
  "a behavior set on any peer holds under %s, through a failover",
  async (routing) => {
    const world = simulatedMesh(4);
    const run = through(world, {
      use: { stateless: true, process: (_value, { params }) => params.label },
      behaviors: { fine: { with: { label: "fine" } }, coarse: { with: { label: "coarse" } } },
      routing,
    });
    const pin = (behavior) =>
      run.shares.get(world.peers[3]).run.planning.obey({ pin: { middle: behavior } }, "test");
    world.at(3.01 * SECOND, () => pin("coarse"));
    world.at(4 * SECOND, () => run.ownerOf("middle").crash());
    await world.finish(run);
    expect(run.values()).toEqual(upTo(200).map((number) => (number <= 51 ? "fine" : "coarse")));
    expect(() => pin("corse")).toThrow('Did you mean "coarse"?');
  },
);

test("ending the input drains sensors on other peers too", async () => {
  const world = simulatedMesh(3);
  const run = world.start(
    { input: { live: rows(1_000), on: [1] }, out: { use: "collect", from: "input" } },
    { origin: 0, keeps: ["out"] },
  );
  world.at(3.01 * SECOND, () => run.shares.get(world.peers[0]).run.stop());
  expect(await world.finish(run, 4 * SECOND)).toBe(true);
  expect(run.values()).toEqual(upTo(51));
});

test("the origin hears why a node could not open on another peer", async () => {
  const world = simulatedMesh(3);
  const open = () => {
    throw new MistakeError({ message: "There is no such model." });
  };
  through(world, { use: { open, process: (value) => value } });
  await world.until(SECOND);
  const [{ node, error }] = world.events("failed").filter(({ on }) => on === world.peers[0]);
  expect([node, error.name]).toEqual(["middle", "MistakeError"]);
  expect(error.message).toContain("There is no such model.");
});

test("in a deployed workflow, another peer tries a node that could not open", async () => {
  const world = simulatedMesh(4);
  let openings = 0;
  const open = () => {
    if (++openings === 1) throw new Error("The port is in use");
  };
  const run = world.start({
    input: { live: rows(100), on: [0] },
    middle: { use: { open, process: (value) => value }, from: "input", on: [1, 2] },
    out: { use: "collect", from: "middle", on: [3] },
  });
  await world.finish(run);
  expect(world.events("failed")).toHaveLength(1);
  expect(run.ownerOf("middle")).not.toBe(world.events("failed")[0].on);
  expect(run.values()).toEqual(upTo(100));
});

test("a stopped workflow closes what it opened, and sends nothing more", async () => {
  const world = simulatedMesh(3);
  const log = [];
  const use = {
    open: () => log.push("open"),
    process: (value) => value,
    close: () => void log.push("close"),
  };
  const run = through(world, { use });
  await world.until(3.01 * SECOND);
  for (const [peer, share] of run.shares) await world.mesh.peerOn(peer).remove(share);
  await world.until(3.1 * SECOND);
  const routed = () => [...world.network.sent].filter(([type]) => type.startsWith("route."));
  const before = routed();
  await world.until(10 * SECOND);
  expect(routed()).toEqual(before);
  expect(log).toEqual(["open", "close"]);
  expect(run.values()).toEqual(upTo(51));
});

test("status shows placement, rates, round trips and clock offsets", async () => {
  const world = simulatedMesh(3);
  for (const peer of world.peers.slice(1)) peer.skew(5 * SECOND);
  const run = through(world, { use: "count" });
  await world.until(5 * SECOND);
  const owner = run.ownerOf("middle");
  const share = run.shares.get(owner);
  const { nodes, clockSkew } = describeRun(share);
  expect(nodes.middle).toMatchObject({ owner: owner.id, generation: 1 });
  expect(nodes.middle.lost).toEqual({});
  expect(nodes.middle.rate).toBeCloseTo(50, -1);
  expect(share.contacts.roundTrip(world.peers[0].id) / MILLISECOND).toBeCloseTo(1, 0);
  expect(share.contacts.bestSample(world.peers[0].id).offset / MILLISECOND).toBeCloseTo(-5_000, 0);
  expect(clockSkew / MILLISECOND).toBeCloseTo(-5_000, 0);
});

const JUNK = [
  undefined,
  null,
  -1,
  0,
  1,
  7,
  0.5,
  2 ** 40,
  Number.NaN,
  Infinity,
  "",
  "out",
  [],
  [[]],
  {},
  true,
  new Float64Array(7),
];

/** A copy of a message with one member, at any depth, replaced. */
function damaged(part, random) {
  const names =
    typeof part === "object" && part !== null ? Object.keys(part).filter((name) => name !== "type") : [];
  if (names.length === 0 || (!("type" in part) && random() < 0.25)) return pick(random, JUNK);
  const copy = structuredClone(part);
  const name = pick(random, names);
  const junk = damaged(part[name], random);
  copy[name] = ArrayBuffer.isView(copy) ? Number(junk) : junk;
  return copy;
}

test.each([1, 2, 3, 30])("damaged messages are reported, and crash no peer: seed %i", async (seed) => {
  const random = seededRandom(seed);
  const wrap = (peer) =>
    Object.assign(Object.create(peer), {
      send: (to, message, lane) => peer.send(to, random() < 0.15 ? damaged(message, random) : message, lane),
      handle: (type, handler) => peer.handle(type, handler),
      onLinkClosed: (listener) => peer.onLinkClosed(listener),
    });
  const world = simulatedMesh(6, { seed, wrap });
  const pool = [2, 3, 4, 5];
  const run = world.start({
    a: { live: rows(150), on: [0] },
    b: { live: rows(150), on: [1] },
    both: { use: "chain", from: ["a", "b"], window: 15, on: pool },
    heavy: { use: "same", from: "both", routing: "spread", on: pool },
    out: { use: "collect", from: "heavy", on: [0] },
  });
  for (const at of [2.5, 3.5])
    world.at(at * SECOND + randomInteger(random, 0, SECOND), () => run.ownerOf("both")?.crash());
  await world.until(7 * SECOND);
  expect(world.events("malformed").length).toBeGreaterThan(20);
});

test("a value that cannot be sent costs only itself", async () => {
  const world = simulatedMesh(3);
  const value = (number) => (number === 77 ? { method: () => {} } : number);
  const run = through(world, { use: "same" }, { recorded: rows(200, { value }) });
  expect(await world.finish(run)).toBe(true);
  expect(run.values()).toEqual(upTo(200).filter((number) => number !== 77));
  expect(run.losses()).toEqual({ unsendable: 1 });
});

test("state that is not plain data gets an error that says so", async () => {
  const world = simulatedMesh(3);
  through(world, {
    use: { process: (_value, { state }) => Object.assign(state, { method: () => {} }) && 1 },
  });
  await world.until(3 * SECOND);
  expect(world.events("failed")[0].error.message).toMatch(/^middle: Its state must be plain data/);
});
