import assert from "node:assert";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { workerData } from "node:worker_threads";
import { Encoder } from "cbor-x";
import { PNG } from "pngjs";
import { compressZstd } from "../../../src/connectors/containers/compression.ts";
import { loadJpeg } from "../../../src/connectors/containers/jpeg.ts";
import { Bag } from "../../../src/connectors/ros/bag/bag.ts";
import { inspectBag } from "../../../src/connectors/ros/bag/inspect-bag.ts";
import { readTopic } from "../../../src/connectors/ros/bag/read-topic.ts";
import { IncomingReader } from "../../../src/connectors/ros/bridge/incoming.ts";
import { pictureOf } from "../../../src/connectors/ros/images.ts";
import { plainValue, stampOf } from "../../../src/connectors/ros/values.ts";
import { randomInteger } from "../../../src/core/random.ts";
import { isWholeFrame } from "../../../src/operators/media/values.ts";
import { byteMutator, mutateJson, overwritten, pick } from "../mutate.ts";
import { saved } from "./saved.ts";

const SAMPLES = workerData.samples;
const TOPICS = ["/camera", "/imu", "/pose", "/status"];
const SILENT = { note() {}, warn() {}, drop() {} };

const bags = [];

export const bag = {
  make(random) {
    if (bags.length === 0) {
      for (const name of readdirSync(SAMPLES).sort())
        if (name[0] !== ".") bags.push(readFileSync(join(SAMPLES, name)));
    }
    const sample = pick(random, bags);
    const edited = random() < 0.8 ? overwritten(sample, random) : byteMutator([sample])(random);
    const bytes = random() < 0.2 ? edited.subarray(0, randomInteger(random, 0, edited.length)) : edited;
    const topic = random() < 0.05 ? undefined : pick(random, TOPICS);
    return { topic, bytes: random() < 0.02 ? overwritten(compressZstd(bytes), random) : bytes };
  },
  async feed({ topic, bytes }) {
    const path = saved(bytes, ".bag");
    if (topic === undefined) return void (await inspectBag(path));
    const opened = new Bag();
    const settings = { path: [path], topic, time: "stamp", frames: true, definitions: [] };
    let latest = -Infinity;
    try {
      for await (const { times } of readTopic(opened, settings, SILENT)) {
        for (const time of times) {
          assert(Number.isSafeInteger(time) && time >= latest, `${time} follows ${latest}`);
          latest = time;
        }
      }
    } finally {
      await opened.close();
    }
  },
};

const header = { stamp: { secs: 5, nsecs: 7 }, frame_id: "a" };
const MESSAGES = [
  { header, ranges: [1.5, null], name: "é" },
  { header, width: 2, height: 2, encoding: "bgr8", is_bigendian: 0, step: 6, data: "AAECAwQFBgcICQoL" },
];
const WORDS = ["fragment", "status", "error", "mono16", "32FC1", "yuv422", "bayer_rggb8", "rgba8"];
const published = (msg) => ({ op: "publish", topic: "/a", msg });
const cbor = new Encoder({ useRecords: false });
const mutateCbor = byteMutator(
  [...MESSAGES, { ranges: Float32Array.of(1, 2), bytes: Buffer.of(1) }].map((each) =>
    Buffer.from(cbor.encode(published(each))),
  ),
);

/** The subscriber drops a message at any error, so what can fail here is a hang, the heap or a wrong result. */
const refuses = (error) => !(error instanceof assert.AssertionError);

async function checkMessage(message) {
  assert(Number.isSafeInteger(stampOf(message) ?? 0));
  const picture = await pictureOf(message);
  if (picture) assert(isWholeFrame(picture));
  else plainValue(message);
}

export const rosbridge = {
  make(random) {
    if (random() < 0.3) return [mutateCbor(random)];
    const text = mutateJson(published(pick(random, MESSAGES)), random, WORDS);
    if (random() < 0.7) return [text];
    const parts = [text.slice(0, 20), text.slice(20)].map((data, num) => ({
      op: "fragment",
      data,
      num,
      total: 2,
    }));
    return parts.map((part) => (random() < 0.3 ? mutateJson(part, random, WORDS) : JSON.stringify(part)));
  },
  async feed(packets) {
    const reader = new IncomingReader(1_000, () => {});
    for (const packet of packets) {
      const incoming = reader.read(Buffer.from(packet), typeof packet !== "string");
      if (incoming?.op === "publish") await checkMessage(incoming.message);
    }
  },
  refuses,
};

const FRAME = {
  width: 16,
  height: 16,
  format: "rgb24",
  data: Uint8Array.from({ length: 768 }, (_, at) => at),
};
const pictures = [];

export const compressedImage = {
  // The samples need a codec that loads in the background, so the input is a choice and its edits.
  make: (random) => Array.from({ length: 12 }, random),
  async feed(numbers) {
    if (pictures.length === 0) {
      const png = PNG.sync.write(
        Object.assign(new PNG({ width: 8, height: 8 }), { data: Buffer.from(FRAME.data) }),
      );
      pictures.push((await loadJpeg()).encode(FRAME, 85), png, Buffer.concat([Buffer.alloc(12, 1), png]));
    }
    const random = () => numbers.pop() ?? 0.9;
    await checkMessage({ header, format: "32FC1", data: overwritten(pick(random, pictures), random) });
  },
  refuses,
};
