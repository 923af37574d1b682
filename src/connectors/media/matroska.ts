import { type Micros, SECOND } from "../../core/time.ts";

// The least of Matroska that carries raw frames to ffmpeg. Simpler containers give either each frame's time or
// the usual rate, and an encoder needs both: it chooses the H.264 level by the rate.

const UNKNOWN_SIZE = Buffer.from("01ffffffffffffff", "hex");
/** Track 1, no offset from the cluster's time, and a key frame. */
const BLOCK_START = Buffer.of(0x81, 0, 0, 0x80);
const NANOSECONDS_A_TICK = 1_000;

const ID = {
  ebml: "1a45dfa3",
  docType: "4282",
  segment: "18538067",
  info: "1549a966",
  timestampScale: "2ad7b1",
  tracks: "1654ae6b",
  trackEntry: "ae",
  trackNumber: "d7",
  trackType: "83",
  codec: "86",
  defaultDuration: "23e383",
  video: "e0",
  pixelWidth: "b0",
  pixelHeight: "ba",
  fourCc: "2eb524",
  cluster: "1f43b675",
  timestamp: "e7",
  simpleBlock: "a3",
} as const;

function integer(value: number): Buffer {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(BigInt(Math.round(value)));
  return bytes;
}

/** The start of an element that has `more` bytes after `parts`. */
function start(name: keyof typeof ID, more: number, ...parts: Buffer[]): Buffer {
  const size = integer(parts.reduce((sum, { length }) => sum + length, more));
  // This marks a size of eight bytes.
  size[0] = 1;
  return Buffer.concat([Buffer.from(ID[name], "hex"), size, ...parts]);
}

function element(name: keyof typeof ID, ...parts: Buffer[]): Buffer {
  return start(name, 0, ...parts);
}

/** For frames in `rgb24`. */
export function streamHeader(width: number, height: number, fps: number): Buffer {
  const track = element(
    "trackEntry",
    element("trackNumber", integer(1)),
    element("trackType", integer(1)),
    element("codec", Buffer.from("V_UNCOMPRESSED")),
    element("defaultDuration", integer((SECOND * NANOSECONDS_A_TICK) / fps)),
    element(
      "video",
      element("pixelWidth", integer(width)),
      element("pixelHeight", integer(height)),
      element("fourCc", Buffer.from("RGB\x18")),
    ),
  );
  return Buffer.concat([
    element("ebml", element("docType", Buffer.from("matroska"))),
    Buffer.from(ID.segment, "hex"),
    UNKNOWN_SIZE,
    element("info", element("timestampScale", integer(NANOSECONDS_A_TICK))),
    element("tracks", track),
  ]);
}

/** What goes before a frame's own bytes. */
export function frameHeader(time: Micros, bytes: number): Buffer {
  return start(
    "cluster",
    bytes,
    element("timestamp", integer(time)),
    start("simpleBlock", bytes, BLOCK_START),
  );
}
