// What a lighting receiver makes of the packets of a sender that moves from peer to peer.
const [CID_AT, CID_END, SEQUENCE_AT, LEVELS_AT] = [22, 38, 111, 126];

/** Gives a list that fills with the packets that reach `socket`, each with its first `channels` levels. */
export function gatherPackets(socket, channels = 0) {
  const packets = [];
  socket.on("message", (bytes, { port }) => {
    packets.push({
      cid: bytes.toString("hex", CID_AT, CID_END),
      sequence: bytes[SEQUENCE_AT],
      levels: [...bytes.subarray(LEVELS_AT, LEVELS_AT + channels)],
      port,
      atMs: performance.now(),
    });
  });
  return packets;
}

/** A receiver discards a packet that is up to 20 behind the last that it took. */
export function takenOf(packets) {
  const taken = [];
  for (const packet of packets) {
    if (taken.length === 0 || (taken.at(-1).sequence - packet.sequence + 256) % 256 >= 20) taken.push(packet);
  }
  return taken;
}

export function longestGapMs(arrivals) {
  return arrivals.reduce(
    (most, { atMs }, index) => Math.max(most, atMs - (arrivals[index - 1]?.atMs ?? atMs)),
    0,
  );
}
