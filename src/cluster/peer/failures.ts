import { FaultError, MistakeError } from "../../core/errors.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { blameNode } from "../../engine/task/node-error.ts";
import type { HostedWorkflow } from "./hosted-workflow.ts";

/** How long a peer on which a node failed leaves it to others. */
const SHUNNED_FOR = 5 * SECOND;

/** A node that cannot go on ends a workflow that has an origin. In a deployed one, another peer tries it. */
export class Failures {
  private readonly workflow: HostedWorkflow;
  private readonly shunnedUntil = new Map<number, Micros>();
  private ended = false;

  constructor(workflow: HostedWorkflow) {
    this.workflow = workflow;
  }

  shuns(node: number): boolean {
    return (this.shunnedUntil.get(node) ?? -Infinity) > this.workflow.clock.now();
  }

  add(node: number, thrown: unknown): void {
    const { workflow } = this;
    const { clock, gossip } = workflow;
    if (workflow.lifecycle.phase === "stopped" || this.ended || this.shuns(node)) return;
    const error = blameNode(thrown, workflow.shape.node(node));
    if (workflow.deployment.origin) {
      gossip.failure ??= { node, message: error.message, mistake: error instanceof MistakeError };
      this.ended = true;
      workflow.endInput();
    } else {
      this.shunnedUntil.set(node, clock.now() + SHUNNED_FOR);
      clock.defer(() => workflow.residents.closeServer(node));
      workflow.vacate(node);
    }
    this.tell(node, error);
  }

  /** Tells of a failure on another peer, once word of it has come. */
  tick(): void {
    const { failure } = this.workflow.gossip;
    if (!failure || this.ended) return;
    this.ended = true;
    const { node, message, mistake } = failure;
    this.tell(node, mistake ? new MistakeError({ message }) : new FaultError("operator-failed", message));
  }

  private tell(node: number, error: Error): void {
    this.workflow.report({ type: "failed", node: this.workflow.shape.node(node).name, error });
  }
}
