export { readRows, readTimes, stoppedAt } from "./read";
export { writeRows } from "./write";

/** The first address that holds none of the module's own constants. */
export function firstFreeAddress(): usize {
  return __heap_base;
}
