import type { Micros } from "../../core/time.ts";
import type { VirtualClock } from "../../core/virtual-clock.ts";

/** Waits in real time for promises to settle, and says whether they did before patience ran out. */
export type WaitFor = (promises: readonly Promise<unknown>[]) => Promise<boolean>;

/** Steps virtual time, holding it still while an operator computes outside it, as a model or a subprocess does. */
export class Driver {
  private readonly waitFor: WaitFor;
  private readonly pending: { readonly promise: Promise<unknown>; readonly node: string }[] = [];
  /** Nodes whose calls seem to wait for virtual time itself, or for more input. */
  private readonly unawaited = new Set<string>();

  constructor(waitFor: WaitFor) {
    this.waitFor = waitFor;
  }

  track(promise: Promise<unknown>, node: string): void {
    if (!this.unawaited.has(node)) this.pending.push({ promise, node });
  }

  async run(clock: VirtualClock, isDone: () => boolean, limit: () => Micros): Promise<void> {
    for (let idle = false; !idle && !isDone(); ) {
      const waited = this.pending.splice(0);
      if (waited.length > 0 && !(await this.waitFor(waited.map(({ promise }) => promise)))) {
        for (const { node } of waited) this.unawaited.add(node);
      }
      idle = !clock.step(limit()) && waited.length === 0;
      await undefined;
    }
  }
}
