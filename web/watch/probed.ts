import type { Reading, Timeline } from "../../src/editor/protocol.ts";

/** Samples are kept for this long, and a slow sensor's last few however old they are. */
const KEPT_MS = 10_000;
const FEWEST_SAMPLES = 40;
const MOST_SAMPLES = 2_000;
const MOST_RESULTS = 200;
const MOST_ARRIVALS = 4_000;

function joined(earlier: Timeline | undefined, next: Timeline): Timeline {
  if (earlier?.inputs.join() !== next.inputs.join()) return next;
  return {
    ...next,
    arrivals: next.arrivals.map((times, input) =>
      [...(earlier.arrivals[input] ?? []), ...times].slice(-MOST_ARRIVALS),
    ),
    matches: [...earlier.matches, ...next.matches].slice(-MOST_RESULTS),
    misses: [...earlier.misses, ...next.misses].slice(-MOST_RESULTS),
  };
}

/** All that the page has seen of the watched output. Ages count from the newest sample, so a silent output keeps its last ones. */
export function withReading(earlier: Reading | undefined, next: Reading): Reading {
  const all = [...(earlier?.samples ?? []), ...next.samples].slice(-MOST_SAMPLES);
  const since = (all.at(-1)?.at ?? 0) - KEPT_MS;
  const samples = all.filter(({ at }, index) => at >= since || index >= all.length - FEWEST_SAMPLES);
  return {
    ...next,
    samples: earlier && next.samples.length === 0 ? earlier.samples : samples,
    sound: next.sound ?? earlier?.sound,
    trace: next.trace?.length ? next.trace : earlier?.trace,
    timeline: next.timeline ? joined(earlier?.timeline, next.timeline) : earlier?.timeline,
  };
}
