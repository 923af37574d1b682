const asleep = new Int32Array(new SharedArrayBuffer(4));

/** Holds its thread for `ms`, and counts its calls, so that lost state would show. It sleeps, so that peers need no core each. */
export default function detect(_value, { params: { ms }, state }) {
  Atomics.wait(asleep, 0, 0, ms);
  state.count = (state.count ?? 0) + 1;
  return { ms, count: state.count };
}
