import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Channel } from "../../engine/run/graph.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

const RECORDED_GAP = 5 * MILLISECOND;
const UNASKED_GAP = 200 * MILLISECOND;
const UNUSED_GAP = 10 * SECOND;

function hasSeveralInputs({ inputs }: WorkflowNode): boolean {
  return inputs.length > 1;
}

/**
 * Says when progress is worth a message of its own. A receiver that waits for a time asks for it, and gets it
 * the moment that it is reached. Otherwise progress rides with objects, or goes now and then.
 */
export class ProgressPacer {
  /** What the receiver waits for. */
  needed: Micros = Infinity;
  private readonly context: RunContext;
  private readonly to: string;
  private told: Micros = -Infinity;
  private toldAt: Micros = -Infinity;
  private confirmed: Micros = -Infinity;

  constructor(context: RunContext, { to }: Channel) {
    this.context = context;
    this.to = to;
  }

  private get leastGap(): Micros {
    const { graph, mode } = this.context;
    const matters = graph.keepsTime(this.to) || graph.leadsTo(this.to, hasSeveralInputs);
    return matters ? (mode === "recorded" ? RECORDED_GAP : UNASKED_GAP) : UNUSED_GAP;
  }

  /** Whether the receiver is known to have what it was last told. Live progress soon comes again anyway. */
  get isConfirmed(): boolean {
    return this.confirmed === this.told || this.context.mode === "live";
  }

  isDue(progress: Micros, receiver: PeerId): boolean {
    if (progress === this.told) return false;
    const { self, mode, clock, contacts } = this.context;
    if ((progress >= this.needed && this.told < this.needed) || (receiver === self && mode === "recorded"))
      return true;
    return clock.now() - this.toldAt >= Math.max(this.leastGap, contacts.longestRoundTrip());
  }

  onSent(progress: Micros): void {
    this.told = progress;
    this.toldAt = this.context.clock.now();
  }

  onAck(confirmed: Micros, needed: Micros): void {
    this.confirmed = confirmed;
    this.needed = needed;
  }

  /** What was told may not have arrived. */
  forget(): void {
    this.told = this.toldAt = -Infinity;
  }
}
