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
    // A list, not recursion, because a chain may be longer than the stack is deep.
    const reached: Pressure[] = [this];
    for (const pressure of reached) if (pressure.holds++ === 0) reached.push(...pressure.upstream);
  }

  release(): void {
    const reached: Pressure[] = [this];
    const relieved: (() => void)[] = [];
    for (const pressure of reached) {
      if (--pressure.holds > 0) continue;
      reached.push(...pressure.upstream);
      relieved.unshift(...pressure.waiting.splice(0));
    }
    for (const callback of relieved) callback();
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
