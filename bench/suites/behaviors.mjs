// Measures each built-in media behavior on the synthetic stage. The operators' default costs come from here.
import { mean, median, percentWithin, seeds, sized, timed } from "../measure.mjs";
import {
  errorPercent,
  openFilter,
  operatorNamed,
  positionAgreement,
  STAGE_ARRAY,
  stageTicks,
} from "../media/operators.mjs";

const SEEDS = seeds(sized(3, 1));
const DURATION = sized("10s", "3s");
/** Left out of the figures: the compiler is warming up, and `motion` is learning the background. */
const WARM_UP = 2e6;

const named = (name) => (performers) => performers.filter((performer) => performer.name === name);
const circles = (performers) => performers.filter(({ shape }) => shape === "circle");
const everyone = (performers) => performers;

/** Gives how far each performer that `wanted` picks is from the nearest position found. */
function errorsOf(wanted, listIn) {
  return (result, { performers }) =>
    wanted(performers).map((truth) => Math.min(...listIn(result).map((one) => errorPercent(one, truth))));
}

/** A crowd that walks in straight lines across each other's paths, seen ten times a second with some jitter. */
async function* crowd(seed) {
  const fraction = (number) => Math.abs(Math.sin(number) * 43_758) % 1;
  const bounce = (number) => Math.abs((Math.abs(number) % 2) - 1);
  for (let step = 0; step < 450; step++) {
    const blobs = Array.from({ length: 20 }, (_, who) => {
      const along = (axis) =>
        bounce(2 * fraction(seed + who * 7 + axis) + step * 0.02 * fraction(seed + who * 11 + axis + 0.5)) +
        0.01 * fraction(step * 131 + who * 17 + axis);
      return { x: along(0), y: along(1) };
    });
    yield { time: step * 1e5, value: { blobs } };
  }
}

const sensor = (name) => (seed) => stageTicks(name, { seed, duration: DURATION });
const [camera, microphones] = [sensor("stage-camera"), sensor("stage-microphones")];
async function* markedCamera(seed) {
  for await (const { time, value, performers } of camera(seed)) {
    const shapes = performers.slice(1).map(({ x, y, shape }) => ({ x, y, shape, area: 0.007 }));
    yield { time, value: { camera: value, shapes, target: performers[0] } };
  }
}

const circleErrors = errorsOf(circles, ({ shapes }) => shapes);
const TRIALS = [
  ["color-blobs", { color: "#f02832" }, camera, errorsOf(named("dancer"), ({ blobs }) => blobs)],
  ["shapes", { only: "circle" }, camera, circleErrors],
  ["motion", {}, camera, errorsOf(everyone, ({ blobs }) => blobs)],
  ["sound-direction", STAGE_ARRAY, microphones, errorsOf(named("singer"), (place) => [place])],
  ["track", {}, crowd],
  ["onset", {}, microphones],
  ["audio-level", {}, microphones],
  ["resize", { scale: 0.5 }, camera],
  ["overlay", {}, markedCamera],
];

function row(name, behavior, samples) {
  const errors = samples.flatMap((sample) => sample.errors ?? []);
  return [
    `\`${name}\``,
    behavior,
    mean(samples.flatMap(({ precision }) => precision ?? [])),
    ...(errors.length > 0 ? [median(errors), percentWithin(errors, 2)] : ["", ""]),
    median(samples.map(({ ms }) => ms)),
  ];
}

async function measureFilter(name, params, ticks, errorsIn) {
  const operator = operatorNamed(name);
  const behaviors = Object.entries(operator.behaviors);
  const samples = behaviors.map(() => []);
  for (const seed of SEEDS) {
    const filters = await Promise.all(
      behaviors.map(([, own]) => openFilter(name, { ...params, ...own.with })),
    );
    for await (const tick of ticks(seed)) {
      let best;
      filters.forEach((filter, index) => {
        const { ms, result } = timed(() => filter(tick.value, { time: tick.time }));
        if (index === 0) best = result;
        if (tick.time < WARM_UP) return;
        // Comparing frames is slow, so it is done once a second.
        const isCompared =
          operator.output === "video" ? tick.time % 1e6 === 0 : (best ?? result) !== undefined;
        const precision = isCompared ? operator.compare(best, result) : undefined;
        samples[index].push({ ms, precision, errors: errorsIn?.(result, tick) });
      });
    }
  }
  return behaviors.map(([behavior], index) => row(name, behavior, samples[index]));
}

/** A camera is judged by what `shapes` finds in its newest frame, thirty times a second. */
async function measureCamera() {
  const find = await openFilter("shapes", { only: "circle" });
  const best = new Map();
  const rows = [];
  for (const [behavior, { with: own }] of Object.entries(operatorNamed("stage-camera").behaviors)) {
    const samples = [];
    for (const seed of SEEDS) {
      const frames = stageTicks("stage-camera", { seed, duration: DURATION, ...own });
      let [count, ms, found] = [0, 0, undefined];
      for await (const tick of sensor("stage-floor")(seed)) {
        if (count++ % own.frameStep === 0) {
          const start = performance.now();
          const { value } = (await frames.next()).value;
          ms = performance.now() - start;
          found = find(value);
        }
        if (rows.length === 0) best.set(`${seed} ${count}`, found);
        const precision = positionAgreement(best.get(`${seed} ${count}`), found);
        if (tick.time >= WARM_UP) samples.push({ ms, precision, errors: circleErrors(found, tick) });
      }
    }
    rows.push(row("stage-camera", behavior, samples));
  }
  return rows;
}

const rows = await measureCamera();
for (const trial of TRIALS) rows.push(...(await measureFilter(...trial)));

export default {
  parts: [[["Operator", "Behavior", "Precision", "Median error", "Found within 2%, %", "ms"], ...rows]],
  targets: [],
};
