// Plays the clip live under one policy, beside processes that share its core, and prints its score.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { framesOf, MODELS, score } from "./footage.mjs";

const { clip, pin, goalMs, phases } = JSON.parse(process.argv[2]);

// Live frames are stamped on arrival, and some may be skipped, so they are known by their pixels.
const fingerprint = ({ data }) => createHash("md5").update(data.subarray(400_000, 460_000)).digest("hex");
const places = new Map((await framesOf(clip, fingerprint)).map((print, index) => [print, index]));

const RIVAL = `let spins = false;
  process.on("message", (on) => { spins = on; spin(); }).on("disconnect", () => process.exit()).send("ready");
  function spin() { for (const end = Date.now() + 20; spins && Date.now() < end; ); if (spins) setImmediate(spin); }`;
const rivals = Array.from({ length: Math.max(...phases) }, () =>
  spawn(process.execPath, ["-e", RIVAL], { stdio: ["ignore", "ignore", "inherit", "ipc"] }),
);
await Promise.all(rivals.map((rival) => once(rival, "message")));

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
