import { UNMATCHED_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { MOST_SAMPLED } from "../../engine/observe/sampler.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import { PROBE_PICTURE, type Reading, type Timeline } from "../protocol.ts";
import type { Runner } from "../runner.ts";
import { pictureOf, previewOf, soundOf } from "./previews.ts";
import { Samplers } from "./samplers.ts";

/** For one update. */
const MOST_SAMPLES = 20;
const PICTURE_SIDE = 400;

/** Looks closely at one output, for one page. */
export class Probe {
  readonly output: string;
  private readonly samplers = new Samplers();

  constructor(output: string) {
    this.output = output;
  }

  take(runner: Runner, scrub: (text: string) => string): { reading: Reading; picture?: Buffer } {
    const [node = "", port] = this.output.split(".");
    const objects = this.samplers.takeObjects(runner.run, node, port);
    const stride = Math.ceil(objects.length / MOST_SAMPLES);
    const samples = objects
      .filter((_, index) => (objects.length - 1 - index) % stride === 0)
      .map(({ value, header: { time, key } }) => ({
        time,
        key: key && scrub(key),
        value: previewOf(value, scrub),
      }));
    const reading: Reading = {
      output: this.output,
      samples,
      sound: soundOf(objects.map(({ value }) => value)),
      trace: runner.traces.get(node) ?? objects.findLast(({ header }) => header.trace)?.header.trace,
      timeline: this.timelineOf(runner.run, node),
      addresses: runner.addresses.rowsOf(node, scrub),
    };
    return { reading, picture: pictureOf(objects.at(-1)?.value, PROBE_PICTURE, PICTURE_SIDE) };
  }

  release(): void {
    this.samplers.release();
  }

  /** What a fusion is given, what it matches and what it misses. */
  private timelineOf(run: RunHandle | undefined, name: string): Timeline | undefined {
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
    return { arrivals, matches, misses, partial };
  }
}
