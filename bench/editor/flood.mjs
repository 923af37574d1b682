/** Recorded input that never runs out, so that the workflow is always as busy as it can be. */
export default {
  role: "sensor",
  *read() {
    const values = Array.from({ length: 1_000 }, (_, index) => index);
    for (let start = 0; ; start += values.length)
      yield { times: values.map((index) => start + index), values };
  },
};
