import { type Header, MAIN_PORT, UNMATCHED_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Outlet } from "../../engine/channel/outlet.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import type { Engine } from "../../engine/engine.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import { PROBE_PICTURE, type Reading, type Timeline } from "../protocol.ts";
import type { Runner } from "../runner.ts";
import { pictureOf, previewOf, soundOf } from "./previews.ts";
import { MOST_OBJECTS, quotaOf, Sampler } from "./sampler.ts";

/** For one update. */
const MOST_SAMPLES = 20;
const PICTURE_SIDE = 400;

/** An actuator emits nothing, so what goes into it stands for it. */
export function outletAt(engine: Engine | undefined, name: string, port = MAIN_PORT): Outlet | undefined {
  const part = engine?.graph.find(name);
  if (!part) return undefined;
  const { node } = part;
  const [input] = node.inputs;
  if (port === UNMATCHED_PORT && node.fusion) return part.outlet(port);
  if (input && node.operator?.role === "actuator") return engine?.graph.find(input.node)?.outlet(input.port);
  return portNamesOf(node).includes(port) ? part.outlet(port) : undefined;
}

function timeSampler(): Sampler<Micros> {
  return new Sampler(
    (_, { time }) => time,
    () => MOST_OBJECTS,
  );
}

/** Sees what a fusion is given, what it matches and what it misses. */
class FusionProbe {
  private readonly arrivals: Sampler<Micros>[] = [];
  private readonly misses = timeSampler();
  private matches: (Micros | null)[][] = [];
  private unwatch: (() => void) | undefined;

  take(engine: Engine | undefined, name: string): Timeline | undefined {
    const part = engine?.graph.find(name);
    if (!(part instanceof ProcessorTask) || !part.node.fusion) return void this.release();
    const arrivals = part.node.inputs.map(({ node, port }, index) => {
      this.arrivals[index] ??= timeSampler();
      return this.arrivals[index].take(engine?.graph.find(node)?.outlet(port));
    });
    const { matches } = this;
    const misses = this.misses.take(part.outlet(UNMATCHED_PORT));
    this.matches = [];
    this.unwatch?.();
    this.unwatch = part.watchFusion((members) => {
      if (this.matches.push(members.map((member) => member?.time ?? null)) >= MOST_OBJECTS) this.unwatch?.();
    });
    const partial = [matches, misses, ...arrivals].some(({ length }) => length >= MOST_OBJECTS);
    return { arrivals, matches, misses, partial };
  }

  release(): void {
    this.unwatch?.();
    for (const sampler of [this.misses, ...this.arrivals]) sampler.release();
  }
}

/** Looks closely at one output, for one page. */
export class Probe {
  readonly output: string;
  private readonly fusion = new FusionProbe();
  private readonly sampler = new Sampler<{ value: unknown; header: Header }>(
    (value, header) => ({ value, header }),
    quotaOf,
  );

  constructor(output: string) {
    this.output = output;
  }

  take(runner: Runner, scrub: (text: string) => string): { reading: Reading; picture?: Buffer } {
    const [node = "", port] = this.output.split(".");
    const objects = this.sampler.take(outletAt(runner.engine, node, port));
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
      timeline: this.fusion.take(runner.engine, node),
      addresses: runner.addresses.rowsOf(node, scrub),
    };
    return { reading, picture: pictureOf(objects.at(-1)?.value, PROBE_PICTURE, PICTURE_SIDE) };
  }

  release(): void {
    this.sampler.release();
    this.fusion.release();
  }
}
