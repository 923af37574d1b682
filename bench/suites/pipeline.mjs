// From a camera to a detector on one machine: Tutti, dora-rs and zenoh, with small messages and 1080p frames.
import { writeFileSync } from "node:fs";
import { inTurns, sized } from "../measure.mjs";
import { operator, start } from "../mesh/processes.mjs";
import { runSpell } from "../mesh/spell.mjs";
import { BLOBS, DORA, SIZE, startDora, startZenoh, ZENOH } from "../middleware/start.mjs";
import { mustLast, TUTTI } from "../programs.mjs";
import { figure, ratio, target, times } from "../report.mjs";

const ROUNDS = 7;
const [DEFAULT, WORKER, SESSION] = ["Tutti", "Tutti, with `thread: worker`", `${ZENOH}, in one process`];

function startTutti(name, nodes) {
  writeFileSync(name, JSON.stringify({ nodes: { source: { use: operator("source") }, ...nodes } }));
  const run = start(process.execPath, [TUTTI, "run", name]);
  mustLast(run.child);
  return { source: run, sink: run };
}

function startTuttis(thread) {
  const handing = startTutti(`hand-${thread}.json`, {
    sink: { use: operator("sink"), from: "source", thread },
  });
  const detecting = startTutti(`detect-${thread}.json`, {
    detector: { use: "color-blobs", from: "source", with: BLOBS, thread },
    sink: { use: operator("blobs-sink"), from: ["source", "detector"], match: "combine" },
  });
  return { ...handing, detecting, isShared: thread === "worker" };
}

const contenders = {
  [DEFAULT]: startTuttis(undefined),
  [WORKER]: startTuttis("worker"),
  [DORA]: await startDora(),
  [SESSION]: await startZenoh("shm", ["source+sink"]),
  [`${ZENOH}, in two`]: await startZenoh("shm"),
};

const places = [];

function delaysOf(request) {
  const measure = (contender) => async () => {
    const pair = (request.detect && contender.detecting) || contender;
    const { p50, found } = await runSpell(pair, { ...request, isShared: contender.isShared });
    if (request.detect) places.push(found.length === 1 ? found[0] : [Number.NaN, Number.NaN]);
    return p50;
  };
  return inTurns(
    Object.fromEntries(Object.entries(contenders).map(([name, each]) => [name, measure(each)])),
    ROUNDS,
  );
}

const small = await delaysOf({ kind: "paced", count: sized(150, 20) });
const frame = await delaysOf({ kind: "pictures", count: sized(9, 3) });
const answer = await delaysOf({ kind: "pictures", count: sized(9, 3), detect: true });

const [[left, top]] = places;
const apart = (100 * Math.max(...places.map(([x, y]) => Math.hypot(x - left, y - top)))) / SIZE.width;
const against = (delays, peer) => delays[DEFAULT] / delays[peer];

export default {
  parts: [
    [
      ["Median delay, µs", "A small message arrives", "A 1080p frame arrives", "A color is found in it"],
      ...Object.keys(contenders).map((name) => [name, small[name], frame[name], answer[name]]),
    ],
  ],
  targets: [
    ratio("A small message against dora-rs", against(small, DORA), { atMost: 1 }),
    ratio("A 1080p frame against dora-rs", against(frame, DORA), { atMost: 1 }),
    ratio("A color found, against dora-rs with OpenCV", against(answer, DORA), { atMost: 1 }),
    target("Distance between the answers, of the width", apart, { atMost: 1 }, "%"),
  ],
  headline: [
    "Handing a 1080p frame to a detector",
    `${figure(frame[DEFAULT])} µs: ${times(against(frame, DORA))} the delay of dora-rs, and ${times(against(frame, SESSION))} that of zenoh in one process`,
  ],
};
