import type { Clock } from "../../core/clock.ts";
import type { NodeContext } from "../../core/context.ts";
import type { Params } from "../../core/params.ts";
import type { NodeLog } from "./node-log.ts";

export interface ContextSource {
  readonly name: string;
  readonly workflow: string;
  readonly clock: Clock;
  readonly live: boolean;
  readonly log: NodeLog;
  readonly params: Params;
  mayAct?(): boolean;
}

/** Its functions are bound, so that an operator may take them out of the context. */
export class BaseContext implements NodeContext {
  private readonly origin: ContextSource;

  constructor(origin: ContextSource) {
    this.origin = origin;
  }

  get node(): string {
    return this.origin.name;
  }

  get workflow(): string {
    return this.origin.workflow;
  }

  get params(): Params {
    return this.origin.params;
  }

  get clock(): Clock {
    return this.origin.clock;
  }

  get live(): boolean {
    return this.origin.live;
  }

  get note(): NodeContext["note"] {
    return (message) => this.origin.log.note(message);
  }

  get warn(): NodeContext["warn"] {
    return (message) => this.origin.log.warn(message);
  }

  get drop(): NodeContext["drop"] {
    return (reason, message) => this.origin.log.drop(reason, message);
  }

  get setStatus(): NodeContext["setStatus"] {
    return (status) => this.origin.log.setStatus(status);
  }

  get mayAct(): NodeContext["mayAct"] {
    return () => this.origin.mayAct?.() ?? true;
  }

  get fail(): NodeContext["fail"] {
    return (error) => this.origin.log.fail(error);
  }
}
