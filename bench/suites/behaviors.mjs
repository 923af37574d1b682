// Measures each built-in media behavior on the synthetic stage. The operators' default costs come from here.
import { median, percentile, printTable } from "../measure.mjs";
import {
  errorPercent,
  openFilter,
  operatorNamed,
  positionAgreement,
  STAGE_ARRAY,
  stageTicks,
} from "../media/operators.mjs";

const SEEDS = [1, 2, 3];
const DURATION = "10s";
/** Left out of the figures: the compiler is warming up, and `motion` is learning the background. */
const WARM_UP = 2e6;

const named = (name) => (performers) => performers.filter((performer) => performer.name === name);
const circles = (performers) => performers.filter(({ shape }) => shape === "circle");
const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;

/** Scores positions against the performers that `wanted` picks. */
function byPosition(wanted, listIn) {
  return (result, { performers }) => {
    const [truths, found] = [wanted(performers), listIn(result)];
    const errors = truths.map((truth) => Math.min(...found.map((one) => errorPercent(one, truth))));
    return { precision: positionAgreement(truths, found), errors };
  };
}

/** Comparing frames is slow, so it is done once a second. */
function byAgreement(name) {
  return (result, { time }, best) =>
    time % 1e6 === 0 ? { precision: operatorNamed(name).compare(best, result) } : {};
}

/** Scores only the blocks where there is a clap or a report of one. A report may come a block late. */
function byClaps() {
  let isOwed = false;
  return (result, { time }) => {
    const phase = Math.round(time / 33_333.3) % 15;
    const wasOwed = isOwed;
    isOwed = !result && (phase === 1 || (wasOwed && phase === 2));
    if (result) return { precision: Number(phase === 1 || wasOwed) };
    return wasOwed && !isOwed ? { precision: 0 } : {};
  };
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
      return { who, x: along(0), y: along(1) };
    });
    yield { time: step * 1e5, value: { blobs } };
  }
}

/** The share of walkers who have the id that they had a second ago. */
function byIdentity() {
  const history = [];
  return ({ tracks }) => {
    history.push(new Map(tracks.map(({ who, id }) => [who, id])));
    return { precision: tracks.filter(({ who, id }) => history.at(-11)?.get(who) === id).length / 20 };
  };
}

const sensor = (name) => (seed) => stageTicks(name, { seed, duration: DURATION });
const [camera, microphones] = [sensor("stage-camera"), sensor("stage-microphones")];
async function* markedCamera(seed) {
  for await (const { time, value, performers } of camera(seed)) {
    const shapes = performers.slice(1).map(({ x, y, shape }) => ({ x, y, shape, area: 0.007 }));
    yield { time, value: { camera: value, shapes, target: performers[0] } };
  }
}

const TRIALS = [
  ["color-blobs", { color: "#f02832" }, camera, () => byPosition(named("dancer"), ({ blobs }) => blobs)],
  ["shapes", { only: "circle" }, camera, () => byPosition(circles, ({ shapes }) => shapes)],
  [
    "motion",
    {},
    camera,
    () =>
      byPosition(
        (all) => all,
        ({ blobs }) => blobs,
      ),
  ],
  ["sound-direction", STAGE_ARRAY, microphones, () => byPosition(named("singer"), (place) => [place])],
  ["track", {}, crowd, byIdentity],
  ["onset", {}, microphones, byClaps],
  ["audio-level", {}, microphones, () => byAgreement("audio-level")],
  ["resize", { scale: 0.5 }, camera, () => byAgreement("resize")],
  ["overlay", {}, markedCamera, () => byAgreement("overlay")],
];

function row(name, behavior, samples) {
  const errors = samples.flatMap((sample) => sample.errors ?? []);
  const close = errors.filter((error) => error <= 2).length / errors.length;
  return [
    `\`${name}\``,
    behavior,
    mean(samples.flatMap(({ precision }) => precision ?? [])),
    ...(errors.length > 0 ? [percentile(errors, 0.5), 100 * close] : ["", ""]),
    median(samples.map(({ ms }) => ms)),
  ];
}

async function measureFilter(name, params, ticks, newScorer) {
  const behaviors = Object.entries(operatorNamed(name).behaviors);
  const samples = behaviors.map(() => []);
  for (const seed of SEEDS) {
    const filters = await Promise.all(
      behaviors.map(([, own]) => openFilter(name, { ...params, ...own.with })),
    );
    const scorers = behaviors.map(newScorer);
    for await (const tick of ticks(seed)) {
      let best;
      filters.forEach((filter, index) => {
        const start = performance.now();
        const result = filter(tick.value, { time: tick.time });
        const ms = performance.now() - start;
        if (index === 0) best = result;
        const score = scorers[index](result, tick, best);
        if (tick.time >= WARM_UP) samples[index].push({ ms, ...score });
      });
    }
  }
  return behaviors.map(([behavior], index) => row(name, behavior, samples[index]));
}

/** A camera is scored by what `shapes` finds in its newest frame, thirty times a second. */
async function measureCamera(behavior, own) {
  const find = await openFilter("shapes", { only: "circle" });
  const score = byPosition(circles, ({ shapes }) => shapes);
  const samples = [];
  for (const seed of SEEDS) {
    const frames = stageTicks("stage-camera", { seed, duration: DURATION, ...own });
    let [count, ms, found] = [0, 0, undefined];
    for await (const tick of sensor("stage-floor")(seed)) {
      if (count++ % own.every === 0) {
        const start = performance.now();
        const { value } = (await frames.next()).value;
        ms = performance.now() - start;
        found = find(value);
      }
      if (tick.time >= WARM_UP) samples.push({ ms, ...score(found, tick) });
    }
  }
  return row("stage-camera", behavior, samples);
}

const rows = [];
for (const [behavior, { with: own }] of Object.entries(operatorNamed("stage-camera").behaviors)) {
  rows.push(await measureCamera(behavior, own));
}
for (const trial of TRIALS) rows.push(...(await measureFilter(...trial)));
printTable([["Operator", "Behavior", "Score", "Median error, % of width", "Within 2%, %", "ms"], ...rows]);
