import { MAIN_PORT, UNMATCHED_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { MOST_SAMPLED } from "../../engine/observe/sampler.ts";
import { PROBE_PICTURE, type Reading, type RunState, type Timeline } from "../protocol.ts";
import type { Runner } from "../runner.ts";
import { pictureOf, type Scrub, sampleOf, soundOf, thinned } from "./previews.ts";
import { Samplers } from "./samplers.ts";
import type { WatchedRun } from "./watched-run.ts";

/** For one update. */
const MOST_SAMPLES = 20;
const PICTURE_SIDE = 400;

/** Looks closely at one output, for one page. */
export class Probe {
  readonly output: string;
  private readonly samplers = new Samplers({ side: PICTURE_SIDE });
  /** The run of which the page has had a value. */
  private shownSerial: number | undefined;
  private lastState: RunState | undefined;

  constructor(output: string) {
    this.output = output;
  }

  take(runner: Runner, scrub: Scrub): { reading: Reading; picture?: Buffer } | undefined {
    const { output } = this;
    const { run, state } = runner;
    if (!run && state === this.lastState) return undefined;
    this.lastState = state;
    const [node = "", port = MAIN_PORT] = output.split(".");
    const objects = this.samplers.takeObjects(run, node, port);
    const values = objects.map(({ value }) => value);
    // Until something passes, the last value from before the page looked stands.
    const earlier =
      objects.length === 0 && this.shownSerial !== state.serial ? runner.latest.of(output) : undefined;
    if (earlier || objects.length > 0) this.shownSerial = state.serial;
    const reading: Reading = {
      output,
      samples: earlier
        ? [earlier.sample]
        : thinned(objects, MOST_SAMPLES).map((object) => sampleOf(object, scrub)),
      sound: soundOf(values),
      trace: runner.traces.get(node) ?? objects.findLast(({ header }) => header.trace)?.header.trace,
      timeline: this.timelineOf(run, node),
      addresses: runner.addresses.rowsOf(node, values, scrub),
      remarks: runner.remarks.get(node),
    };
    return { reading, picture: pictureOf(earlier?.value ?? values.at(-1), PROBE_PICTURE, PICTURE_SIDE) };
  }

  release(): void {
    this.samplers.release();
  }

  /** What a fusion is given, what it matches and what it misses. */
  private timelineOf(run: WatchedRun | undefined, name: string): Timeline | undefined {
    const { samplers } = this;
    const { fusion, inputs = [] } = run?.node(name) ?? {};
    if (!fusion) return undefined;
    const taken = new Map<string, Micros[]>();
    // Two inputs may read one output, whose sampler can be taken only once.
    const arrivals = inputs.map(({ node, port }) => {
      const times = taken.get(`${node}.${port}`) ?? samplers.take(run, "times", node, port);
      taken.set(`${node}.${port}`, times);
      return times;
    });
    const matches = samplers.take(run, "matches", name);
    const misses = samplers.take(run, "times", name, UNMATCHED_PORT);
    const partial = [matches, misses, ...arrivals].some(({ length }) => length >= MOST_SAMPLED);
    return {
      inputs: inputs.map((input) => input.name),
      lead: fusion.lead,
      arrivals,
      matches,
      misses,
      partial,
    };
  }
}
