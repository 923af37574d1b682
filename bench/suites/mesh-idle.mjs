// What a large workflow costs its peers while nothing happens.
import { setTimeout as sleep } from "node:timers/promises";
import { sized } from "../measure.mjs";
import { deploy, startPeer } from "../mesh/processes.mjs";
import { cpuMsOf } from "../programs.mjs";
import { target } from "../report.mjs";

const NODES = 300;
const [SETTLING_MS, SPAN_MS] = [sized(15_000, 1_000), sized(20_000, 1_000)];

const peers = [await startPeer("p0", undefined, "--allow", "device:stdout")];
for (const tag of ["p1", "p2"]) peers.push(await startPeer(tag, peers[0]));
const nodes = { n0: { use: "timer", with: { every: "1h" }, where: "p0" } };
for (let index = 1; index <= NODES; index++) {
  const where = `p${Math.floor((3 * (index - 1)) / NODES)}`;
  nodes[`n${index}`] = { use: "map", from: `n${index - 1}`, with: { expression: "value + 1" }, where };
}
await deploy({ ...nodes, out: { use: "log-out", from: `n${NODES}` } }, peers[0]);
await sleep(SETTLING_MS);
if (peers[0].results[0]?.value !== NODES) throw new Error("The first object did not come through");

const before = peers.map(cpuMsOf);
await sleep(SPAN_MS);
const shares = peers.map((peer, index) => (100 * (cpuMsOf(peer) - before[index])) / SPAN_MS);

export default {
  parts: [[["Peer", "Share of a core, %"], ...shares.map((share, index) => [index + 1, share])]],
  targets: [target("The busiest peer's share of a core", Math.max(...shares), { atMost: 2 }, "%")],
};
