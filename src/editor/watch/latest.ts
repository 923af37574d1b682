import { MAIN_PORT } from "../../core/stream.ts";
import type { Sample } from "../protocol.ts";
import { pictureOf, type Scrub, sampleOf } from "./previews.ts";
import { Samplers } from "./samplers.ts";
import type { WatchedRun } from "./watched-run.ts";

const THUMBNAIL_SIDE = 168;
const MOST_OUTPUTS = 1_000;

export interface Newest {
  readonly sample: Sample;
  /** The value itself, for its picture. */
  readonly value: unknown;
}

/** The newest value of each output, kept for the whole run, so that a page which opens late has a slow sensor's too. */
export class Latest {
  private readonly outputs = new Map<string, { samplers: Samplers; newest?: Newest }>();
  private readonly scrub: Scrub;
  private run: WatchedRun | undefined;

  constructor(scrub: Scrub) {
    this.scrub = scrub;
  }

  /** Follows a new run, an edit, or the passing of time. */
  follow(run: WatchedRun): void {
    for (const [output, { samplers }] of this.outputs) {
      if (run.node(output.split(".")[0] as string)) continue;
      samplers.release();
      this.outputs.delete(output);
    }
    this.run = run;
    const mains = run.workflow.nodes.map(({ name }) => `${name}.${MAIN_PORT}`);
    for (const output of new Set([...mains, ...this.outputs.keys()])) this.of(output);
  }

  /** The run has ended. Its last values stay. */
  close(): void {
    for (const output of this.outputs.keys()) this.of(output);
    for (const { samplers } of this.outputs.values()) samplers.release();
    this.run = undefined;
  }

  /** Forgets the last run's values. */
  clear(): void {
    this.outputs.clear();
  }

  /** `output` is `node.port`. It gives the same object until a newer value has come. */
  of(output: string): Newest | undefined {
    const [node = "", port = MAIN_PORT] = output.split(".");
    if (!this.outputs.has(output) && this.outputs.size < MOST_OUTPUTS && this.run?.node(node))
      this.outputs.set(output, { samplers: new Samplers({ most: 1, side: THUMBNAIL_SIDE }) });
    const kept = this.outputs.get(output);
    const object = kept?.samplers.takeObjects(this.run, node, port).at(-1);
    if (kept && object) kept.newest = { sample: sampleOf(object, this.scrub), value: object.value };
    return kept?.newest;
  }

  thumbnailOf(node: string, { value }: Newest): Buffer | undefined {
    const operator = this.run?.node(node)?.operator;
    return !operator || operator.output === "video" ? pictureOf(value, node, THUMBNAIL_SIDE) : undefined;
  }
}
