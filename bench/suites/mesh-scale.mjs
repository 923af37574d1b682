// How messages, state and upkeep grow with the mesh, counted on the simulator.
// `node bench/suites/mesh-scale.mjs SIZE…` tries other sizes.
import { checkTarget, figure, printTable } from "../measure.mjs";
import { loadSource } from "../mesh/load-source.mjs";

const { measureScale } = await loadSource("simulator/scale.ts");
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1_000, 10_000, 100_000];
const PER_PEER = {
  state: "State of a peer",
  memberState: "State of a member",
  upkeep: "Upkeep of a peer, a second",
  memberUpkeep: "Upkeep of a member, a second",
};

const results = sizes.map((size) => measureScale(size, 1));
printTable([
  ["Peers", "Pool", "Messages an object", ...Object.values(PER_PEER).map((name) => `${name}: mean / most`)],
  ...results.map((result, index) => [
    sizes[index],
    result.pool.toLocaleString("en"),
    result.messagesPerObject,
    ...Object.keys(PER_PEER).map((name) => `${figure(result[name].mean)} / ${figure(result[name].most)}`),
  ]),
]);

const growth = (measure) => measure(results.at(-1)) / measure(results[0]);
const logGrowth = Math.log(sizes.at(-1)) / Math.log(sizes[0]);
checkTarget("least share delivered", Math.min(...results.map(({ delivered }) => delivered)), { atLeast: 1 });
checkTarget(
  "growth of messages an object",
  growth((result) => result.messagesPerObject),
  { atMost: 1.1 },
);
for (const [name, heading] of Object.entries(PER_PEER)) {
  for (const statistic of ["mean", "most"]) {
    const grown = growth((result) => result[name][statistic]);
    checkTarget(`growth of the ${statistic}: ${heading.toLowerCase()}`, grown, { atMost: logGrowth });
  }
}
