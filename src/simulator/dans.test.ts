import { describe, expect, test } from "vitest";
import { DansPeer } from "../cluster/dans/peer.ts";
import { PoolDirectory } from "../cluster/directory/directory.ts";
import { randomInteger, seededRandom } from "../core/random.ts";
import { MILLISECOND, SECOND } from "../core/time.ts";
import { SimulatedNetwork } from "./network.ts";
import { lan, pingMatrix } from "./topology.ts";

const POOL = "fuse";
const WINDOW = 40 * MILLISECOND;

/** One sender for each input, and `members` instances, with room for the pool to grow. */
function stage({ members, room = 0, topology = lan(), seed = 1, ...settings }) {
  const route = {
    id: "stage/both",
    scheme: "dans-ttl",
    inputs: 2,
    window: WINDOW,
    range: "steady",
    step: "linear",
    reuse: false,
    prune: undefined,
    search: 100 * MILLISECOND,
    sendersClocks: false,
    ...settings,
  };
  const network = new SimulatedNetwork({ seed, topology });
  const peers = network.populate(route.inputs + members + room);
  const pool = peers.slice(route.inputs);
  const [fused, losses, instances] = [[], [], []];
  const sent = peers.slice(0, route.inputs).map(() => []);
  const wait = (span) => network.clock.advanceTo(network.clock.now() + span);
  const enlist = (peer) => {
    const directory = new PoolDirectory(peer, { tags: [] });
    const record = (objects) => fused.push({ by: peer, name: objects.map(({ value }) => value).join() });
    instances.push(new DansPeer(peer, directory).instance(route, record));
    return directory.join(POOL);
  };
  const senders = sent.map((_, input) => {
    const directory = new PoolDirectory(peers[input], { tags: [] });
    return new DansPeer(peers[input], directory).sender(route, POOL, input, (reason) => losses.push(reason));
  });
  const leaves = pool.slice(0, members).map(enlist);
  wait(8 * SECOND);

  const random = seededRandom(seed);
  /** Each input sends once in every period, at a random moment of its first 60 ms. */
  const play = (
    rounds,
    { period = 100 * MILLISECOND, keys = [undefined], spread = 60 * MILLISECOND } = {},
  ) => {
    for (let round = 0; round < rounds; round++) {
      for (const [input, sender] of senders.entries()) {
        const time = network.clock.now() + randomInteger(random, 0, spread);
        const key = keys[randomInteger(random, 0, keys.length - 1)];
        const object = { value: sent[input].length, header: { time, key } };
        sent[input].push(object);
        network.clock.at(time, () => sender.send(object));
      }
      wait(period);
    }
  };
  const fits = ({ header: a }, { header: b }) =>
    Math.abs(a.time - b.time) < route.window && (!a.key || !b.key || a.key === b.key);
  const everyValid = () =>
    sent
      .reduce(
        (partial, objects) =>
          partial.flatMap((chosen) =>
            objects
              .filter((next) => chosen.every((other) => fits(next, other)))
              .map((next) => [...chosen, next]),
          ),
        [[]],
      )
      .map((objects) => objects.map(({ value }) => value).join())
      .sort();
  const results = () => {
    wait(3 * SECOND);
    return fused.map(({ name }) => name).sort();
  };
  const count = (type) => network.sent.get(type) ?? 0;
  return {
    network,
    peers,
    pool,
    senders,
    instances,
    leaves,
    fused,
    losses,
    enlist,
    wait,
    play,
    everyValid,
    results,
    count,
  };
}

describe("each valid combination is fused once", () => {
  test.each([
    [1, 1],
    [1, 40],
    [2, 1],
    [2, 5],
    [2, 60],
    [3, 60],
    [4, 40],
  ])("with %i inputs and %i instances", (inputs, members) => {
    const { play, results, everyValid, fused, senders, instances } = stage({ inputs, members });
    play(40, { period: 30 * MILLISECOND, keys: [undefined, "hall", "stage"] });
    expect(everyValid().length).toBeGreaterThan(30);
    expect(results()).toEqual(everyValid());
    expect(new Set(fused.map(({ by }) => by)).size).toBeGreaterThanOrEqual(Math.min(members, 10));
    expect([...senders, ...instances].filter(({ waiting }) => waiting > 0)).toEqual([]);
  });

  test.each([
    ["incremental", "linear"],
    ["decremental", "exponential"],
  ])("with an %s, %s range", (range, step) => {
    const { play, results, everyValid } = stage({ members: 40, range, step });
    play(30);
    expect(results()).toEqual(everyValid());
  });

  test("while the grid grows from one cell to many and shrinks back", () => {
    const { play, results, everyValid, enlist, pool, leaves, count } = stage({ members: 4, room: 96 });
    const lookupsOver = (rounds) => {
      const before = count("chord.lookup");
      play(rounds);
      return (count("chord.lookup") - before) / rounds;
    };
    const atFirst = lookupsOver(20);
    for (const peer of pool.slice(4)) {
      leaves.push(enlist(peer));
      play(1);
    }
    const grown = lookupsOver(20);
    for (const leave of leaves.slice(4)) {
      leave();
      play(1);
    }
    play(60);
    expect(grown).toBeGreaterThan(50 + atFirst);
    expect(lookupsOver(20)).toBeLessThan(grown / 5);
    expect(results()).toEqual(everyValid());
  });
});

describe("the paper's claims", () => {
  test("Basic loses the pairs whose markers are slower than the window has left, and TTL does not", () => {
    const shareFused = (scheme) => {
      const { play, results, everyValid } = stage({ members: 4, scheme, topology: pingMatrix([[40]]) });
      play(100);
      return results().length / everyValid().length;
    };
    expect(shareFused("dans-ttl")).toBe(1);
    expect(shareFused("dans-basic")).toBeGreaterThan(0.4);
    expect(shareFused("dans-basic")).toBeLessThan(0.8);
  });

  test("pruning keeps markers from instances that are too far", () => {
    const topology = { ...lan(), delay: (from, to) => (Math.max(from, to) > 4 ? 30 : 1) * MILLISECOND };
    const { play, results, everyValid, fused, pool } = stage({
      members: 6,
      topology,
      prune: 10 * MILLISECOND,
    });
    play(2);
    const early = results().length;
    play(60);
    expect(results()).toEqual(everyValid());
    expect(new Set(fused.slice(early).map(({ by }) => by))).toEqual(new Set(pool.slice(0, 3)));
  });
});

describe("reuse", () => {
  const together = { spread: 20 * MILLISECOND };

  test("stays with one instance, at one marker an object", () => {
    const { play, results, everyValid, fused, count } = stage({ members: 60, reuse: true });
    play(3, together);
    const markers = count("dans.marker");
    play(50, together);
    expect(count("dans.marker") - markers).toBe(100);
    expect(results()).toEqual(everyValid());
    expect(new Set(fused.slice(3).map(({ by }) => by)).size).toBe(1);
  });

  test("searches again when the rate changes, and loses nothing by it", () => {
    const { play, results, everyValid, count } = stage({ members: 60, reuse: true });
    play(40, together);
    const markers = count("dans.marker");
    play(100, { ...together, period: 25 * MILLISECOND });
    expect(count("dans.marker") - markers).toBeGreaterThan(400);
    const later = count("dans.marker");
    play(20, { ...together, period: 25 * MILLISECOND });
    expect(count("dans.marker") - later).toBe(40);
    expect(results()).toEqual(everyValid());
  });

  test.each([
    ["crash", 1],
    ["freeze", 40],
  ])("finds another instance after a %s", (fault, mostLost) => {
    const { play, results, everyValid, fused } = stage({ members: 5, reuse: true });
    play(10, together);
    fused.at(-1).by[fault](100 * SECOND);
    play(80, together);
    expect(everyValid().length - results().length).toBeLessThanOrEqual(mostLost);
    expect(results()).toContain("89,89");
  });
});

describe("losses are counted", () => {
  test("when the pool is empty", () => {
    const { play, results, losses } = stage({ members: 0 });
    play(2);
    expect(results()).toEqual([]);
    expect(losses).toEqual(Array(4).fill("no-instance"));
  });

  test("when an object has no partner, or too many wait", () => {
    const { senders, results, losses } = stage({ members: 1 });
    for (let time = 0; time < 5_000; time++) senders[0].send({ header: { time, key: undefined } });
    expect(results()).toEqual([]);
    expect(losses.filter((reason) => reason === "unclaimed")).toHaveLength(4_096);
    expect(losses.filter((reason) => reason === "overflow")).toHaveLength(904);
  });
});
