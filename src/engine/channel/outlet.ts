import type { Header, Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";

export interface HeaderStamper {
  /** Whether untraced objects need stamping too. */
  readonly stampsAll: boolean;
  stamp(value: unknown, header: Header): Header;
}

/** A task's queue. If it is empty and its operator runs on this thread, `admit` counts an object and gives the executor. */
interface Admitting extends Inlet {
  admit(): Inlet | undefined;
}

/** The sending end of one port's edges. Objects pass by direct calls. */
export class Outlet implements Inlet {
  sent = 0;
  progress: Micros = -Infinity;
  ended = false;
  /** Replaced and never changed, so that a target may connect or leave in the middle of a delivery. */
  private targets: readonly Inlet[] = [];
  private onlyQueue: Admitting | undefined = undefined;
  private readonly awaitingEnd: (() => void)[] = [];
  private readonly stamper: HeaderStamper | undefined;

  constructor(stamper?: HeaderStamper) {
    this.stamper = stamper;
  }

  get isRead(): boolean {
    return this.targets.length > 0;
  }

  connect(target: Inlet): void {
    this.setTargets([...this.targets, target]);
    if (this.ended) target.end();
  }

  /** Calls back after the targets have been told of the end. */
  whenEnded(callback: () => void): void {
    if (this.ended) callback();
    else this.awaitingEnd.push(callback);
  }

  disconnect(target: Inlet): void {
    this.setTargets(this.targets.filter((other) => other !== target));
  }

  push(value: unknown, header: Header): void {
    this.sent++;
    const { stamper, targets } = this;
    const needsStamp = stamper !== undefined && (stamper.stampsAll || header.trace !== undefined);
    const stamped = needsStamp ? stamper.stamp(value, header) : header;
    if (targets.length === 1) (targets[0] as Inlet).push(value, stamped);
    else this.pushToAll(value, stamped);
  }

  /** Sends an untraced object, or gives the executor that the caller is to run it through. */
  pass(value: unknown, header: Header): Inlet | undefined {
    const { onlyQueue, stamper } = this;
    const next = onlyQueue === undefined || stamper?.stampsAll === true ? undefined : onlyQueue.admit();
    if (next === undefined) this.push(value, header);
    else this.sent++;
    return next;
  }

  advance(time: Micros): void {
    if (time <= this.progress) return;
    this.progress = time;
    for (const target of this.targets) target.advance(time);
  }

  rewind(time: Micros): void {
    // This also ends a rewind's way round a feedback loop.
    if (time >= this.progress) return;
    this.progress = time;
    for (const target of this.targets) target.rewind(time);
  }

  end(): void {
    if (this.ended) return;
    this.ended = true;
    for (const target of this.targets) target.end();
    for (const callback of this.awaitingEnd.splice(0)) callback();
  }

  private setTargets(targets: Inlet[]): void {
    const [first] = targets;
    this.targets = targets;
    this.onlyQueue = first && targets.length === 1 && "admit" in first ? (first as Admitting) : undefined;
  }

  private pushToAll(value: unknown, header: Header): void {
    for (const target of this.targets) target.push(value, header);
  }
}

/** An inlet that only looks at objects. */
export function tapOf(push: Inlet["push"]): Inlet {
  const ignore = (): void => {};
  return { push, advance: ignore, rewind: ignore, end: ignore };
}
