const NEVER = new Int32Array(new SharedArrayBuffer(4));

/** Holds its thread without using the processor, so that two cores can stand for more. It counts for each key. */
export default {
  params: { ms: { type: "number", summary: "How long each call holds the thread.", default: 0 } },
  process({ row }, { state, params }) {
    Atomics.wait(NEVER, 0, 0, params.ms);
    state.count = (state.count ?? 0) + 1;
    return { row, count: state.count };
  },
};
