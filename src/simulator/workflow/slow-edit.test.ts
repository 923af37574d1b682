import { expect, test } from "vitest";
import { rows, upTo } from "../../../test/support/simulated-mesh.ts";
import { sleep } from "../../core/clock.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { checkWorkflow, findAmong } from "../../workflow/check.ts";
import { SimulatedNetwork } from "../network.ts";
import { runUntil } from "../run-until.ts";
import { lan } from "../topology.ts";
import { simulatedHost, startMember } from "./members.ts";
import { recordedSensor } from "./stand-ins.ts";

/** Plays a recording into a node on another peer, and then puts a relay on the edge between them. */
async function editBehind(work) {
  const network = new SimulatedNetwork({ seed: 1, topology: lan() });
  const { clock } = network;
  const [values, warnings] = [[], []];
  const operators = new Map([
    [
      "input",
      recordedSensor([...rows(600, { start: 0, period: MILLISECOND }), { time: 1_000 * SECOND, value: 0 }]),
    ],
    ["relay", { process: (value) => value }],
    ["slow", { process: (value) => work(clock).then(() => value) }],
    ["collect", { role: "actuator", process: (value) => void values.push(value) }],
  ]);
  const [origin] = network.populate(3).map((peer, index) => {
    const host = simulatedHost(
      peer,
      index === 1 ? ["far"] : [],
      () => operators,
      () => 0,
    );
    return startMember(network, peer, host, {});
  });
  const workflowOf = (from, more) => {
    const slow = { use: "slow", from, where: "far", queue: { size: 2, overflow: "block" } };
    const nodes = { input: { use: "input" }, ...more, slow, out: { use: "collect", from: "slow" } };
    return checkWorkflow({ name: "flow", nodes }, { findOperator: (use) => findAmong(operators, use) });
  };
  let waited = Infinity;
  const play = async () => {
    const report = (event) => event.type === "warning" && warnings.push(event.message);
    const opened = await origin.participant.open(workflowOf("input"), { report, pace: 1 });
    await opened.start();
    await sleep(clock, SECOND);
    const began = clock.now();
    await opened.run.revise(workflowOf("relay", { relay: { use: "relay", from: "input" } }));
    waited = clock.now() - began;
  };
  void play();
  await runUntil(clock, () => values.length === 600 && waited < Infinity, 120 * SECOND);
  return { values, warnings, waited };
}

test("on recorded input, an edit waits beyond hold for a node that is still working", async () => {
  const { values, warnings, waited } = await editBehind((clock) => sleep(clock, 50 * MILLISECOND));
  expect([values, warnings]).toEqual([upTo(600), []]);
  expect(waited / SECOND).toBeCloseTo(30, -1);
});

test("it does not wait for ever for one that is stuck", async () => {
  const { warnings, waited } = await editBehind(() => new Promise(() => {}));
  expect(warnings).toContainEqual(expect.stringContaining("may be lost"));
  expect(waited).toBeLessThan(20 * SECOND);
});
