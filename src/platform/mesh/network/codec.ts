import { Encoder } from "cbor-x";

// Records would have each message compile its own readers.
const cbor = new Encoder({
  useRecords: false,
  mapsAsObjects: true,
  variableMapSize: true,
  tagUint8Array: true,
}) as Encoder & { useBuffer(buffer: Uint8Array): void };

const SMALL_BUFFER_BYTES = 64 * 2 ** 10;
/** Enough that the small messages between two frames do not cost the frames their room. */
const MESSAGES_BEFORE_SHRINKING = 128;
let smallInARow = 0;

/** cbor-x writes into buffers of four times the largest message so far, and never makes a smaller one. */
function shrinkAfter({ length, buffer }: Uint8Array): void {
  smallInARow = buffer.byteLength > Math.max(SMALL_BUFFER_BYTES, 8 * length) ? smallInARow + 1 : 0;
  if (smallInARow >= MESSAGES_BEFORE_SHRINKING) cbor.useBuffer(Buffer.allocUnsafeSlow(SMALL_BUFFER_BYTES));
}

/** Throws at a function, a symbol, or a value that contains itself. */
export function encodeMessage(message: unknown): Uint8Array {
  const bytes = cbor.encode(message);
  shrinkAfter(bytes);
  return bytes;
}

/** Typed arrays in the result are views of `bytes`. */
export function decodeMessage(bytes: Uint8Array): unknown {
  return cbor.decode(bytes);
}
