import type { MeshEvent } from "../../cluster/deploy/types.ts";
import { sleep } from "../../core/clock.ts";
import { messageOf } from "../../core/errors.ts";
import { mixHash } from "../../core/hash.ts";
import type { Random } from "../../core/random.ts";
import { pick, randomInteger, seededRandom } from "../../core/random.ts";
import type { Micros } from "../../core/time.ts";
import { formatDuration, MILLISECOND, SECOND } from "../../core/time.ts";
import { checkWorkflow, findAmong } from "../../workflow/check.ts";
import { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import { runUntil } from "../run-until.ts";
import { lan } from "../topology.ts";
import type { SimulatedMember } from "./members.ts";
import { ownsNode, simulatedHost, startMember } from "./members.ts";
import type { Nodes } from "./random-workflow.ts";
import type { Command } from "./simulated-room.ts";
import { SimulatedRoom } from "./simulated-room.ts";
import type { MeshOptions } from "./simulated-workflow.ts";

/** After one loss, the mesh has this long to make new standbys and backups before the next. */
const RECOVERY = 2.5 * SECOND;
const LONGEST_RUN = 120 * SECOND;
/** A `cut` parts a peer from all else. A `split` parts it from one other peer, as when a cut heals link by link. */
const EVENTS = ["crash", "crash", "freeze", "cut", "leave", "redeploy", "split"] as const;

export interface RoomResult {
  readonly problems: readonly string[];
  readonly presses: number;
  readonly repeats: number;
  readonly transcript: readonly string[];
}

interface Happening {
  readonly kind: (typeof EVENTS)[number];
  readonly at: Micros;
  repeats: number;
}

function roomWorkflow(random: Random): Nodes {
  const placed = (): object => (random() < 0.3 ? { where: pick(random, ["left", "right"]) } : {});
  return {
    button: { use: "button", ...placed() },
    relay: { use: "same", from: "button", ...placed() },
    count: { use: "count", from: "relay", ...placed() },
    counter: { use: "counter", from: "count", ...placed() },
    occupied: { use: "occupied", from: pick(random, ["button", "relay", "count"]), ...placed() },
    lamp: { use: "lamp", from: "occupied", ...placed() },
  };
}

function problemsIn({ presses, commands }: SimulatedRoom, happenings: readonly Happening[]): string[] {
  const problems: string[] = [];
  let last: Command & { count: number } = { value: undefined, at: -Infinity, count: 0 };
  for (const command of commands.counter) {
    const { count, payload } = command.value as { count: number; payload: number };
    const cause = happenings.findLast(({ at }) => at <= command.at);
    const when = `at ${formatDuration(command.at)}, after a ${cause?.kind}`;
    // What a peer had sent as it was cut off arrives when the cut heals.
    if (cause && (count === last.count || (count < last.count && cause.kind === "cut"))) {
      cause.repeats++;
      continue;
    }
    if (count !== last.count + 1) problems.push(`the counter went from ${last.count} to ${count} ${when}`);
    if (payload !== presses[count - 1])
      problems.push(`press ${count} was ${presses[count - 1]}, not ${payload}, ${when}`);
    if (cause?.kind === "crash" && command.at - (last.count > 0 ? last.at : cause.at) > SECOND)
      problems.push(`the output paused for over a second ${when}`);
    last = { ...command, count };
  }
  for (const { kind, at, repeats } of happenings) {
    if (repeats > (kind === "leave" || kind === "redeploy" ? 0 : 1))
      problems.push(`the ${kind} at ${formatDuration(at)} repeated ${repeats}`);
  }
  if (last.count !== presses.length) problems.push(`${presses.length} presses were counted as ${last.count}`);
  if (commands.lamp.at(-1)?.value !== false) problems.push("the lamp stayed on");
  return problems;
}

/** Deploys a live room, and loses one peer after another, whatever it runs. No press may be lost or counted twice. */
export async function checkRoomSeed(
  seed: number,
  wrap?: MeshOptions["wrap"],
  events: readonly Happening["kind"][] = EVENTS,
): Promise<RoomResult> {
  const random = seededRandom(mixHash(seed, 14));
  const network = new SimulatedNetwork({ seed, topology: lan() });
  const { clock } = network;
  const room = new SimulatedRoom(clock, random);
  const problems: string[] = [];
  const transcript: string[] = [];
  const note = (line: string): void => void transcript.push(`${formatDuration(clock.now())}: ${line}`);
  const start = (peer: SimulatedPeer, place: number): SimulatedMember => {
    if (random() < 0.5) peer.skew(randomInteger(random, 0, 5 * SECOND));
    const operators = room.operatorsOn(peer);
    const tags = [["left"], ["right"], ["left", "right"]][place % 3] as string[];
    const onEvent = (event: MeshEvent): void =>
      void ("message" in event && peer.alive && note(`${peer.id}: ${event.node ?? ""}: ${event.message}`));
    const host = simulatedHost(peer, tags, () => operators, undefined);
    return startMember(network, peer, host, {
      wrap,
      onEvent,
      onMalformed: (message) => problems.push(message),
    });
  };
  const members = network.populate(pick(random, [3, 3, 3, 4, 5])).map(start);
  const nodes = roomWorkflow(random);
  const deploy = (build: number): Promise<unknown> => {
    const { peer, client } = pick(random, members);
    const definition = { name: "room", nodes: { ...nodes, relay: { ...nodes.relay, with: { build } } } };
    return client.deploy(
      checkWorkflow(definition, { findOperator: (use) => findAmong(room.operatorsOn(peer), use) }),
    );
  };

  const happenings: Happening[] = [];
  const strike = async (kind: Happening["kind"]): Promise<void> => {
    const owners = members.filter(ownsNode);
    const victim = pick(random, random() < 0.8 && owners.length > 0 ? owners : members);
    const { peer } = victim;
    const span = randomInteger(random, 200 * MILLISECOND, 4 * SECOND);
    const lasts = kind === "freeze" || kind === "cut" || kind === "split";
    note(`${kind} ${peer.id}${lasts ? ` for ${formatDuration(span)}` : ""}`);
    happenings.push({ kind, at: clock.now(), repeats: 0 });
    if (kind === "redeploy") await deploy(happenings.length);
    else if (kind === "freeze") peer.freeze(span);
    else if (kind === "cut") {
      const heal = network.partition([peer]);
      room.cutOff.add(peer);
      clock.at(clock.now() + span, () => room.cutOff.delete(peer) && heal());
    } else if (kind === "split") {
      const others = members.filter((member) => member !== victim);
      const other = pick(random, others).peer;
      for (const heal of [network.cut(peer, other), network.cut(other, peer)])
        clock.at(clock.now() + span, heal);
    } else {
      if (kind === "leave") await victim.leave();
      peer.crash();
      await sleep(clock, span / 4);
      const place = members.indexOf(victim);
      members[place] = start(network.join(members.find((member) => member.peer.alive)?.peer), place);
    }
    await sleep(clock, RECOVERY + (lasts ? span : 0) + random() * 100 * MILLISECOND);
  };
  let phase: "pressing" | "settling" | "over" = "pressing";
  const play = async (): Promise<void> => {
    await deploy(0);
    await sleep(clock, RECOVERY);
    room.press(() => phase === "pressing");
    await sleep(clock, random() * SECOND);
    for (let left = 3; left > 0; left--) await strike(pick(random, events));
    phase = "settling";
    await sleep(clock, SECOND);
  };
  void play()
    .catch((error) => problems.push(messageOf(error)))
    .then(() => {
      phase = "over";
    });
  if (!(await runUntil(clock, () => phase === "over", LONGEST_RUN))) problems.push("it did not finish");
  problems.push(...problemsIn(room, happenings));
  return {
    problems,
    presses: room.presses.length,
    repeats: happenings.reduce((sum, { repeats }) => sum + repeats, 0),
    transcript,
  };
}
