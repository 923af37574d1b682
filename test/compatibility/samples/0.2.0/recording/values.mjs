const ramp = (length, step) => Uint8Array.from({ length }, (_, at) => Math.floor(at / step));

/** One or more of each form in which a value is stored. The last is large enough to be kept lossy. */
export const VALUES = [
  { text: "naïve ☃", list: [1.5, true, null], nested: { x: 1 } },
  { text: 5 },
  [Number.NaN, -Infinity, -0, 2n ** 70n, undefined, new Date(1e12), new Map([[1, new Set([{ $type: "own" }])]])],
  { counts: Int16Array.of(1, -100), bytes: Buffer.from("bytes") },
  { width: 2, height: 1, format: "rgb24", data: Uint8Array.of(1, 2, 3, 10, 254, 255), label: "small" },
  { rate: 16_000, channels: [Float32Array.of(0.5, -0.25), Float32Array.of(0, -1)] },
  { rate: 44_100, channels: [Float32Array.of(0.1, 2)] },
  { width: 64, height: 64, format: "gray8", data: ramp(64 * 64, 64) },
];
