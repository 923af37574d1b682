import type { Clock } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";
import type { Owner } from "../../engine/run/run-state.ts";
import type { FailureDetector } from "../membership/failure-detector.ts";
import type { PeerId } from "../substrate.ts";

export interface LostOwner {
  readonly peer: PeerId;
  /** By the workflow's clock, until when it may have run the node. */
  readonly at: Micros;
}

/** For each node, the owner that the present one replaced, unless that handed it over. */
export class LostOwners {
  private readonly contacts: FailureDetector;
  private readonly workflowClock: Clock;
  private readonly lost = new Map<string, LostOwner>();

  constructor(contacts: FailureDetector, workflowClock: Clock) {
    this.contacts = contacts;
    this.workflowClock = workflowClock;
  }

  of(node: string): LostOwner | undefined {
    return this.lost.get(node);
  }

  onNewOwner(node: string, former: Owner | undefined): void {
    if (former?.state !== "held") this.lost.delete(node);
    else {
      const at = this.workflowClock.now() - this.contacts.silence(former.peer);
      this.lost.set(node, { peer: former.peer, at });
    }
  }
}
