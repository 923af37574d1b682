// The pixel operators beside native OpenCV, on the same frames and on one thread.
import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { inTurns, sized } from "../measure.mjs";
import { stageTicks } from "../media/operators.mjs";
import { JOBS } from "../media/pixel-jobs.mjs";
import { mustLast, need, works } from "../programs.mjs";
import { pythonWith } from "../python.mjs";
import { ratio, target, times } from "../report.mjs";

const STREET = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
const SIZES = [
  { width: 1920, height: 1080, passes: 2 },
  { width: 640, height: 480, passes: 8 },
];
const FRAMES = 12;
const ROUNDS = 5;

need("ffmpeg opencv-doc", works("ffmpeg", "-version") && existsSync(STREET));
const python = mustLast(
  spawn(pythonWith("opencv-python-headless==5.1.0.95"), [join(import.meta.dirname, "../media/opencv.py")], {
    stdio: ["pipe", "pipe", "inherit"],
  }),
);
const answers = createInterface({ input: python.stdout })[Symbol.asyncIterator]();

async function ask(request) {
  python.stdin.write(`${JSON.stringify(request)}\n`);
  return JSON.parse((await answers.next()).value);
}

/** Writes each footage's frames to a file of its name, and gives them. */
async function footageOf({ width, height }) {
  const stage = [];
  for await (const { value } of stageTicks("stage-camera", { width, height, fps: FRAMES / 10 }))
    stage.push(value);
  writeFileSync("stage", Buffer.concat(stage.map(({ data }) => data)));
  const flags = `-v error -y -frames:v ${FRAMES} -s ${width}x${height} -f rawvideo -pix_fmt rgb24 street`;
  execFileSync("ffmpeg", ["-i", STREET, ...flags.split(" ")]);
  const [bytes, length] = [readFileSync("street"), width * height * 3];
  const street = Array.from({ length: FRAMES }, (_, index) => ({
    width,
    height,
    format: "rgb24",
    data: new Uint8Array(bytes.subarray(index * length, (index + 1) * length)),
  }));
  return { stage, street };
}

/** The processor's time, on all threads, so that the garbage collector's work counts too. */
function msEach(frames, passes, run) {
  const before = process.cpuUsage();
  for (let pass = 0; pass < passes; pass++) for (const frame of frames) run(frame);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1_000 / passes / frames.length;
}

async function compare({ name, footage, job, settings, rough, run, runInPlace, apart }, frames, size) {
  const { width, height } = size;
  const { version, ways } = await ask({ job, file: footage, width, height, settings });
  const isRough = (way) => rough !== undefined && way.startsWith(rough);
  const last = frames.map((frame) => run(frame)).at(-1);
  const gaps = [];
  for (const way of ways) gaps.push(apart(last, await ask({ way, show: "result" }), "result"));
  const passes = sized(size.passes, 1);
  const ms = await inTurns(
    {
      ours: () => msEach(frames, passes, run),
      ...(runInPlace && { inPlace: () => msEach(frames, passes, runInPlace) }),
      ...Object.fromEntries(ways.map((way) => [way, () => ask({ way, passes })])),
    },
    ROUNDS,
  );
  const fastestFirst = ways.toSorted((a, b) => ms[a] - ms[b]);
  const way = fastestFirst.find((each) => !isRough(each));
  const notes = [
    runInPlace && `Into an old frame: ${times(ms.inPlace / ms[way])}`,
    rough && `Against ${rough}: ${times(ms.ours / ms[fastestFirst.find(isRough)])}`,
  ];
  const row = [name, `${width} × ${height}`, ms.ours, ms[way], way, times(ms.ours / ms[way])];
  return { name, version, share: ms.ours / ms[way], gaps, row: [...row, notes.filter(Boolean).join(". ")] };
}

const results = [];
for (const size of SIZES) {
  const footage = await footageOf(size);
  for (const jobFor of JOBS) {
    const job = await jobFor(size);
    results.push(await compare(job, footage[job.footage], size));
  }
}
python.kill();

/** Of the results that are furthest from even the nearest of OpenCV's ways. */
function widest(kind) {
  return Math.max(...results.map(({ gaps }) => Math.min(...gaps.map((gap) => gap[kind] ?? 0))));
}

function worstShareOf(job) {
  return Math.max(...results.filter(({ name }) => name.startsWith(job)).map(({ share }) => share));
}

const DETECTORS = ["`color-blobs`", "`motion`", "`shapes`"];
const OTHERS = [
  "`resize` to 0.3",
  "`resize` to a half",
  "`resize` to 1.5",
  "`resize` by `nearest`",
  "A model's input",
];

export default {
  parts: [
    [
      ["Job", "Frame", "Tutti, ms", `OpenCV ${results[0].version}, ms`, "Its fastest way", "Ratio", "Also"],
      ...results.map(({ row }) => row),
    ],
  ],
  targets: [
    ...[...DETECTORS, ...OTHERS].map((job) =>
      ratio(`${job}: time against OpenCV`, worstShareOf(job), { atMost: 0.7 }),
    ),
    target("From the largest find to OpenCV's, of the width", widest("places"), { atMost: 1 }, "%"),
    target("Mean difference from OpenCV's pictures, in levels", widest("levels"), { atMost: 0.5 }),
  ],
  headline: [
    "Finding colors, motion and shapes",
    `At most ${times(Math.max(...DETECTORS.map(worstShareOf)))} the time of native OpenCV; resizing, at most ${times(Math.max(...OTHERS.filter((job) => job.startsWith("`resize`")).map(worstShareOf)))}`,
  ],
};
