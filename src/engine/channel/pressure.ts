/** How full queues ask the sensors that feed them to pause. */
export class Pressure {
  private upstream: readonly Pressure[];
  private holds = 0;
  private waiting: (() => void)[] = [];

  /** A hold on this one is a hold on each of `upstream` too. */
  constructor(upstream: readonly Pressure[] = []) {
    this.upstream = upstream;
  }

  get full(): boolean {
    return this.holds > 0;
  }

  hold(): void {
    if (this.holds++ > 0) return;
    for (const pressure of this.upstream) pressure.hold();
  }

  release(): void {
    if (--this.holds > 0) return;
    for (const pressure of this.upstream) pressure.release();
    for (const callback of this.waiting.splice(0)) callback();
  }

  setUpstream(upstream: readonly Pressure[]): void {
    const before = this.upstream;
    this.upstream = upstream;
    if (!this.full) return;
    for (const pressure of upstream) pressure.hold();
    for (const pressure of before) pressure.release();
  }

  /** Calls back once nothing holds, which may be at once. */
  whenRelieved(callback: () => void): void {
    if (this.full) this.waiting.push(callback);
    else callback();
  }
}
