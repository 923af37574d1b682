import { describe, expect, test } from "vitest";
import { describeSubstrate } from "../../test/support/substrate-contract.ts";
import { MILLISECOND, SECOND } from "../core/time.ts";
import { SimulatedNetwork } from "./network.ts";
import { lan, pingMatrix, transitStub } from "./topology.ts";

describeSubstrate("the simulator", (count) => {
  const network = new SimulatedNetwork({ seed: 1, topology: lan() });
  return {
    peers: network.populate(count),
    join: () => network.join(),
    kill: (peer) => peer.crash(),
    stop: () => {},
    until(check) {
      for (let step = 0; step < 200; step++) {
        try {
          return check();
        } catch {
          network.clock.advanceTo(network.clock.now() + 50 * MILLISECOND);
        }
      }
      check();
    },
  };
});

/** Peers 10 ms apart, whose notes are logged as `[receiver, note, true time in ms]`. */
function scene(count = 3, topology = pingMatrix([[20]])) {
  const network = new SimulatedNetwork({ seed: 1, topology, stabilise: false });
  const peers = network.populate(count);
  const log = [];
  for (const [index, peer] of peers.entries()) {
    peer.handle("note", ({ note }) => log.push([index, note, Math.round(network.clock.now() / MILLISECOND)]));
  }
  const send = (from, to, note, padding = 0) =>
    peers[from].send(peers[to].id, { type: "note", note, padding: new Uint8Array(padding) }, "data");
  const wait = (ms = 10_000) => network.clock.advanceTo(network.clock.now() + ms * MILLISECOND);
  return { network, peers, log, send, wait };
}

describe("topologies", () => {
  test("the transit-stub network has the paper's four delays", () => {
    const { delay } = transitStub();
    expect([64, 16, 4, 1].map((other) => delay(0, other) / MILLISECOND)).toEqual([20, 240, 740, 1740]);
  });

  test("a ping matrix gives half of each round trip, by direction", () => {
    const topology = pingMatrix([
      [2, 100],
      [60, 4],
    ]);
    expect([topology.delay(0, 1), topology.delay(1, 0), topology.delay(1, 3)]).toEqual([
      50_000, 30_000, 2_000,
    ]);
    expect(topology.longestDelay).toBe(50_000);
  });
});

describe("time", () => {
  test("an uplink is shared by all receivers", () => {
    const { log, send, wait } = scene();
    send(0, 1, "first", 1_250_000);
    send(0, 2, "second", 1_250_000);
    wait();
    expect(log).toEqual([
      [1, "first", 110],
      [2, "second", 210],
    ]);
  });

  test("work holds up what a peer sends and receives", () => {
    const { peers, log, send, wait } = scene();
    peers[0].work(50 * MILLISECOND);
    send(0, 1, "result");
    send(1, 0, "next");
    wait();
    expect(log).toEqual([
      [0, "next", 50],
      [1, "result", 60],
    ]);
    expect(peers[0].load).toMatchObject({ sent: 1, received: 1, busy: 50 * MILLISECOND });
  });
});

describe("faults", () => {
  test("a crash loses what had not left, and ends timers", () => {
    const { peers, log, send, wait } = scene();
    send(0, 1, "gone out");
    send(0, 1, "still queued", 1_250_000);
    peers[0].clock.at(SECOND, () => log.push("timer"));
    wait(5);
    peers[0].crash();
    wait();
    expect(log).toEqual([[1, "gone out", 10]]);
  });

  test("a frozen peer catches up in order, and its links stay open", () => {
    const { peers, log, send, wait } = scene();
    peers[0].onLinkClosed(() => log.push("closed"));
    peers[1].freeze(SECOND);
    send(0, 1, "a");
    send(0, 1, "b");
    wait();
    expect(log).toEqual([
      [1, "a", 1000],
      [1, "b", 1000],
    ]);
  });

  test("a partition blocks both ways and a cut one, until they are cancelled", () => {
    const { network, peers, log, send, wait } = scene();
    const mends = [network.partition([peers[2]]), network.cut(peers[0], peers[1])];
    const sendAll = () => {
      for (const route of ["01", "10", "02", "20"]) send(Number(route[0]), Number(route[1]), route);
      wait();
      return log.splice(0).map(([, note]) => note);
    };
    expect(sendAll()).toEqual(["10"]);
    for (const mend of mends) mend();
    expect(sendAll().sort()).toEqual(["01", "02", "10", "20"]);
  });

  test("loss takes its share, and delay keeps the order even as it ends", () => {
    const { network, log, send, wait } = scene();
    network.lose(0.2);
    const mend = network.delay(SECOND);
    for (let note = 0; note < 1000; note++) {
      if (note === 900) mend();
      send(0, 1, note);
    }
    wait();
    const notes = log.map(([, note]) => note);
    expect(notes).toEqual([...notes].sort((a, b) => a - b));
    expect(Math.abs(notes.length - 800)).toBeLessThan(40);
    expect(log.at(-1)[2]).toBeGreaterThan(900);
    expect(network.sent.get("note")).toBe(1000);
  });

  test("a skewed clock runs its timers by its own time, and never goes back", () => {
    const { network, peers, wait } = scene();
    const [{ clock }] = peers;
    const rings = [];
    peers[0].skew(5 * SECOND);
    clock.at(clock.now() + SECOND, () => rings.push([clock.now(), network.clock.now()]));
    peers[0].skew(3 * SECOND);
    expect(clock.now()).toBe(5 * SECOND);
    wait();
    expect(rings).toEqual([[6 * SECOND, 3 * SECOND]]);
  });

  test("one seed gives one run", () => {
    const run = (seed) => {
      const network = new SimulatedNetwork({ seed, topology: lan() });
      network.populate(20)[3].crash();
      network.join().provide("key");
      network.lose(0.1);
      network.clock.advanceTo(30 * SECOND);
      return network.peers.map((peer) => peer.load);
    };
    expect(run(1)).toEqual(run(1));
    expect(run(1)).not.toEqual(run(2));
  });
});

test("dates, maps, sets and buffers arrive as copies of themselves", () => {
  const network = new SimulatedNetwork({ seed: 1, topology: lan() });
  const [sender, receiver] = network.populate(2);
  const value = [new Date(5), new Map([["a", [1]]]), new Set([2]), Uint8Array.of(3).buffer];
  const got = [];
  receiver.handle("value", (message) => got.push(message.value));
  sender.send(receiver.id, { type: "value", value }, "data");
  network.clock.advanceTo(1_000_000);
  expect(got).toEqual([value]);
  expect(got[0][1].get("a")).not.toBe(value[1].get("a"));
});
