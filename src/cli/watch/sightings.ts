import { MistakeError } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { suggest } from "../../core/suggest.ts";
import type { Sample, Trouble } from "../../editor/protocol.ts";
import { COUNT_EVERY_MS, Tally } from "../../editor/watch/figures.ts";
import { sampleOf, thinned } from "../../editor/watch/previews.ts";
import { Samplers } from "../../editor/watch/samplers.ts";
import type { WatchedRun } from "../../editor/watch/watched-run.ts";
import { outputsOf } from "../../engine/observe/taps.ts";

export const LOOK_EVERY_MS = 100;
const MOST_AT_A_LOOK = 5;

/** What has passed an output since the last look. */
export interface Sighting {
  readonly samples: readonly Sample[];
  /** Objects a second, once that is known. */
  readonly rate?: number;
  readonly trouble?: Trouble;
}

/** Looks at one output, as `NODE` or `NODE.PORT`, whenever it is asked to. */
export class Sightings {
  private readonly run: WatchedRun;
  private readonly node: string;
  private readonly port: string;
  // A terminal shows only a frame's size, so the least of it need travel.
  private readonly samplers = new Samplers({ side: 1 });
  private readonly tally = new Tally(hidePasswords);
  private countedAtMs = performance.now();
  private counted: Omit<Sighting, "samples"> = {};

  constructor(run: WatchedRun, output: string) {
    [this.node = "", this.port = MAIN_PORT] = output.split(".");
    this.run = run;
    const node = run.node(this.node);
    // The ports of an operator that only peers have show in its counts.
    const ports = [
      ...(node ? outputsOf(node) : []),
      ...Object.keys(run.stats().nodes[this.node]?.ports ?? {}),
    ];
    if (this.port !== MAIN_PORT && !ports.includes(this.port))
      throw new MistakeError({
        message: `"${this.node}" has no port "${this.port}".`,
        hint: suggest(this.port, [...new Set(ports)]),
      });
    this.tally.count(run.stats());
  }

  look(): Sighting {
    const { run, node, port } = this;
    if (performance.now() - this.countedAtMs >= COUNT_EVERY_MS) {
      const figures = this.tally.count(run.stats()).nodes[node];
      const rate = figures?.role === "actuator" ? figures.outRate : (figures?.portRates[port] ?? 0);
      this.counted = { rate, trouble: figures ? figures.trouble : { status: "removed by an edit" } };
      this.countedAtMs = performance.now();
    }
    const objects = thinned(this.samplers.takeObjects(run, node, port), MOST_AT_A_LOOK);
    return { ...this.counted, samples: objects.map((object) => sampleOf(object, hidePasswords)) };
  }

  close(): void {
    this.samplers.release();
  }
}
