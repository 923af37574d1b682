// Which old pixels make each new one, along one side of a frame that is resized.

/** Shares are whole numbers of this part, so that a level times two of them fits 32 bits. */
export const WHOLE = 1 << 11;

/** A new pixel's shares of the old pixels from `first` on. They sum to `WHOLE`. */
export interface Blend {
  readonly first: number;
  readonly shares: readonly number[];
}

/** The old pixel under a new one's centre. */
export function nearestTo(index: number, oldSide: number, newSide: number): number {
  return Math.floor(((index + 0.5) * oldSide) / newSide);
}

/** Averages over each new pixel's extent, or over one old pixel's if that is larger, which interpolates. */
export function blendsFor(oldSide: number, newSide: number): Blend[] {
  const ratio = oldSide / newSide;
  const extent = Math.max(1, ratio);
  return Array.from({ length: newSide }, (_, index) => {
    const start = Math.max(0, Math.min(oldSide - extent, (index + 0.5) * ratio - extent / 2));
    const first = Math.floor(start);
    const shares: number[] = [];
    for (let old = first, given = 0; given < WHOLE; old++) {
      const share = Math.min(WHOLE, Math.round(((old + 1 - start) / extent) * WHOLE)) - given;
      given += share;
      shares.push(share);
    }
    return { first, shares };
  });
}
