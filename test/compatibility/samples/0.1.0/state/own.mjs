export default (_, { state, time }) => {
  state.first ??= {
    time,
    plain: ["naïve ☃", 1.5, 2 ** 53, true, null, undefined, Number.NaN, -Infinity, 2n ** 70n],
    held: new Map([[1, new Set([new Date(1e12)])]]),
    arrays: [Uint8Array.of(1, 255), Float32Array.of(0.5), Float64Array.of(0.1), Int16Array.of(-1)],
  };
  state.count = (state.count ?? 0) + 1;
  return { ...state };
};
