// Feeds one target its inputs. The thread that started this one watches `progress`, and catches a hang.
import { inspect } from "node:util";
import { parentPort, workerData } from "node:worker_threads";
import { FaultError, MistakeError } from "../../src/core/errors.ts";
import { hashText, mixHash } from "../../src/core/hash.ts";
import { seededRandom } from "../../src/core/random.ts";
import * as targets from "./targets/index.ts";

const { name, from, inputs, seconds, shows, progress } = workerData;
const target = { ...targets }[name];
const { refuses = (error) => error instanceof MistakeError || error instanceof FaultError } = target;
const deadline = performance.now() + seconds * 1000;
const salt = hashText(name);
// Stacks would be most of the cost of a refusal, so only a replay has them.
Error.stackTraceLimit = shows ? 20 : 0;

function tally(isAccepted) {
  progress[1]++;
  if (isAccepted) progress[2]++;
}

/** A function of its own, because a throw that is caught at the top level of a large bundle takes 200 µs. */
async function feedAll() {
  for (let seed = from; progress[1] < inputs && performance.now() < deadline; seed++) {
    progress[0] = seed;
    const input = target.make(seededRandom(mixHash(salt, seed)));
    if (shows) parentPort.postMessage({ input: inspect(input, { depth: 9 }) });
    try {
      await target.feed(input, tally);
      if (!target.talliesItself) tally(true);
    } catch (error) {
      tally(false);
      if (!refuses(error)) parentPort.postMessage({ seed, problem: inspect(error) });
    }
    if (shows) break;
    // Lets timers run, and what they hold be freed.
    if (seed % 100 === 0) await new Promise(setImmediate);
  }
}

await feedAll();
// A target's timers would keep the thread alive. A rejection that nothing handles shows within one turn.
setImmediate(() => process.exit());
