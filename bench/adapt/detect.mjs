const asleep = new Int32Array(new SharedArrayBuffer(4));

/** Holds its thread for `ms`, times the peer's SLOWDOWN. It sleeps, so that four peers fit on two cores. */
export default function detect(tick, { params: { ms } }) {
  Atomics.wait(asleep, 0, 0, ms * Number(process.env.SLOWDOWN));
  return { tick, ms };
}
