// How messages, state and upkeep grow with the mesh, counted on the simulator.
import { loadSource } from "../load-source.mjs";
import { sized } from "../measure.mjs";
import { figure, target, whole } from "../report.mjs";

const SIZES = sized([1_000, 10_000, 100_000], [250, 1_000]);
const PER_PEER = {
  state: "State of a peer",
  memberState: "State in the pool",
  upkeep: "Upkeep of a peer",
  memberUpkeep: "Upkeep in the pool",
};

const { measureScale } = await loadSource("src/simulator/scale.ts");
const results = SIZES.map((size) => measureScale(size, 1));

const growth = (measure) => measure(results.at(-1)) / measure(results[0]);
const mostGrowth = (...names) =>
  Math.max(...names.flatMap((name) => ["mean", "most"].map((which) => growth((one) => one[name][which]))));
const logGrowth = { atMost: Math.log(SIZES.at(-1)) / Math.log(SIZES[0]) };
const messagesGrowth = growth((result) => result.messagesPerObject);

export default {
  parts: [
    "State and upkeep are the mean (and the most).",
    [
      ["Peers", "Pool", "Messages an object", ...Object.values(PER_PEER)],
      ...results.map((result, index) => [
        whole(SIZES[index]),
        whole(result.pool),
        result.messagesPerObject,
        ...Object.keys(PER_PEER).map((name) => `${figure(result[name].mean)} (${figure(result[name].most)})`),
      ]),
    ],
  ],
  targets: [
    target(
      "Objects delivered",
      100 * Math.min(...results.map((one) => one.delivered)),
      { atLeast: 100 },
      "%",
    ),
    target("Growth of messages an object", messagesGrowth, { atMost: 1.1 }, "×"),
    target("Growth of state, beside that of log N", mostGrowth("state", "memberState"), logGrowth, "×"),
    target("Growth of upkeep, beside that of log N", mostGrowth("upkeep", "memberUpkeep"), logGrowth, "×"),
  ],
};
