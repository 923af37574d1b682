import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { sum } from "../measure.mjs";
import { CALM } from "./stage.mjs";

const PATIENCE_SECONDS = 60;

/** Runs a policy on one core, which needs Linux's `taskset`. */
export async function contend(core, job) {
  const script = join(import.meta.dirname, "contender.mjs");
  const command = ["-c", `${core}`, process.execPath, script, JSON.stringify(job)];
  const timeout = 1_000 * (sum(job.phases, ({ seconds }) => seconds) + PATIENCE_SECONDS);
  const { stdout } = await promisify(execFile)("taskset", command, { maxBuffer: 2 ** 28, timeout });
  return JSON.parse(stdout);
}

/** The frames that the camera owed between two times. A plan that skips every other frame owes half. */
function framesDue(plans, from, to, fps) {
  return plans.reduce((frames, { at, frameStep }, index) => {
    const span = Math.min(to, plans[index + 1]?.at ?? Infinity) - Math.max(from, at);
    return frames + (Math.max(0, span) * fps) / frameStep;
  }, 0);
}

/** For each phase. A frame that gave no result is a miss. */
export function score({ results, plans }, phases, goalMs) {
  let from = 0;
  return phases.map(({ seconds, fps = CALM.fps }) => {
    const [start, end] = [from, from + seconds];
    from = end;
    const own = results.filter(({ at }) => at >= start && at < end);
    const due = Math.max(own.length, Math.floor(framesDue(plans, start, end, fps)));
    return {
      due,
      onTime: own.filter(({ delay }) => delay <= goalMs).length,
      precision: sum(own, ({ precision }) => precision) / (own.length || 1),
    };
  });
}
