import { nodesKeptByOrigin } from "../../cluster/deploy/publish.ts";
import { poolName } from "../../cluster/directory/screening.ts";
import { mixHash } from "../../core/hash.ts";
import { seededRandom } from "../../core/random.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { VirtualClock } from "../../core/virtual-clock.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { modeOf } from "../../engine/run/node-kinds.ts";
import { RunController } from "../../engine/run/run-controller.ts";
import { type Plan, planWorkflow } from "../../planner/plan.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { type Fault, type Scene, strike } from "../faults.ts";
import { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import type { Topology } from "../topology.ts";
import { SimulatedMesh, SimulatedWorkflow } from "../workflow/simulated-workflow.ts";
import { type Delivered, withCollectors } from "../workflow/stand-ins.ts";
import { Driver, type WaitFor } from "./driver.ts";
import { type Moment, type Report, reportOf } from "./report.ts";
import { withMeasuredSensors, withStandIns } from "./stand-ins.ts";
import type { Tape } from "./tape.ts";

/** How long a mesh is given to start, and to deliver after the last input and the last fault, on a LAN. */
const GRACE = 30 * SECOND;
const GRACE_IN_DELAYS = 100;

export interface Rehearsal {
  readonly workflow: Workflow;
  readonly tape: Tape;
  readonly peers: number;
  readonly topology: Topology;
  readonly tags: ReadonlyMap<string, readonly number[]>;
  readonly faults: readonly Fault[];
  readonly seed: number;
  readonly waitFor: WaitFor;
  /** Notes and warnings of the run in one process. The mesh would repeat them for each owner. */
  report(event: RunEvent): void;
  onProgress(share: number): void;
}

/** Plays a workflow's input in one process, and then in real time on a simulated mesh, and compares the two. */
export async function rehearse(rehearsal: Rehearsal): Promise<Report> {
  const { tape, topology, seed, faults, tags } = rehearsal;
  const plan = planWorkflow(withMeasuredSensors(rehearsal.workflow, tape), { tolerateLoops: true });
  const driver = new Driver(rehearsal.waitFor);
  let onRead = (): void => {};
  const workflow = withStandIns(rehearsal.workflow, tape, {
    onRead: () => onRead(),
    onPromise: (promise, node) => driver.track(promise, node),
  });
  const expected = await runAlone(workflow, plan, driver, rehearsal.report);

  const network = new SimulatedNetwork({ seed, topology });
  const peers = network.populate(rehearsal.peers);
  const origin = peers[0] as SimulatedPeer;
  const mesh = new SimulatedMesh(network, { cost: costsOf(plan) });
  const run = new SimulatedWorkflow(mesh, {
    workflow,
    pace: 1,
    behaviors: plan.behaviors,
    origin: { peer: origin, nodes: nodesKeptByOrigin(rehearsal.workflow, 1) },
    fits: (peer, { where }) => where === undefined || tags.get(where)?.includes(peer.machine.index) === true,
    poolOf: (node) => poolName(node.use ?? "", node),
  });
  const scene = sceneOf(network, run, workflow, seed);
  const strikes: Moment[] = [];
  const struck = new Set<Fault>();
  const strikeNow = (fault: Fault): void => {
    struck.add(fault);
    strikes.push({ at: network.clock.now(), what: strike(fault, scene) });
  };
  // Clocks that are wrong from the start must not be seen to jump.
  const isStanding = ({ kind, start }: Fault): boolean => kind === "skew" && start === 0;
  faults.filter(isStanding).forEach(strikeNow);
  let startedAt: Micros | undefined;
  onRead = () => {
    if (startedAt !== undefined) return;
    startedAt = network.clock.now();
    for (const fault of faults) {
      if (!isStanding(fault)) network.clock.at(startedAt + fault.start, () => strikeNow(fault));
    }
  };

  const length = lengthOf(tape);
  const troubledUntil = Math.max(
    length,
    ...faults.map(({ start, span }) => (start > length || span === Infinity ? 0 : start + span)),
  );
  const grace = GRACE + GRACE_IN_DELAYS * topology.longestDelay;
  const tellProgress = (): void => {
    rehearsal.onProgress(
      startedAt === undefined ? 0 : (network.clock.now() - startedAt) / Math.max(1, length),
    );
    network.clock.at(network.clock.now() + 20 * MILLISECOND, tellProgress);
  };
  tellProgress();
  run.startOn(peers);
  await driver.run(
    network.clock,
    () => run.finished || !origin.alive,
    () => (startedAt ?? 0) + troubledUntil + grace,
  );
  for (const { written } of faults.filter((fault) => !struck.has(fault))) {
    rehearsal.report({ type: "warning", message: `The run was over before the fault ${written}.` });
  }
  return reportOf({ mesh, run, workflow, plan, tape, expected, strikes, startedAt: startedAt ?? 0, tags });
}

function lengthOf(tape: Tape): Micros {
  const ends = [...tape.values()].flatMap((objects) =>
    [objects[0]?.time ?? [], objects.at(-1)?.time ?? []].flat(),
  );
  return Math.max(...ends) - Math.min(...ends);
}

/** A behavior's `resource` is taken as milliseconds of processor time, or else its `delay` is. */
function costsOf(plan: Plan): (node: string) => Micros {
  const costs = new Map(
    plan.nodes.map(({ name, resource, ownDelay }) => [name, (resource || ownDelay) * MILLISECOND]),
  );
  return (node) => costs.get(node) ?? 0;
}

async function runAlone(
  workflow: Workflow,
  { behaviors }: Plan,
  driver: Driver,
  report: (event: RunEvent) => void,
): Promise<Map<string, Delivered[]>> {
  const outputs = new Map(workflow.nodes.map(({ name }): [string, Delivered[]] => [name, []]));
  const clock = new VirtualClock();
  const collecting = withCollectors(workflow, (node, delivered) => void outputs.get(node)?.push(delivered));
  const run = new RunController(
    { serial: 1, workflow: collecting, behaviors },
    { clock, mode: modeOf(workflow.nodes), report },
  );
  await run.start();
  await driver.run(
    clock,
    () => false,
    () => Infinity,
  );
  await run.abort();
  return outputs;
}

function sceneOf(
  network: SimulatedNetwork,
  run: SimulatedWorkflow,
  { nodes }: Workflow,
  seed: number,
): Scene {
  const ownersOf = (wantsEnds: boolean): (SimulatedPeer | undefined)[] =>
    nodes
      .filter(({ operator }) => ((operator?.role ?? "filter") !== "filter") === wantsEnds)
      .map(({ name }) => run.ownerOf(name));
  return {
    network,
    random: seededRandom(mixHash(seed, -3)),
    ownerOf: (node) => run.ownerOf(node),
    victims() {
      const [ends, workers] = [ownersOf(true), ownersOf(false)];
      const spare = network.peers.slice(1).filter((peer) => peer.alive && !ends.includes(peer));
      const working = spare.filter((peer) => workers.includes(peer));
      return working.length > 0 ? working : spare;
    },
    join() {
      const peer = network.join();
      run.startOn([peer]);
      return peer;
    },
  };
}
