import { MAIN_PORT } from "../../core/stream.ts";
import { BACKDROP_PICTURE } from "../protocol.ts";
import type { Runner } from "../runner.ts";
import type { Newest } from "./latest.ts";
import { pictureOf } from "./previews.ts";
import { Samplers } from "./samplers.ts";

const BACKDROP_SIDE = 960;

/** Gives one page the newest value of each node in view, and the frames that it draws on. */
export class Peeks {
  /** What the page has been given of each node. */
  private given = new Map<string, Newest | undefined>();
  private backdrop: { readonly node: string; readonly samplers: Samplers; hasBegun?: boolean } | undefined;

  follow(nodes: readonly string[], backdrop: string | undefined): void {
    this.given = new Map(nodes.map((node) => [node, undefined]));
    if (backdrop === this.backdrop?.node) return;
    this.release();
    const samplers = new Samplers({ most: 1, side: BACKDROP_SIDE });
    this.backdrop = backdrop === undefined ? undefined : { node: backdrop, samplers };
  }

  take(runner: Runner): { values: [string, unknown][]; pictures: Buffer[] } {
    const values: [string, unknown][] = [];
    const pictures = [this.takeBackdrop(runner)];
    for (const [node, given] of this.given) {
      const newest = runner.latest.of(`${node}.${MAIN_PORT}`);
      if (!newest || newest === given) continue;
      this.given.set(node, newest);
      values.push([node, newest.sample.value]);
      pictures.push(runner.latest.thumbnailOf(node, newest));
    }
    return { values, pictures: pictures.filter((picture) => picture !== undefined) };
  }

  release(): void {
    this.backdrop?.samplers.release();
  }

  /** The first may be the last frame of a run that has ended. */
  private takeBackdrop({ run, latest }: Runner): Buffer | undefined {
    const { backdrop } = this;
    if (!backdrop) return undefined;
    const { node, samplers, hasBegun } = backdrop;
    const newest =
      samplers.takeObjects(run, node, MAIN_PORT).at(-1) ??
      (hasBegun ? undefined : latest.of(`${node}.${MAIN_PORT}`));
    backdrop.hasBegun = true;
    return pictureOf(newest?.value, BACKDROP_PICTURE, BACKDROP_SIDE);
  }
}
