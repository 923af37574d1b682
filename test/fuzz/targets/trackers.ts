import assert from "node:assert";
import { BadPacket } from "../../../src/connectors/trackers/protocol.ts";
import { PsnReader, psnWriter } from "../../../src/connectors/trackers/psn.ts";
import { TuioReader, tuioWriter } from "../../../src/connectors/trackers/tuio.ts";
import { byteMutator } from "../mutate.ts";

const TRACKS = [
  { id: 1, x: 0.5, y: 0.25, vx: 1, name: "Ada" },
  { id: 7, x: 0, y: 1, box: { left: 0, top: 0, width: 0.1, height: 0.3 } },
];

function targetFor(writers, openReader) {
  const mutate = byteMutator(writers.flatMap((writer) => writer.packets(TRACKS, 0, false)));
  return {
    make: (random) => [mutate(random), mutate(random)],
    feed(packets) {
      const reader = openReader();
      for (const packet of packets) reader.hear(packet, "127.0.0.1", 0);
      for (const [, { id, x, y }] of reader.tracks()) assert([id, x, y].every(Number.isFinite));
      reader.expire(2, 1);
      assert.deepEqual([...reader.tracks()], []);
    },
    refuses: (error) => error instanceof BadPacket,
  };
}

export const tuioPackets = targetFor(
  [tuioWriter("a", "cursor"), tuioWriter("a", "blob")],
  () => new TuioReader(),
);
export const psnPackets = targetFor([psnWriter({ name: "a", up: "y", height: 0 })], () => new PsnReader("y"));
