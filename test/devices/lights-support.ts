import { Packet } from "sacn";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { expect, onTestFinished } from "vitest";
import { startReceiver } from "../support/udp.ts";
import { eventually } from "./support.ts";

export const TERMINATED = 0x40;

/** By the `sacn` package's reading, without the channels at 0 that end the packet. */
export function levelsIn(bytes) {
  const levels = [...new Packet(bytes).payloadAsBuffer];
  return levels.slice(0, levels.findLastIndex(Boolean) + 1);
}

/** Each change of levels, as text. */
export function sacnLooks(packets) {
  return packets.map((bytes) => levelsIn(bytes).join()).filter((look, index, all) => look !== all[index - 1]);
}

export function expectLevels(packets, levels, universe = 1) {
  const newest = () => packets.findLast((bytes) => new Packet(bytes).universe === universe);
  return eventually(() => expect(levelsIn(newest())).toEqual(levels));
}

/** Runs nodes in this process, and keeps what they say. */
export async function startNodes(nodes, { state } = {}) {
  const said = [];
  const onEvent = ({ message }) => void said.push(message);
  const run = await startWorkflow(await buildWorkflow({ nodes }), { onEvent, state });
  onTestFinished(() => run.stop());
  return { run, said };
}

/** Runs a `sacn-out` for each set of parameters, whose values come by `push`. */
export async function startLights(...paramsOfNodes) {
  const { port, packets } = await startReceiver();
  const nodes = paramsOfNodes.flatMap((params, index) => [
    [`in${index}`, { use: "input" }],
    [`out${index}`, { use: "sacn-out", from: `in${index}`, with: { port, ...params } }],
  ]);
  const { run, said } = await startNodes(Object.fromEntries(nodes));
  const push = (value, index = 0) => run.input(`in${index}`).push(value);
  return {
    run,
    said,
    packets,
    push,
    async shows(value, levels, index = 0) {
      push(value, index);
      await expectLevels(packets, levels);
    },
  };
}
