/** Connected samples of a grid: their count, their bounds (the ends excluded) and the sums of their moments. */
export interface Region {
  count: number;
  left: number;
  top: number;
  right: number;
  bottom: number;
  sumX: number;
  sumY: number;
  sumXX: number;
  sumXY: number;
  sumYY: number;
}

const [ROW, START, END, PARENT, TOTAL, FIELDS] = [0, 1, 2, 3, 4, 5];

/** The sum of the squares from 0 up to, but not including, `end`. */
function squaresBelow(end: number): number {
  return ((end - 1) * end * (2 * end - 1)) / 6;
}

/** Labels connected regions from runs of samples, so that no image of labels is ever written. */
export class RegionFinder {
  private runs = new Int32Array(1_024 * FIELDS);
  private used = 0;
  /** The first run that a later one could still touch. */
  private above = 0;
  private readonly diagonal: number;

  constructor(connectivity: 4 | 8) {
    this.diagonal = connectivity === 8 ? 1 : 0;
  }

  /** Runs come row by row from the top, and from the left. `end` is excluded. */
  add(row: number, start: number, end: number): void {
    if (this.used === this.runs.length) {
      const larger = new Int32Array(2 * this.used);
      larger.set(this.runs);
      this.runs = larger;
    }
    const { runs, diagonal, used: run } = this;
    runs[run + ROW] = row;
    runs[run + START] = start;
    runs[run + END] = end;
    runs[run + PARENT] = run;
    runs[run + TOTAL] = end - start;
    this.used += FIELDS;

    let other = this.above;
    while (
      (runs[other + ROW] as number) < row - 1 ||
      (runs[other + ROW] === row - 1 && (runs[other + END] as number) + diagonal <= start)
    ) {
      other += FIELDS;
    }
    this.above = other;
    for (
      ;
      runs[other + ROW] === row - 1 && (runs[other + START] as number) < end + diagonal;
      other += FIELDS
    ) {
      const a = this.rootOf(other);
      const b = this.rootOf(run);
      if (a === b) continue;
      runs[Math.max(a, b) + PARENT] = Math.min(a, b);
      runs[Math.min(a, b) + TOTAL] = (runs[a + TOTAL] as number) + (runs[b + TOTAL] as number);
    }
  }

  /** Gives the regions of at least `leastCount` samples, largest first, and starts afresh. */
  take(leastCount: number): Region[] {
    const { runs } = this;
    const regions = new Map<number, Region>();
    for (let run = 0; run < this.used; run += FIELDS) {
      const root = this.rootOf(run);
      const count = runs[root + TOTAL] as number;
      if (count < leastCount) continue;
      const y = runs[run + ROW] as number;
      const left = runs[run + START] as number;
      const right = runs[run + END] as number;
      let region = regions.get(root);
      if (!region) {
        region = { count, left, top: y, right, bottom: y, sumX: 0, sumY: 0, sumXX: 0, sumXY: 0, sumYY: 0 };
        regions.set(root, region);
      }
      const length = right - left;
      const sumX = (length * (left + right - 1)) / 2;
      region.left = Math.min(region.left, left);
      region.right = Math.max(region.right, right);
      region.bottom = y + 1;
      region.sumX += sumX;
      region.sumY += length * y;
      region.sumXX += squaresBelow(right) - squaresBelow(left);
      region.sumXY += sumX * y;
      region.sumYY += length * y * y;
    }
    this.used = this.above = 0;
    return [...regions.values()].sort((a, b) => b.count - a.count);
  }

  private rootOf(run: number): number {
    const { runs } = this;
    let at = run;
    while (runs[at + PARENT] !== at) {
      at = runs[at + PARENT] = runs[(runs[at + PARENT] as number) + PARENT] as number;
    }
    return at;
  }
}
