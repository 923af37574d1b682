/** A first-in, first-out ring that grows as needed. `Array.shift` copies once an array is large. */
export class Deque<T> {
  private slots: (T | undefined)[] = new Array(16).fill(undefined);
  private head = 0;
  length = 0;

  /** The item `index` places from the front. */
  at(index: number): T | undefined {
    return index >= 0 && index < this.length ? this.slots[this.slotOf(index)] : undefined;
  }

  push(item: T): void {
    if (this.length === this.slots.length) {
      this.slots = [...this, ...new Array(this.length).fill(undefined)];
      this.head = 0;
    }
    this.slots[this.slotOf(this.length++)] = item;
  }

  shift(): T | undefined {
    if (this.length === 0) return undefined;
    const item = this.slots[this.head];
    this.slots[this.head] = undefined;
    this.head = this.slotOf(1);
    this.length--;
    return item;
  }

  *[Symbol.iterator](): IterableIterator<T> {
    for (let index = 0; index < this.length; index++) yield this.at(index) as T;
  }

  private slotOf(index: number): number {
    return (this.head + index) & (this.slots.length - 1);
  }
}
