/** A fixed amount of arithmetic. */
export default {
  stateless: true,
  process(tick) {
    let mix = tick + 1;
    for (let step = 0; step < 9_000_000; step++) mix = (Math.imul(mix ^ (mix >>> 15), 0x2c1b3c6d) + 1) | 0;
    return { tick, mix, doneAtMs: Number(process.hrtime.bigint() / 1_000n) / 1_000 };
  },
};
