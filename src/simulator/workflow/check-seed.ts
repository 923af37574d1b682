import type { MeshEvent } from "../../cluster/deploy/types.ts";
import { mixHash } from "../../core/hash.ts";
import type { Operator } from "../../core/operator.ts";
import { pick, randomInteger, seededRandom } from "../../core/random.ts";
import { formatDuration, MILLISECOND, SECOND } from "../../core/time.ts";
import { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import { runUntil } from "../run-until.ts";
import { lan } from "../topology.ts";
import type { SimulatedMember } from "./members.ts";
import { ownsNode, simulatedHost, startMember } from "./members.ts";
import type { Scene } from "./random-faults.ts";
import { scheduleFaults } from "./random-faults.ts";
import { INPUT_LENGTH, SeededRun, type Setting } from "./seeded-run.ts";
import type { MeshOptions } from "./simulated-workflow.ts";

const LONGEST_RUN = 180 * SECOND;
/** What a peer says when it has lost something, or a node has failed. */
const HARM =
  /^Lost |starts afresh|before .* known to be delivered|cannot take part|may be lost|went unanswered/;

export interface SeedResult {
  /** What differs from one process's output. Empty if all is well. */
  readonly problems: readonly string[];
  readonly results: number;
  /** How many times a node got an owner after its first. */
  readonly moves: number;
  readonly edits: number;
  readonly runs: readonly Pick<SeededRun, "workflow" | "theme">[];
  /** Faults, edits and placements, in order. */
  readonly transcript: readonly string[];
}

/**
 * Runs or deploys random workflows, and edits, steers and stops them through random faults within the promise.
 * Their output is held against one process's.
 */
export async function checkSeed(
  seed: number,
  wrap?: MeshOptions["wrap"],
  vary?: Setting["vary"],
): Promise<SeedResult> {
  const random = seededRandom(seed);
  const network = new SimulatedNetwork({ seed, topology: lan() });
  const { clock } = network;
  const founders = network.populate(randomInteger(random, 4, 8));
  for (const peer of founders) if (random() < 0.5) peer.skew(randomInteger(random, 0, 5 * SECOND));
  const problems: string[] = [];
  const transcript: string[] = [];
  const runs: SeededRun[] = [];
  let moves = 0;
  const note = (line: string): void => void transcript.push(`${formatDuration(clock.now())}: ${line}`);
  const onEvent = (event: MeshEvent, peer?: SimulatedPeer): void => {
    if (!("message" in event) || peer?.alive === false) return;
    const line = [peer?.id ?? "origin", event.workflow, event.node, event.message].filter(Boolean).join(": ");
    note(line);
    if (event.message === "Moved to this peer.") moves++;
    if (HARM.test(event.message)) problems.push(line);
  };
  // Flat-out input would be through before the first fault, were it not for the time that operators take.
  const cost = randomInteger(random, 2, 12) * MILLISECOND;
  const operatorsOf = (name: string): ReadonlyMap<string, Operator> =>
    runs.find((run) => run.name === name)?.operators ?? new Map();
  const start = (peer: SimulatedPeer, tags: readonly string[]): SimulatedMember => {
    const host = simulatedHost(peer, tags, operatorsOf, (node) => (node.startsWith("out") ? 0 : cost));
    return startMember(network, peer, host, {
      wrap,
      onEvent,
      onMalformed: (message) => problems.push(message),
    });
  };
  const lastingCount = randomInteger(random, 1, 3);
  const members = founders.map((peer, place) => {
    const half = place < lastingCount ? peer.id : place % 2 === 0 ? "even" : "odd";
    return start(peer, ["any", ...(place === founders.length - 1 ? ["even", "odd"] : [half])]);
  });
  const lasting = members.slice(0, lastingCount);
  for (let index = pick(random, [0, 0, 1, 2]); index >= 0; index--)
    runs.push(
      new SeededRun(`flow${index}`, seededRandom(mixHash(seed, index)), {
        clock,
        lasting,
        vary,
        note,
        onEvent,
      }),
    );

  const scene: Scene = {
    network,
    expendableOwners: () =>
      members.filter((member) => member.peer.alive && !lasting.includes(member) && ownsNode(member)),
    join: () => void members.push(start(network.join(pick(random, lasting).peer), ["any", "even", "odd"])),
    note,
  };
  for (const run of runs) void run.play();
  scheduleFaults(scene, random, INPUT_LENGTH);
  await runUntil(clock, () => runs.every(({ isOver }) => isOver), LONGEST_RUN);
  // Losses are told once a second.
  await runUntil(clock, () => false, clock.now() + SECOND);

  let results = 0;
  for (const run of runs) {
    if (!run.isOver) problems.push(`${run.name} did not finish`);
    results += await run.compare();
    problems.push(...run.problems);
  }
  return {
    problems,
    results,
    moves,
    edits: runs.reduce((sum, { edits }) => sum + edits, 0),
    runs,
    transcript,
  };
}
