// Two of libp2p's habits add much to a small message's delay. Neither change shows in what a peer can read.
import type { MessageStream, Stream } from "@libp2p/interface";
import { assert } from "../../../core/errors.ts";

/** Several frames, so that a link stays full while the receiver works on one. */
export const STREAM_WINDOW_BYTES = 4 * 2 ** 20;

/** Frames are left alone: for them both changes are slower. */
const SMALL_BYTES = 16 * 2 ** 10;

interface Pieces extends Iterable<Uint8Array> {
  readonly byteLength: number;
  subarray(): Uint8Array;
}

interface SocketWriter {
  sendData(pieces: Iterable<Uint8Array>): unknown;
}

/** Noise's length and its payload would each be a packet of their own. */
export function joinWrites(raw: MessageStream): void {
  const writer = raw as unknown as SocketWriter;
  assert(typeof writer.sendData === "function", "libp2p writes to a socket by sendData");
  const write = writer.sendData.bind(raw);
  writer.sendData = (pieces: Pieces) => write(pieces.byteLength < SMALL_BYTES ? [pieces.subarray()] : pieces);
}

/** yamux would answer every message with a window update, before the message has been dealt with. */
export function batchWindowUpdates(stream: Stream): void {
  const yamux = stream as unknown as { sendWindowUpdate(): void; readonly recvWindowCapacity: number };
  assert(yamux.recvWindowCapacity > 0, "yamux keeps its window in recvWindowCapacity");
  const update = yamux.sendWindowUpdate.bind(stream);
  yamux.sendWindowUpdate = () => {
    if (yamux.recvWindowCapacity <= STREAM_WINDOW_BYTES - SMALL_BYTES) update();
  };
}
