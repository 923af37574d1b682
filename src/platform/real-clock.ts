import { uptime } from "node:os";
import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";
import { type Cancel, type Clock, SMALLEST_STEP } from "../core/clock.ts";
import { MILLISECOND, type Micros, SECOND } from "../core/time.ts";

/** Node's timers stand still while Linux sleeps, so none is trusted for longer than this. */
const LONGEST_TIMEOUT = SECOND;
const COMPARE_EVERY = 20 * MILLISECOND;
/** Some systems count their uptime in whole seconds. */
const SHORTEST_SLEEP = 2 * SECOND;
const SHARED_AS = "tutti clock";

const { timeOrigin } = performance;

/** The time of day as it was when the process began, and the time for which the machine has been awake since. */
function awake(): Micros {
  return Math.floor((timeOrigin + performance.now()) * MILLISECOND);
}

function uptimeLead(): Micros {
  try {
    return Math.round(uptime() * SECOND) - awake();
  } catch {
    // Where it may not be read, a sleep is taken for a step of the wall clock.
    return 0;
  }
}

/** A new thread takes this over, so that its clock agrees with its parent's. */
const known = (getEnvironmentData(SHARED_AS) as
  | { lead: Micros; slept: Micros; stepped: Micros }
  | undefined) ?? {
  lead: uptimeLead(),
  slept: 0,
  stepped: 0,
};
setEnvironmentData(SHARED_AS, known);
let compareAt: Micros = 0;

/** When the wall clock has moved by itself, the uptime tells whether time has passed or the clock was set. */
function compareWithWall(before: Micros): void {
  compareAt = before + COMPARE_EVERY;
  const wall = Date.now() * MILLISECOND - known.slept - known.stepped;
  // The thread may have been held up between the readings.
  const after = awake();
  if (wall > before - SMALLEST_STEP && wall < after + SMALLEST_STEP) return;
  const jump = wall - after;
  const unseen = uptimeLead() - known.lead - known.slept;
  // The wall clock measures a sleep more finely, unless it was set as well.
  const sleep = unseen < SHORTEST_SLEEP ? 0 : Math.abs(unseen - jump) < SECOND ? jump : unseen;
  known.slept += sleep;
  known.stepped += jump - sleep;
}

function now(): Micros {
  const time = awake();
  if (time >= compareAt) compareWithWall(time);
  return time + known.slept;
}

function wallOffset(): Micros {
  now();
  return Math.abs(known.stepped) < SMALLEST_STEP ? 0 : known.stepped;
}

function at(time: Micros, callback: () => void): Cancel {
  const wait = (): NodeJS.Timeout => {
    const start = now();
    // Distant timers all look at the clock on the second, so that a hundred of them wake the process once.
    const span = time - start > LONGEST_TIMEOUT ? LONGEST_TIMEOUT - (start % LONGEST_TIMEOUT) : time - start;
    return setTimeout(ring, Math.max(0, Math.ceil(span / MILLISECOND)));
  };
  // Node's timers count in whole milliseconds, and may ring a little early.
  const ring = (): void => {
    if (now() >= time) callback();
    else timer = wait();
  };
  let timer = wait();
  return () => clearTimeout(timer);
}

/**
 * The time of day as it was when the process began, and all the time that has passed since. A sleep counts, so it
 * looks like any other stall. Setting the wall clock changes only `wallOffset`.
 */
export const realClock: Clock = { now, at, wallOffset, defer: (callback) => void setImmediate(callback) };
