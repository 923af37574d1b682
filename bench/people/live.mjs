// Plays the clip live under one policy, beside processes that share its core, and prints its score.
import { createHash } from "node:crypto";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { startRival } from "../rival.mjs";
import { framesOf, MODELS, score } from "./footage.mjs";

const { clip, pin, goalMs, phases } = JSON.parse(process.argv[2]);

// Live frames are stamped on arrival, and some may be skipped, so they are known by their pixels.
const fingerprint = ({ data }) => createHash("md5").update(data.subarray(400_000, 460_000)).digest("hex");
const places = new Map((await framesOf(clip, fingerprint)).map((print, index) => [print, index]));

const rivals = await Promise.all(Array.from({ length: Math.max(...phases) }, startRival));

const frameAt = new Map();
const tracked = [];
let spinning = 0;

function onFrame(frame, time) {
  const index = places.get(fingerprint(frame));
  frameAt.set(time, index);
  const wanted = phases[Math.floor((index * phases.length) / places.size)];
  if (wanted !== spinning) for (const [place, rival] of rivals.entries()) rival.send(place < wanted);
  spinning = wanted;
}

const judge = {
  role: "actuator",
  process({ tracks }, { time, header }) {
    if (header.delay <= goalMs) tracked[frameAt.get(time)] = tracks;
  },
};
const workflow = await buildWorkflow({
  goal: { maximize: "precision", atMost: { delay: `${goalMs}ms` } },
  nodes: {
    camera: { use: "video-in", with: { url: clip, live: true }, pin: "full" },
    found: {
      use: "people",
      from: "camera",
      with: { model: MODELS.FastestDet },
      queue: { size: 1, overflow: "drop-oldest" },
      ...(pin && { pin }),
    },
    tracks: { use: "track", from: "found", pin: "optimal" },
    judge: { use: judge, from: "tracks" },
  },
});
const run = await startWorkflow(workflow, { adapt: !pin });
run.subscribe("camera", onFrame);
await run.finished;
for (const rival of rivals) rival.disconnect();
const onTime = (100 * Object.keys(tracked).length) / places.size;
console.log(JSON.stringify({ ...score(tracked), onTime }));
