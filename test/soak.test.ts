// The soak is too long for a test, but its checks must be able to fail.
import { expect, test } from "vitest";
import { Auditor } from "../bench/soak/audit.mjs";
import { growthOf } from "../bench/soak/growth.mjs";

const NODES = ["camera", "desk", "counter", "pyro", "ticks", "called", "lights"];

/** What three presses, a tick and a GO leave where nothing goes wrong. */
function flawless() {
  const result = (count, press) => ({ count, press, atMs: 1 });
  const counts = () => [result(1, 7), result(2, 7), result(3, 8)];
  const status = () =>
    Object.fromEntries(NODES.map((name) => [name, { moves: 0, doubtful: 0, lost: {}, gaps: [] }]));
  return {
    presses: [7, 7, 8],
    heard: { count: counts(), pyro: counts(), tick: [result(1, 0)], cue: [result(1, "cue 1")], people: [] },
    packets: [1, 2].map((port) => ({ cid: "a", sequence: port, port, atMs: 1 })),
    phone: { inputs: [{ control: "go", taken: true }] },
    fault: { kind: "kill", harmed: NODES, before: status(), after: status() },
  };
}

function repeatACount({ heard, fault }) {
  heard.count.push(heard.count[2]);
  fault.after.counter.doubtful = 1;
}

test.each([
  ["nothing", () => {}, undefined],
  ["a repeat at a crash that is counted", repeatACount, undefined],
  [
    "the same at a planned change",
    (it) => repeatACount(Object.assign(it, { fault: { ...it.fault, kind: "leave" } })),
    "repeated by counter",
  ],
  ["a repeat that is not counted", ({ heard }) => heard.count.push(heard.count[2]), "repeated by counter"],
  ["a repeat at most once", ({ heard }) => heard.pyro.push(heard.pyro[2]), "repeated by pyro"],
  [
    "an action at most once that was written off, and came as its owner woke",
    ({ heard: { pyro }, fault }) => {
      pyro.push(...pyro.splice(1, 1));
      fault.after.pyro.lost.crash = 1;
    },
    undefined,
  ],
  ["a lost result", ({ heard }) => heard.count.splice(1, 1), "left out by counter"],
  ["a lost tick", ({ heard }) => heard.tick.push({ count: 2, press: 2, atMs: 1 }), "wrong from ticks"],
  ["a doubled GO", ({ heard }) => heard.cue.push({ count: 2, press: "cue 2", atMs: 1 }), "with no GO"],
  ["lost GOs", ({ phone: { inputs } }) => inputs.push(inputs[0], inputs[0]), "not played"],
  ["an unreported gap", ({ fault }) => fault.after.camera.moves++, "gap in camera"],
  ["another sACN source", ({ packets }) => packets.push({ ...packets[1], cid: "b" }), "sACN sources"],
  ["a former owner that goes on", ({ packets }) => packets.push(packets[0], packets[0]), "former owner"],
])("the audit of %s", (_, spoil, breach) => {
  const venue = flawless();
  spoil(venue);
  expect(new Auditor(venue).audit(venue.fault).breaches).toEqual(
    breach ? [expect.stringContaining(breach)] : [],
  );
});

test("a steady leak is growth, and a burst is not", () => {
  const hasGrown = (heapAt) =>
    growthOf(Array.from({ length: 40 }, (_, round) => ({ "heap, MiB": heapAt(round) })))[0].hasGrown;
  expect(hasGrown((round) => 30 + round / 50)).toBe(true);
  expect(hasGrown((round) => (round > 35 ? 40 : 30))).toBe(false);
});
