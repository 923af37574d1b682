import { expect, test } from "vitest";
import { rows, simulatedMesh, upTo } from "../../../test/support/simulated-mesh.ts";
import { lineUp } from "../../cluster/sources/line-up.ts";
import { randomInteger, seededRandom } from "../../core/random.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { timer } from "../../operators/signal/generators.ts";
import { checkRoomSeed } from "./check-room-seed.ts";

async function expectNoLoss(seed, events) {
  const { problems, presses } = await checkRoomSeed(seed, undefined, events);
  expect(problems).toEqual([]);
  expect(presses).toBeGreaterThan(50);
}

test.each(upTo(8))("room %i loses no press, whichever peer is lost", (seed) => expectNoLoss(seed));

// In room 223 a standby's cut heals, and it hears from a third peer before it does from the owner.
// In room 1836 a frozen owner wakes just as it is being replaced.
test.each([223, 1836])("room %i loses no press as a peer comes back", (seed) =>
  expectNoLoss(seed, ["crash", "crash", "freeze", "cut", "leave", "redeploy"]),
);

// In room 6 only two peers can run the sensor. In room 39 the third watches nobody.
test.each([2, 6, 39])("room %i repeats nothing while two peers cannot reach each other", (seed) =>
  expectNoLoss(seed, ["split"]),
);

const WITHOUT = {
  "the sensor's log": (message) =>
    message.type === "route.recalled" ? { ...message, log: undefined } : message,
  "a log that can be lined up": (message) =>
    message.type === "route.log"
      ? { ...message, log: { ...message.log, floor: 0, ports: message.log.ports.map(() => "") } }
      : message,
};

test.each(Object.keys(WITHOUT))("the check catches a build without %s", async (name) => {
  const wrap = (peer) => ({ send: (to, message, lane) => peer.send(to, WITHOUT[name](message), lane) });
  const problems = [];
  for (let seed = 1; seed <= 40 && problems.length === 0; seed++)
    problems.push(...(await checkRoomSeed(seed, wrap)).problems);
  expect(problems.join()).toMatch(/counter went|was \d, not|counted as/);
});

test("two copies of a feed line up, whatever the runs of equal payloads", () => {
  const random = seededRandom(1);
  for (let round = 0; round < 500; round++) {
    let hash = 0;
    const feed = upTo(100).map((number) => {
      hash = random() < 0.95 ? hash : randomInteger(random, 0, 2);
      return { hash, at: number * 50 * MILLISECOND };
    });
    const heard = (from, to) =>
      feed.slice(from, to).map(({ hash, at }) => ({ hash, at: at + random() * 10 * MILLISECOND }));
    const [first, last] = [randomInteger(random, 0, 40), randomInteger(random, 50, 90)];
    const standby = heard(first, last + randomInteger(random, -3, 10));
    expect(lineUp(heard(Math.max(0, last - 64), last), standby)).toEqual({
      had: last - first,
      isInDoubt: false,
    });
  }
});

test("equal payloads that come too close together are in doubt", () => {
  const feed = upTo(50).map((number) => ({ hash: 1, at: number * 200 }));
  expect(lineUp(feed.slice(0, 40), feed).isInDoubt).toBe(true);
});

function crashAt(world, run, seconds, node) {
  world.at(seconds * SECOND, () => run.ownerOf(node).crash());
}

test("a timer goes on counting on another peer", async () => {
  const world = simulatedMesh(4);
  const run = world.start({
    tick: { use: timer, with: { every: "20ms", count: 200 }, on: [0, 1, 2] },
    out: { use: "collect", from: "tick", on: [3] },
  });
  crashAt(world, run, 2, "tick");
  await world.finish(run);
  expect(run.values()).toEqual(upTo(200).map((number) => number - 1));
  expect(world.statusOn(world.peers.indexOf(run.ownerOf("tick")), "tick")).toMatchObject({
    stats: { emitted: 200 },
    gaps: [],
  });
});

test("a sensor that only one peer can hear at a time reports its gap, and keeps its state", async () => {
  const world = simulatedMesh(4);
  const listen = (context) => {
    context.state = (context.state ?? 0) + 1;
    context.emit(context.state);
  };
  const run = world.start({
    port: { use: { role: "sensor", listen }, on: [0, 1, 2] },
    out: { use: "collect", from: "port", on: [3] },
  });
  world.at(3 * SECOND, () => run.ownerOf("port").freeze(10 * SECOND));
  await world.until(6 * SECOND);
  const [{ from, to }] = world.statusOn(3, "port").gaps;
  expect([from <= 3 * SECOND, from > 1.9 * SECOND, to > 4 * SECOND, to < 4.5 * SECOND]).toEqual([
    true,
    true,
    true,
    true,
  ]);
  expect(run.values()).toEqual([1, 2]);
});

test.each([2, 20, 60])(
  "a lamp goes off when its button's only peer dies %i ms after the press",
  async (afterMs) => {
    const world = simulatedMesh(4);
    const occupied = {
      process(_, { time, setTimer }) {
        setTimer(time + 200 * MILLISECOND);
        return "on";
      },
      onTimer: () => "off",
    };
    const presses = [2, 3, 3.07, 100].map((seconds) => ({ time: seconds * SECOND, value: "press" }));
    const run = world.start({
      button: { live: presses, on: [0] },
      occupied: { use: occupied, from: "button", on: [0, 1, 2] },
      lamp: { use: "collect", from: "occupied", on: [3] },
    });
    await world.until(3.07 * SECOND + afterMs * MILLISECOND);
    expect(run.ownerOf("occupied")).toBe(world.peers[0]);
    world.peers[0].crash();
    await world.until(6 * SECOND);
    expect(
      run.arrivals.get("lamp").map(({ value, time }) => [value, Math.round(time / MILLISECOND)]),
    ).toEqual([
      ["on", 2000],
      ["off", 2200],
      ["on", 3000],
      ["on", 3070],
      ["off", 3270],
    ]);
  },
);

test.each(["crash", "freeze"])(
  "an optional input whose peer is lost by a %s delays nothing",
  async (kind) => {
    const world = simulatedMesh(3);
    const run = world.start({
      door: { live: rows(400), on: [0] },
      light: { live: rows(400), on: [1] },
      level: { use: "same", from: "light", on: [0] },
      room: {
        from: { door: "door", level: { node: "level", optional: true } },
        window: 10,
        wait: "1min",
        on: [0],
      },
      out: { use: "collect", from: "room", on: [0] },
    });
    world.at(3 * SECOND, () => world.peers[1][kind](60 * SECOND));
    await world.until(9 * SECOND);
    const later = run.arrivals.get("out").filter(({ time }) => time > 5.5 * SECOND);
    expect(later.length).toBeGreaterThan(150);
    expect(Math.max(...later.map(({ delayMs }) => delayMs))).toBeLessThan(50);
  },
);

test("what a fusion holds comes through a failover", async () => {
  const world = simulatedMesh(4);
  const run = world.start({
    fader: { live: rows(200), on: [0, 1, 2] },
    blackout: {
      live: [
        { time: 2.1 * SECOND, value: true },
        { time: 99 * SECOND, value: false },
      ],
      on: [0, 1, 2],
    },
    look: { from: ["fader", "blackout"], match: "combine", initial: { blackout: false }, on: [0, 1, 2] },
    out: { use: "collect", from: "look", on: [3] },
  });
  crashAt(world, run, 4, "look");
  await world.until(7 * SECOND);
  expect(run.values().at(-1)).toEqual({ fader: 200, blackout: true });
});

test.each([
  ["at-least-once", 0],
  ["at-most-once", 1],
])("an actuator with delivery: %s that dies as it acts", async (delivery, lost) => {
  const world = simulatedMesh(3);
  const acted = [];
  const process = (value) => {
    const isFirst = value === 50 && !acted.includes(50) && world.peers.every(({ alive }) => alive);
    if (isFirst) run.ownerOf("fire").crash();
    if (!isFirst || lost === 0) acted.push(value);
  };
  const run = world.start(
    {
      cue: { live: rows(100), on: [0] },
      fire: { use: { role: "actuator", process }, from: "cue", delivery, on: [1, 2] },
    },
    { keepsActuators: true },
  );
  await world.finish(run);
  expect(acted).toEqual(upTo(100).flatMap((number) => (number !== 50 ? number : lost ? [] : [50, 50])));
  const { doubtful, lost: counted } = world.statusOn(world.peers.indexOf(run.ownerOf("fire")), "fire");
  expect([doubtful, counted]).toEqual(lost ? [0, { crash: 1 }] : [1, {}]);
});

test("large state crosses in slices, and after that only what changes does", async () => {
  const sizes = [];
  const wrap = (peer) =>
    Object.assign(Object.create(peer), {
      send(to, message, lane) {
        if (message.type === "route.store" && message.node === "tally")
          sizes.push(message.keys.records.length);
        peer.send(to, message, lane);
      },
      handle: (type, handler) => peer.handle(type, handler),
      onLinkClosed: (listener) => peer.onLinkClosed(listener),
    });
  const world = simulatedMesh(4, { wrap });
  const keys = 5_000;
  const run = world.start(
    {
      input: {
        live: rows(2 * keys, { period: 450, value: (number) => ({ id: number % keys }) }),
        key: "id",
        on: [0],
      },
      tally: { use: "count", from: "input", on: [1, 2] },
      out: { use: "collect", from: "tally" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
  crashAt(world, run, 5, "tally");
  await world.finish(run);
  expect(run.values()).toEqual(upTo(2 * keys).map((number) => (number <= keys ? 1 : 2)));
  expect(Math.max(...sizes)).toBeLessThan(keys * 0.6);
});
