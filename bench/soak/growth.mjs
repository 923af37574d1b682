// Compares what the peers held in the second half of a run with what they held in the first.
import { median, sum } from "../measure.mjs";

/** With fewer readings in a half, one odd reading would decide. */
export const FEWEST_READINGS = 3;

/** By how much readings differ when nothing leaks. A smaller gain cannot be told from none. */
const RESOLUTION = {
  "heap, MiB": 0.25,
  "workers' heaps, MiB": 0.25,
  "buffers, MiB": 1,
  "resident, MiB": 40,
  workers: 0,
  files: 2,
  handles: 2,
  timers: 5,
  "child processes": 0,
};

/** What is compared, out of a probe's answer. */
export function readingOf({ main, workers, residentMiB, files, resources }) {
  // The other kinds are calls that happen to be under way.
  const handles = Object.entries(resources).filter(([kind]) =>
    /^(TCP|UDP|Pipe|Process|MessagePort)/.test(kind),
  );
  return {
    "heap, MiB": main.heapMiB,
    "workers' heaps, MiB": sum(workers, ({ heapMiB }) => heapMiB),
    "buffers, MiB": sum([main, ...workers], ({ buffersMiB }) => buffersMiB),
    "resident, MiB": residentMiB,
    workers: workers.length,
    files,
    handles: sum(handles, ([, count]) => count),
    timers: resources.Timeout ?? 0,
  };
}

/** For each figure of readings that were taken in like conditions, its median in each half of them. */
export function growthOf(readings) {
  const half = Math.floor(readings.length / 2);
  if (half === 0) return [];
  return Object.keys(readings[0]).map((what) => {
    const [first, second] = [readings.slice(0, half), readings.slice(-half)].map((part) =>
      median(part.map((reading) => reading[what])),
    );
    return { what, first, second, resolution: RESOLUTION[what], hasGrown: second - first > RESOLUTION[what] };
  });
}
