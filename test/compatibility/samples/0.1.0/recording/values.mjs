const arrays = [Uint8Array, Uint8ClampedArray, Int8Array, Uint16Array, Int16Array, Uint32Array, Int32Array, Float32Array, Float64Array];

export const VALUES = [
  { text: "naïve ☃", list: [1.5, true, null], nested: {} },
  [Number.NaN, Infinity, -Infinity, -0, 2n ** 70n, undefined, new Date(1e12)],
  new Map([[1, new Set(["a", { $type: "own" }])]]),
  { width: 2, height: 1, format: "rgb24", data: Uint8Array.of(1, 2, 3, 10, 254, 255) },
  { rate: 16_000, channels: [Float32Array.of(0.5, -0.25)] },
  [...arrays.map((Type) => Type.of(1, 100)), BigInt64Array.of(-1n), BigUint64Array.of(1n)],
  [Buffer.from("bytes"), Uint8Array.of(7).buffer, new DataView(Uint8Array.of(8).buffer)],
];
