import type { Domains } from "./model.ts";

/** What a method of search gives back. */
export interface Found {
  /** One option a node. */
  readonly choice: Domains;
  /** Whether it is proven that no plan is better, or none meets the limits if this one does not. */
  readonly proven: boolean;
  /** Where it is not: a cost that no plan within the limits is below, if the method knows one. */
  readonly leastCost?: number;
  readonly work: number;
}
