/** A fixed amount of arithmetic, about 20 ms of one core. */
export default {
  stateless: true,
  process(tick) {
    let mix = tick + 1;
    for (let step = 0; step < 12_000_000; step++) mix = Math.imul(mix ^ (mix >>> 15), 0x2c1b3c6d) + 1;
    return { tick, mix, doneAtMs: Number(process.hrtime.bigint() / 1_000n) / 1_000 };
  },
};
