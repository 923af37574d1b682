import { Encoder } from "cbor-x";

// Records would have each message compile its own readers.
const cbor = new Encoder({
  useRecords: false,
  mapsAsObjects: true,
  variableMapSize: true,
  tagUint8Array: true,
});

/** Throws at a function, a symbol, or a value that contains itself. */
export function encodeMessage(message: unknown): Uint8Array {
  return cbor.encode(message);
}

/** Typed arrays in the result are views of `bytes`. */
export function decodeMessage(bytes: Uint8Array): unknown {
  return cbor.decode(bytes);
}
