// Five trivial filters in Tutti, RxJS and Node-RED.
import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import steps from "../chain/steps.mjs";
import { inTurns, sized } from "../measure.mjs";
import { mustLast, versionOf } from "../programs.mjs";
import { figure, ratio, times } from "../report.mjs";

const ROUNDS = 21;

async function contender(name, objects) {
  let expected = 0;
  for (let value = 0; value < objects; value++) expected += steps.reduce((x, step) => step(x), value);
  const child = mustLast(fork(new URL("../chain/contender.mjs", import.meta.url), [name]));
  await once(child, "message");
  return async () => {
    child.send(objects);
    const [{ rate, sum }] = await once(child, "message");
    assert.equal(sum, expected, `${name} gave the wrong results`);
    return rate;
  };
}

const objects = sized(2_000_000, 100_000);
const { tutti, rxjs, nodeRed } = await inTurns(
  {
    tutti: await contender("tutti", objects),
    rxjs: await contender("rxjs", objects),
    nodeRed: await contender("node-red", objects / 25),
  },
  ROUNDS,
);

export default {
  parts: [
    [
      ["Five filters", "Objects a second"],
      ["Tutti", tutti],
      [`RxJS ${versionOf("rxjs")}`, rxjs],
      [`Node-RED ${versionOf("node-red")}`, nodeRed],
    ],
  ],
  targets: [
    ratio("Rate against RxJS", tutti / rxjs, { atLeast: 1 }),
    ratio("Rate against Node-RED", tutti / nodeRed, { atLeast: 15 }),
  ],
  headline: [
    "Five trivial filters",
    `${figure(tutti / 1e6)} million objects a second: ${times(tutti / nodeRed)} Node-RED, ${times(tutti / rxjs)} RxJS`,
  ],
};
