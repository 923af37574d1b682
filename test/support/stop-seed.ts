import { sleep } from "../../src/core/clock.ts";
import { pick, randomInteger, seededRandom } from "../../src/core/random.ts";
import { SECOND } from "../../src/core/time.ts";
import { SimulatedNetwork } from "../../src/simulator/network.ts";
import { runUntil } from "../../src/simulator/run-until.ts";
import { lan } from "../../src/simulator/topology.ts";
import { simulatedHost, startMember } from "../../src/simulator/workflow/members.ts";
import { SimulatedRoom } from "../../src/simulator/workflow/simulated-room.ts";
import { checkWorkflow, findAmong } from "../../src/workflow/check.ts";

const TAGS = ["a", "b", "c"];

/** Stops a deployed room on three simulated peers, just as one of them is lost. Some nodes may have only that peer. */
export async function stopDuringFault(seed) {
  const random = seededRandom(seed);
  const network = new SimulatedNetwork({ seed, topology: lan() });
  const { clock } = network;
  const room = new SimulatedRoom(clock, random);
  const members = network.populate(3).map((peer, place) => {
    const operators = room.operatorsOn(peer);
    return startMember(
      network,
      peer,
      simulatedHost(peer, [TAGS[place]], () => operators, undefined),
      {},
    );
  });
  const [asker, victim] = members;
  const node = (use, from, more) => ({
    use,
    from,
    ...more,
    where: random() < 0.4 ? pick(random, TAGS) : undefined,
  });
  const nodes = {
    button: node("button"),
    other: node("button"),
    count: node("count", ["button", "other"], { window: "20ms", wait: "30s" }),
    counter: node("counter", "count"),
    occupied: node("occupied", "button"),
    lamp: node("lamp", "occupied"),
  };
  const operators = room.operatorsOn(asker.peer);
  const workflow = checkWorkflow(
    { name: "room", nodes },
    { findOperator: (use) => findAmong(operators, use) },
  );
  const span = randomInteger(random, 0, 8 * SECOND);
  const faults = {
    crash: () => victim.peer.crash(),
    freeze: () => victim.peer.freeze(span),
    cut: () => clock.at(clock.now() + span, network.partition([victim.peer])),
    leave: () => victim.leave().then(() => victim.peer.crash()),
  };
  const kind = pick(random, Object.keys(faults));

  async function story() {
    await asker.client.deploy(workflow);
    room.press(() => true);
    clock.at(clock.now() + 2 * SECOND + randomInteger(random, -SECOND, SECOND) * random() ** 4, faults[kind]);
    await sleep(clock, 2 * SECOND);
    const start = clock.now();
    await asker.client.stop("room");
    const seconds = (clock.now() - start) / SECOND;
    const isRunning = ({ peer, participant }) =>
      peer.alive && participant.hosting.report().workflows.length > 0;
    while (members.some(isRunning)) await sleep(clock, SECOND);
    return { kind, seconds };
  }

  const outcome = { kind, seconds: Infinity };
  void story().then((result) => Object.assign(outcome, result));
  await runUntil(clock, () => outcome.seconds < Infinity, 100 * SECOND);
  return outcome;
}
