import { column, type Domains, type Model, type Option } from "../model.ts";

/** The options still open at a point in the search. Each option has a slot, and a node's slots are adjacent. */
export class Choices {
  readonly model: Model;
  readonly options: readonly Option[];
  /** Each node's first slot, and after the last node's, the count of slots. */
  readonly first: Int32Array;
  readonly isOpen: Uint8Array;
  readonly openCount: Int32Array;
  /** By slot, the shares of the room left under each demand that the option would use up, summed. */
  readonly strain: number[];
  /** What one pass over the graph takes from the budget. */
  readonly sweepWork: number;
  /** Closed slots, each after its node, in the order of closing. */
  private readonly trail: number[] = [];

  constructor(model: Model) {
    this.model = model;
    this.options = model.domains.flat();
    this.openCount = Int32Array.from(model.domains, (options) => options.length);
    this.first = new Int32Array(model.nodes.length + 1);
    for (const [node, count] of this.openCount.entries())
      this.first[node + 1] = (this.first[node] as number) + count;
    this.isOpen = new Uint8Array(this.options.length).fill(1);
    this.strain = column(this.options.length);
    this.sweepWork = model.nodes.reduce((work, { inputs }) => work + inputs.length, this.options.length);
  }

  /** A mark to come back to. It moves whenever an option is closed. */
  get mark(): number {
    return this.trail.length;
  }

  /** Gives false if that was the node's last option. */
  close(node: number, slot: number): boolean {
    this.isOpen[slot] = 0;
    this.trail.push(node, slot);
    return --(this.openCount[node] as number) > 0;
  }

  closeAllBut(node: number, kept: number): void {
    for (let slot = this.first[node] as number; slot < (this.first[node + 1] as number); slot++) {
      if (slot !== kept && this.isOpen[slot]) this.close(node, slot);
    }
  }

  reopen(mark: number): void {
    while (this.trail.length > mark) {
      this.isOpen[this.trail.pop() as number] = 1;
      (this.openCount[this.trail.pop() as number] as number)++;
    }
  }

  keepOnly(domains: Domains): void {
    this.reopen(0);
    for (const [node, options] of domains.entries()) {
      const kept = new Set(options);
      for (let slot = this.first[node] as number; slot < (this.first[node + 1] as number); slot++) {
        if (!kept.has(this.options[slot] as Option)) this.close(node, slot);
      }
    }
  }

  domains(): Domains {
    return this.model.domains.map((options, node) =>
      options.filter((_, offset) => this.isOpen[(this.first[node] as number) + offset]),
    );
  }
}
