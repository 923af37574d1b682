import { type ChordNode, SUCCESSORS } from "./node.ts";
import { fingerStart } from "./ring.ts";

/** Gives nodes the tables that stabilising would lead to, without the wait. */
export function settleRing(nodes: readonly ChordNode[]): void {
  if (nodes.length < 2) return;
  const ring = [...nodes].sort((a, b) => a.position - b.position);
  const positions = Float64Array.from(ring, (node) => node.position);
  const ownerOf = (position: number): ChordNode => {
    let [low, high] = [0, ring.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((positions[middle] as number) < position) low = middle + 1;
      else high = middle;
    }
    return ring[low % ring.length] as ChordNode;
  };
  for (const [index, node] of ring.entries()) {
    const length = Math.min(SUCCESSORS, ring.length - 1);
    node.successors = Array.from(
      { length },
      (_, step) => ring[(index + step + 1) % ring.length] as ChordNode,
    );
    node.predecessor = ring.at(index - 1);
    node.fingers = [];
    while (node.fingers.at(-1) !== node.successors[0]) {
      const owner = ownerOf(fingerStart(node.position, node.fingers.length));
      node.fingers.push(owner === node ? undefined : owner);
    }
  }
}
