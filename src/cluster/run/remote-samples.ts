import { z } from "zod";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { SampleSpec, Samples } from "../../engine/observe/sampler.ts";
import { Sampler } from "../../engine/observe/sampler.ts";
import { withSmallFrames } from "../../operators/media/vision/small-frames.ts";
import type { Rpc } from "../rpc.ts";
import { topic } from "../rpc.ts";
import type { RunContext } from "./run-context.ts";

const FORGOTTEN_AFTER = 5 * SECOND;

/** What a node's owner has sampled since the asker's `sampler` last asked. */
export const SAMPLES = topic({
  name: "a node's objects",
  question: z.object({
    run: z.number(),
    sampler: z.number(),
    spec: z.object({
      kind: z.enum(["objects", "times", "matches"]),
      node: z.string(),
      port: z.string(),
      most: z.int().positive().optional(),
      side: z.int().positive().optional(),
    }),
  }),
  answer: z.array(z.unknown()),
  lane: "data",
});

/** Lets a sampler read a node on another peer, which runs a sampler in its place. */
export class RemoteSamples {
  private readonly context: RunContext;
  private readonly rpc: Rpc;
  private readonly asking = new WeakMap<Sampler, { id: number; items: unknown[] | undefined }>();
  private readonly serving = new Map<string, { sampler: Sampler; usedAt: Micros }>();
  private ids = 0;

  constructor(context: RunContext, rpc: Rpc) {
    this.context = context;
    this.rpc = rpc;
  }

  /** Gives the last answer, if that has come, and then asks again. */
  take(sampler: Sampler): unknown[] {
    const { id: run, state, self } = this.context;
    const asking = this.asking.get(sampler) ?? { id: this.ids++, items: [] };
    const { items } = asking;
    const owner = state.ownerOf(sampler.spec.node)?.peer ?? self;
    if (!items || owner === self) return [];
    this.asking.set(sampler, asking);
    asking.items = undefined;
    void this.rpc.ask(owner, SAMPLES, { run, sampler: asking.id, spec: sampler.spec }).then((answer) => {
      asking.items = answer ?? [];
    });
    return items;
  }

  serve(asker: string, spec: SampleSpec): unknown[] {
    const { run, clock } = this.context;
    if (!run.tasks.find(spec.node)) return [];
    const sampler = this.serving.get(asker)?.sampler ?? new Sampler(run, spec);
    this.serving.set(asker, { sampler, usedAt: clock.now() });
    const { kind, side } = sampler.spec;
    if (kind !== "objects" || side === undefined) return sampler.take();
    const objects = sampler.take() as Samples["objects"][];
    return objects.map((object) => ({ ...object, value: withSmallFrames(object.value, side) }));
  }

  tick(): void {
    for (const [asker, { sampler, usedAt }] of this.serving) {
      if (this.context.clock.now() - usedAt < FORGOTTEN_AFTER) continue;
      sampler.release();
      this.serving.delete(asker);
    }
  }
}
