import assert from "node:assert";
import { ByteReader } from "../../../src/connectors/media/byte-reader.ts";
import { Decoder } from "../../../src/connectors/media/decoder.ts";
import { audioDecoding, videoDecoding } from "../../../src/connectors/media/decodings.ts";
import { modeAfterRefusal } from "../../../src/connectors/media/device-modes.ts";
import { Ffmpeg } from "../../../src/connectors/media/ffmpeg.ts";
import { byteMutator, inPieces } from "../mutate.ts";
import { isPlainError } from "./errors.ts";

const WAVE = Buffer.from(
  `RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0\x03\0\x02\0\x80\x3e\0\0${"\0".repeat(8)}LIST\x01\0\0\0a\0data\xff\xff\xff\xff${"abcd".repeat(6)}`,
  "latin1",
);
const mutateWave = byteMutator([WAVE], ["fmt ", "data"]);
const mutatePictures = byteMutator(["P5\n2 2\n255\nabcdP5\n1 3\n255\nabc"]);
const mutateStamps = byteMutator(
  ["frame:0 pts:-1500 pts_time:0\ntutti=1\nframe:1 pts:40000000\n"],
  ["NOPTS"],
);
const mutateComplaints = byteMutator([
  "[tcp @ 0x5f] [in @ 0x1] a://u:p@h: refused\r\nLast message repeated\n",
  "Supported modes:\n  640x480@[1.000000 30.000030]fps\n  1280x720@[1.000000 15.000000]fps\n",
]);

const VIDEO = videoDecoding({ format: "gray8" });
const AUDIO = audioDecoding({ samples: 2 });
const MOST_VALUES = 100_000;

function readerOf(pieces) {
  const chunks = pieces.values();
  return new ByteReader({ [Symbol.asyncIterator]: () => ({ next: async () => chunks.next() }) });
}

async function checkEach(values, isSound) {
  let count = 0;
  try {
    for await (const value of values)
      assert(isSound(value) && ++count < MOST_VALUES, "sound values, and an end");
  } catch (error) {
    if (!isPlainError(error)) throw error;
  }
  return count > 0;
}

/** All four things that ffmpeg writes, with no ffmpeg. */
export const ffmpegOutput = {
  make: (random) => ({
    pictures: inPieces(mutatePictures(random), random),
    wave: inPieces(mutateWave(random), random),
    stamps: [mutateStamps(random)],
    complaints: mutateComplaints.text(random),
  }),
  async feed({ pictures, wave, stamps, complaints }, tally) {
    const hasFrames = await checkEach(
      VIDEO.values(readerOf(pictures)),
      ({ width, height, data }) => width > 0 && height > 0 && data.length === width * height,
    );
    const hasBlocks = await checkEach(
      AUDIO.values(readerOf(wave)),
      ({ rate, channels }) => rate > 0 && channels[0]?.length > 0,
    );
    const decoder = { stamps: readerOf(stamps) };
    const first = await Decoder.prototype.nextTime.call(decoder);
    const second = await Decoder.prototype.nextTime.call(decoder);
    assert(
      Number.isSafeInteger(first) && Number.isSafeInteger(second) && second >= first,
      "whole times, in order",
    );
    Ffmpeg.prototype.complaint.call({ complaints }, "a://u:p@h");
    assert(Object.values(modeAfterRefusal(complaints, {}) ?? {}).every(Number.isFinite), "a mode of numbers");
    tally(hasFrames && hasBlocks);
  },
  refuses: () => false,
  talliesItself: true,
};
