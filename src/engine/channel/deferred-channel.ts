import type { Header, Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Environment } from "../task/environment.ts";

/** This many waiting calls ask the sensors to pause. */
const MOST_WAITING = 4_096;

/**
 * A direct channel that delivers once the stack has unwound. Each hop is a nested call, so a long chain has one
 * of these every so often. Order is kept, and nothing is dropped.
 */
export class DeferredChannel implements Inlet {
  private readonly target: Inlet;
  private readonly environment: Environment;
  private waiting: (() => void)[] = [];

  /** `environment` is the sender's. */
  constructor(target: Inlet, environment: Environment) {
    this.target = target;
    this.environment = environment;
  }

  push(value: unknown, header: Header): void {
    this.add(() => this.target.push(value, header));
  }

  advance(time: Micros): void {
    this.add(() => this.target.advance(time));
  }

  rewind(time: Micros): void {
    this.add(() => this.target.rewind(time));
  }

  end(): void {
    this.add(() => this.target.end());
  }

  flush(): void {
    const { waiting } = this;
    this.waiting = [];
    for (const deliver of waiting) deliver();
    if (waiting.length >= MOST_WAITING) this.environment.pressure.release();
  }

  private add(deliver: () => void): void {
    const { clock, pressure } = this.environment;
    const count = this.waiting.push(deliver);
    if (count === 1) clock.defer(() => this.flush());
    else if (count === MOST_WAITING) pressure.hold();
  }
}
