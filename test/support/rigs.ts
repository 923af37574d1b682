import { join } from "node:path";
import { onTestFinished } from "vitest";
import { RunHandle } from "../../src/engine/run/run-handle.ts";
import { buildWorkflow } from "../../src/platform/load-workflow.ts";
import { hostOf } from "../../src/platform/mesh/host.ts";
import { Member } from "../../src/platform/mesh/member.ts";
import { moduleHashOf } from "../../src/platform/mesh/modules.ts";
import { startRun } from "../../src/platform/run.ts";
import { SimulatedNetwork } from "../../src/simulator/network.ts";
import { lan } from "../../src/simulator/topology.ts";
import { startMember } from "../../src/simulator/workflow/members.ts";
import { meshIn } from "./mesh.ts";

/** Each gives what starts a run. In a mesh, a node with `where: far` runs on one of two other peers. */
const STARTERS = {
  "one process": async () => startRun,

  /** The network and the clocks are simulated. They keep step with real time, for the sake of threads and files. */
  async "simulated peers"({ cwd }) {
    const network = new SimulatedNetwork({ seed: 1, topology: lan(), start: Date.now() * 1000 });
    const timer = setInterval(() => network.clock.advanceTo(Date.now() * 1000), 1);
    const key = join(cwd, "key");
    const memberOn = (peer, options) =>
      startMember(network, peer, hostOf({ key, operators: [cwd], ...options }), { moduleOf: moduleHashOf });
    const members = network.populate(2).map((peer) => memberOn(peer, { tags: ["far"] }));
    onTestFinished(async () => {
      await Promise.all(members.map((member) => member.leave()));
      clearInterval(timer);
    });
    return async (workflow, { state, onEvent, ...options }) => {
      const member = memberOn(network.join(), { state });
      members.push(member);
      const origin = await member.participant.open(workflow, { ...options, report: onEvent });
      await origin.start();
      return new RunHandle(origin.run);
    };
  },

  async "real peers"(mesh) {
    const flags = ["--tag", "far", "--operators", "."];
    const seed = await mesh.peer(flags);
    await mesh.peer(flags, seed);
    return async (workflow, { state, ...options }) => {
      const member = await Member.join({ key: join(mesh.cwd, "key"), join: [seed.address], state });
      onTestFinished(() => member.leave());
      return member.start(workflow, options);
    };
  },
};

export const RIGS = Object.keys(STARTERS);

/** A folder of modules, and a way to run workflows over them. */
export async function rigOn(name, files) {
  const mesh = meshIn(files);
  const startOn = await STARTERS[name](mesh);
  const events = [];
  const build = (definition) => buildWorkflow({ name: "flow", ...definition }, { folder: mesh.cwd });
  return {
    cwd: mesh.cwd,
    events,
    build,
    async start(workflow, options = {}) {
      const handle = await startOn(workflow, { ...options, onEvent: (event) => events.push(event) });
      onTestFinished(() => handle.abort().catch(() => {}));
      const run = handle.offered();
      const collect = (output) => {
        const values = [];
        run.subscribe(output, (value) => values.push(value));
        return values;
      };
      return { ...run, handle, collect };
    },
  };
}
