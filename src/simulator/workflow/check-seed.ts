import { type Random, randomInteger, seededRandom } from "../../core/random.ts";
import { formatDuration, MILLISECOND, SECOND } from "../../core/time.ts";
import { VirtualClock } from "../../core/virtual-clock.ts";
import { Engine } from "../../engine/engine.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import { lan } from "../topology.ts";
import { scheduleFaults } from "./random-faults.ts";
import { pick, randomWorkflow, showValue } from "./random-workflow.ts";
import { type MeshOptions, SimulatedMesh, SimulatedWorkflow } from "./simulated-workflow.ts";
import { type Delivered, withCollectors } from "./stand-ins.ts";

const INPUT_LENGTH = 4 * SECOND;
const LONGEST_RUN = 90 * SECOND;

export interface SeedResult {
  /** What differs from one process's output. Empty if all is well. */
  readonly problems: readonly string[];
  readonly results: number;
  /** How many times a node got an owner after its first. */
  readonly moves: number;
  readonly workflows: readonly Workflow[];
  /** Faults and placements, in order. */
  readonly transcript: readonly string[];
}

/** What each actuator is given when the whole workflow runs in one process. */
export async function runAlone(workflow: Workflow): Promise<Map<string, Delivered[]>> {
  const outputs = new Map<string, Delivered[]>();
  const note = (node: string, delivered: Delivered): void =>
    void (outputs.get(node) ?? outputs.set(node, []).get(node))?.push(delivered);
  const clock = new VirtualClock();
  const engine = new Engine(withCollectors(workflow, note), { clock, behaviors: {}, report: () => {} });
  await engine.start();
  clock.advanceTo(Infinity);
  await engine.finished;
  return outputs;
}

function firstDifference(expected: readonly Delivered[], got: readonly Delivered[]): string | undefined {
  const show = (delivered: Delivered | undefined): string =>
    delivered ? showValue([delivered.id, delivered.time, delivered.key, delivered.value]) : "nothing";
  for (let index = 0; index < Math.max(expected.length, got.length); index++) {
    const [wanted, seen] = [show(expected[index]), show(got[index])];
    if (wanted !== seen) return `result ${index + 1} of ${expected.length} is ${seen}, not ${wanted}`;
  }
  return undefined;
}

function isEnd({ operator }: WorkflowNode): boolean {
  return operator?.role === "sensor" || operator?.role === "actuator";
}

/** Sensors and actuators each have one peer among `lasting`. Other nodes share three pools, which joiners enter. */
function startRandomWorkflow(
  mesh: SimulatedMesh,
  random: Random,
  name: string,
  lasting: readonly SimulatedPeer[],
): SimulatedWorkflow {
  const founders = [...mesh.network.peers];
  const pace = random() < 0.5 ? 1 : undefined;
  // Large values fill windows, and so make senders wait. Paced input cannot, and would overflow.
  const workflow = randomWorkflow(random, name, INPUT_LENGTH, !pace && random() < 0.3 ? 600_000 : 0);
  const pools = new Map(
    workflow.nodes.map((node) => [
      node.name,
      isEnd(node) ? pick(random, lasting).id : pick(random, ["any", "even", "odd"]),
    ]),
  );
  const poolOf = (node: WorkflowNode): string => pools.get(node.name) as string;
  const fits = (peer: SimulatedPeer, node: WorkflowNode): boolean => {
    if (isEnd(node)) return poolOf(node) === peer.id;
    const place = founders.indexOf(peer);
    if (poolOf(node) === "any" || place < 0 || place === founders.length - 1) return true;
    return !lasting.includes(peer) && poolOf(node) === (place % 2 === 0 ? "even" : "odd");
  };
  const peer = random() < 0.6 ? pick(random, lasting) : undefined;
  const origin = peer && { peer, nodes: [...pools.keys()].filter((node) => pools.get(node) === peer.id) };
  const run = new SimulatedWorkflow(mesh, { workflow, fits, poolOf, pace, origin });
  run.startOn(founders);
  return run;
}

/** Runs random workflows through random faults within the promise, and holds the output against one process's. */
export async function checkSeed(seed: number, wrap?: MeshOptions["wrap"]): Promise<SeedResult> {
  const random = seededRandom(seed);
  const network = new SimulatedNetwork({ seed, topology: lan() });
  const peers = network.populate(randomInteger(random, 4, 8));
  for (const peer of peers) if (random() < 0.5) peer.skew(randomInteger(random, 0, 5 * SECOND));
  const lasting = peers.slice(0, randomInteger(random, 1, 3));
  // Flat-out input would be through before the first fault, were it not for the time that operators take.
  const cost = randomInteger(random, 2, 12) * MILLISECOND;
  const mesh = new SimulatedMesh(network, { wrap, cost: (node) => (node.startsWith("out") ? 0 : cost) });
  const runs = Array.from({ length: pick(random, [1, 1, 2, 3]) }, (_, index) =>
    startRandomWorkflow(mesh, random, `flow${index}`, lasting),
  );
  const workflows = runs.map(({ workflow }) => workflow);

  const transcript: [number, string][] = [];
  const owners = (): (SimulatedPeer | undefined)[] =>
    runs.flatMap((run) => run.workflow.nodes.map(({ name }) => run.ownerOf(name)));
  const scene = {
    mesh,
    expendableOwners: () =>
      network.peers.filter((peer) => peer.alive && !lasting.includes(peer) && owners().includes(peer)),
    join(): void {
      const peer = network.join(pick(random, lasting));
      for (const run of runs) run.startOn([peer]);
    },
    note: (line: string) => void transcript.push([network.clock.now(), line]),
  };
  scheduleFaults(scene, random, INPUT_LENGTH);
  await mesh.runUntil(() => runs.every((run) => run.finished), LONGEST_RUN);

  const problems: string[] = [];
  let results = 0;
  for (const run of runs) {
    const expected = await runAlone(run.workflow);
    if (!run.finished) problems.push(`${run.name} did not finish`);
    for (const [actuator, arrivals] of run.arrivals) {
      const difference = firstDifference(expected.get(actuator) ?? [], arrivals);
      if (difference) problems.push(`${run.name}.${actuator}: ${difference}`);
      results += arrivals.length;
    }
  }
  let moves = 0;
  for (const event of mesh.events) {
    if (event.type === "malformed") problems.push(event.message);
    else if (event.type === "failed") problems.push(event.error.message);
    else if (event.type === "lost")
      problems.push(`${event.workflow}.${event.node} lost ${event.count} (${event.reason})`);
    else if (event.type === "placed" && event.peer === event.on.id) {
      transcript.push([
        event.at,
        `${event.workflow}.${event.node} to ${event.peer} (owner ${event.generation})`,
      ]);
      if (event.generation > 1) moves++;
    }
  }
  const lines = transcript.sort(([a], [b]) => a - b).map(([at, line]) => `${formatDuration(at)}: ${line}`);
  return { problems, results, moves, workflows, transcript: lines };
}
