/** The newest entries of a list that only grows. Each reader keeps its own place, and may fall behind. */
export class Journal<Entry> {
  /** How many entries there have ever been. */
  length = 0;
  private readonly entries: Entry[] = [];
  private readonly capacity: number;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  add(entry: Entry): void {
    this.length++;
    if (this.entries.push(entry) > this.capacity) this.entries.shift();
  }

  /** What has been added since the journal had this length. */
  since(length: number): Entry[] {
    return length < this.length ? this.entries.slice(length - this.length) : [];
  }
}
