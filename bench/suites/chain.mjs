import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import steps from "../chain/steps.mjs";
import { checkTarget, inTurns, printTable } from "../measure.mjs";

async function contender(name, objects) {
  let expected = 0;
  for (let value = 0; value < objects; value++) expected += steps.reduce((x, step) => step(x), value);
  const child = fork(new URL("../chain/contender.mjs", import.meta.url), [name]);
  await once(child, "message");
  return async () => {
    child.send(objects);
    const [{ rate, sum }] = await once(child, "message");
    assert.equal(sum, expected, `${name} gave the wrong results`);
    return rate;
  };
}

const rates = await inTurns({
  Tutti: await contender("tutti", 3_000_000),
  RxJS: await contender("rxjs", 3_000_000),
  "Node-RED": await contender("node-red", 100_000),
});
printTable([["A chain of 5 trivial filters", "Objects/s"], ...Object.entries(rates)]);
checkTarget("Tutti / RxJS", rates.Tutti / rates.RxJS, { atLeast: 1 });
checkTarget("Tutti / Node-RED", rates.Tutti / rates["Node-RED"], { atLeast: 15 });
process.exit();
