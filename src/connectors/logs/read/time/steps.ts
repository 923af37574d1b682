/** How a series moves from each number to the next. */
export class Steps {
  rises = 0;
  falls = 0;
  count = 0;
  private previous = Number.NaN;

  static of(numbers: Iterable<number>): Steps {
    const steps = new Steps();
    for (const number of numbers) steps.add(number);
    return steps;
  }

  add(number: number): void {
    if (Number.isNaN(number)) return;
    if (number > this.previous) this.rises++;
    else if (number < this.previous) this.falls++;
    this.previous = number;
    this.count++;
  }

  /** As a clock does, but for a rare late row or restart. */
  get mostlyRise(): boolean {
    return this.rises > 0 && this.rises >= 9 * this.falls;
  }

  /** Goes both ways so often that the order of the rows says nothing. */
  get areShuffled(): boolean {
    const rarer = Math.min(this.rises, this.falls);
    return rarer > 1 && rarer * 4 > this.rises + this.falls;
  }
}

/** The median of the rises, or NaN if there is none. */
export function usualRise(numbers: readonly number[]): number {
  const rises = numbers.map((number, at) => number - (numbers[at - 1] as number)).filter((rise) => rise > 0);
  return rises.sort((a, b) => a - b)[rises.length >> 1] ?? Number.NaN;
}
