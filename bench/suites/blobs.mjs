// color-blobs against OpenCV.js on the same frames. OpenCV is given frames that are already in its memory.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { inTurns, median, timed } from "../measure.mjs";
import { openFilter, stageTicks } from "../media/operators.mjs";
import { need, versionOf, works } from "../programs.mjs";
import { ratio, target } from "../report.mjs";

const PEDESTRIANS = "/usr/share/doc/opencv-doc/examples/data/vtest.avi";
const FRAMES = 30;
const ROUNDS = 9;
const TOLERANCE = 0.3;
/** OpenCV takes a cube of colors where Tutti takes a ball. This is half the side of the cube of equal volume. */
const HALF_SIDE = Math.round(0.806 * TOLERANCE * 255);
const LEAST_PIXELS = 16;

need("ffmpeg opencv-doc", works("ffmpeg", "-version") && existsSync(PEDESTRIANS));
const cv = createRequire(import.meta.url)("@techstark/opencv-js");
await new Promise((resolve) => {
  cv.onRuntimeInitialized = () => resolve();
});

async function stageFrames() {
  const frames = [];
  for await (const { value } of stageTicks("stage-camera", { fps: FRAMES / 10 })) frames.push(value);
  return frames;
}

function pedestrianFrames() {
  const [width, height] = [768, 576];
  const size = width * height * 3;
  const args = ["-i", PEDESTRIANS, ...`-v error -frames:v ${FRAMES} -f rawvideo -pix_fmt rgb24 -`.split(" ")];
  const bytes = execFileSync("ffmpeg", args, { maxBuffer: 2 * FRAMES * size });
  return Array.from({ length: FRAMES }, (_, index) => ({
    width,
    height,
    format: "rgb24",
    data: new Uint8Array(bytes.subarray(index * size, (index + 1) * size)),
  }));
}

/** OpenCV's two usual ways, each from a picture to blobs in pixels. */
function openCvFinders({ width, height }, color) {
  const [low, high] = [-HALF_SIDE, HALF_SIDE].map(
    (shift) => new cv.Mat(height, width, cv.CV_8UC3, [...color.map((level) => level + shift), 0]),
  );
  const [mask, labels, stats, centres, hierarchy] = Array.from({ length: 5 }, () => new cv.Mat());
  const largestFirst = (blobs) =>
    blobs.filter(({ area }) => area >= LEAST_PIXELS).sort((a, b) => b.area - a.area);
  return {
    components(picture) {
      cv.inRange(picture, low, high, mask);
      const length = cv.connectedComponentsWithStats(mask, labels, stats, centres, 8) - 1;
      const [places, sizes] = [centres.data64F, stats.data32S];
      return largestFirst(
        Array.from({ length }, (_, n) => ({
          x: places[2 * n + 2],
          y: places[2 * n + 3],
          area: sizes[5 * n + 9],
        })),
      );
    },
    contours(picture) {
      cv.inRange(picture, low, high, mask);
      const contours = new cv.MatVector();
      cv.findContours(mask, contours, hierarchy, cv.RETR_EXTERNAL, cv.CHAIN_APPROX_SIMPLE);
      const blobs = Array.from({ length: contours.size() }, (_, index) => {
        const contour = contours.get(index);
        const moments = contour.rows > 3 ? cv.moments(contour) : { m00: 0 };
        contour.delete();
        return { x: moments.m10 / moments.m00, y: moments.m01 / moments.m00, area: moments.m00 };
      });
      contours.delete();
      return largestFirst(blobs);
    },
  };
}

function msEach(inputs, find) {
  const { ms } = timed(() => {
    for (const input of inputs) find(input);
  });
  return ms / inputs.length;
}

async function compare(name, frames, color) {
  const { width, height } = frames[0];
  const hex = `#${Buffer.from(color).toString("hex")}`;
  const ours = await openFilter("color-blobs", {
    color: hex,
    tolerance: TOLERANCE,
    minArea: LEAST_PIXELS / width / height,
  });
  const { components, contours } = openCvFinders(frames[0], color);
  const pictures = frames.map(({ data }) => cv.matFromArray(height, width, cv.CV_8UC3, data));
  const gaps = frames.map((frame, index) => {
    const [mine] = ours(frame).blobs;
    const gapTo = ({ x, y }) => Math.hypot(mine.x * width - 0.5 - x, mine.y * height - 0.5 - y);
    return mine ? Math.min(...components(pictures[index]).map(gapTo)) : Infinity;
  });
  const ms = await inTurns(
    {
      ours: () => msEach(frames, ours),
      components: () => msEach(pictures, components),
      contours: () => msEach(pictures, contours),
    },
    ROUNDS,
  );
  for (const picture of pictures) picture.delete();
  return { name, size: `${width} × ${height}`, ms, gap: median(gaps) };
}

const results = [
  await compare("The stage", await stageFrames(), [240, 40, 50]),
  await compare("`vtest.avi`", pedestrianFrames(), [250, 170, 20]),
];
const openCv = `OpenCV.js ${versionOf("@techstark/opencv-js")}`;

export default {
  parts: [
    [
      ["Milliseconds a frame", "`color-blobs`", `${openCv}, connected components`, `${openCv}, contours`],
      ...results.map(({ name, size, ms }) => [`${name}, ${size}`, ms.ours, ms.components, ms.contours]),
    ],
  ],
  targets: [
    ...results.map(({ name, ms }) =>
      ratio(`${name}: speed against OpenCV.js`, Math.min(ms.components, ms.contours) / ms.ours, {
        atLeast: 1,
      }),
    ),
    target("Pixels from the largest blob to OpenCV's", Math.max(...results.map(({ gap }) => gap)), {
      atMost: 3,
    }),
  ],
};
