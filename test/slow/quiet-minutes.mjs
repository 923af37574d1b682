// Three noisy detectors on simulated peers: two peers join, and in some runs one then dies. After that, nothing may
// move for ten minutes of virtual time.
import { loadSource } from "../../bench/load-source.mjs";
import { checkTarget, percentWithin } from "../../bench/measure.mjs";

const { rows, seededRandom, simulatedMesh } = await loadSource(
  "test/support/simulated-mesh.ts",
  "src/core/random.ts",
);

const SECOND = 1e6;
const [JOIN, KILL, QUIET, END] = [10, 30, 45, 645].map((seconds) => seconds * SECOND);
const GOAL_MS = 60;
const NAMES = ["left", "middle", "right"];
const behaviors = { fine: { with: { ms: 32 } }, medium: { with: { ms: 14 } }, coarse: { with: { ms: 6 } } };
const use = {
  process(_, { state }) {
    state.count = (state.count ?? 0) + 1;
    return state.count;
  },
};

for (const kills of [false, true]) {
  const random = seededRandom(1);
  const world = simulatedMesh(1, {
    cost: (_, { ms = 0 }) => Math.round(1_000 * ms * (0.85 + 0.3 * random())),
  });
  const count = END / 50_000;
  const nodes = { input: { live: rows(count, { period: 50_000 }) } };
  for (const name of NAMES) nodes[name] = { use, from: "input", behaviors };
  // A mean of the three leaves many plans that are nearly as good as each other.
  nodes.out = { use: "collect", from: NAMES, window: 10 };
  const run = world.start(nodes, {
    goal: { atMost: { delay: GOAL_MS } },
    origin: 0,
    keeps: ["input", "out"],
  });
  world.at(JOIN, () => run.startOn([world.network.join(), world.network.join()]));
  if (kills) world.at(KILL, () => world.peers[2].crash());
  await world.finish(run, 2 * END);

  const arrivals = run.arrivals.get("out");
  const delays = arrivals.filter(({ at }) => at > QUIET).map(({ delayMs }) => delayMs);
  const isRight = (at) => NAMES.every((name) => arrivals[at]?.value[name] === at + 1);
  const plans = world.events("plan").filter(({ on }) => on === world.peers[0]);
  console.log(
    `${kills ? "After a kill" : "With three peers"}, it runs ${JSON.stringify(plans.at(-1).behaviors)}.`,
  );
  checkTarget("Moves in ten minutes", world.moves().filter(({ at }) => at > QUIET).length, { atMost: 0 });
  checkTarget("On time in them", percentWithin(delays, GOAL_MS), { atLeast: 99 }, "%");
  checkTarget("Results lost or wrong", rows(count).filter((_, at) => !isRight(at)).length, { atMost: 0 });
}
