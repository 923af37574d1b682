import type { RunHandle } from "../../engine/run/run-handle.ts";
import { pictureOf, previewOf } from "./previews.ts";
import { Samplers } from "./samplers.ts";

const THUMBNAIL_SIDE = 168;

/** Takes a value from each node in view: the last of a burst, since it may stay on show for long. */
export class Peeks {
  private samplers = new Map<string, Samplers>();

  follow(nodes: readonly string[]): void {
    this.release();
    this.samplers = new Map(nodes.map((node) => [node, new Samplers()]));
  }

  take(
    run: RunHandle | undefined,
    scrub: (text: string) => string,
  ): { values: [string, unknown][]; pictures: Buffer[] } {
    const values: [string, unknown][] = [];
    const pictures: Buffer[] = [];
    for (const [node, sampler] of this.samplers) {
      for (const { value } of sampler.takeObjects(run, node).slice(-1)) {
        values.push([node, previewOf(value, scrub)]);
        const showsVideo = run?.node(node)?.operator?.output === "video";
        const picture = showsVideo && pictureOf(value, node, THUMBNAIL_SIDE);
        if (picture) pictures.push(picture);
      }
    }
    return { values, pictures };
  }

  release(): void {
    for (const sampler of this.samplers.values()) sampler.release();
  }
}
