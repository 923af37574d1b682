import { buildWorkflow, testWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { valuesOf, warningsOf } from "./support/runs.ts";

async function start(params) {
  const behaviors = {
    fine: { with: { name: "fine" }, precision: 0.9, delay: 20 },
    coarse: { with: { name: "coarse" }, precision: 0.5, delay: 2 },
  };
  const nodes = {
    orders: { use: "input" },
    control: { use: "control", from: "orders", with: params },
    s: { use: "input" },
    detect: { use: (_value, context) => context.params.name, from: "s", behaviors },
    level: { use: "clamp", from: "s", with: { min: 0, max: 5 } },
    osc: { use: "osc-out", from: "nothing", with: { port: 9, address: "/unused" } },
    nothing: { use: "input" },
  };
  const run = await testWorkflow(await buildWorkflow({ nodes }));
  const order = (value) => {
    run.input("orders").push(value);
    run.input("s").push(100);
  };
  return { run, order };
}

test("orders change pins, the goal and parameters from the next object on, and are logged", async () => {
  const { run, order } = await start();
  order({ pin: { detect: "coarse" } });
  order({ pin: { detect: null }, set: { "level.max": 7 } });
  order({ goal: { atMost: { delay: "10ms" } } });
  await run.stop();
  expect(valuesOf(run, "detect")).toEqual(["coarse", "fine", "coarse"]);
  expect(valuesOf(run, "level")).toEqual([5, 7, 7]);
  expect(run.events.filter(({ type }) => type === "plan").at(-1)).toMatchObject({
    reason: "as control asked",
  });
});

test.each([
  [{ set: "level.max" }, 42, "level", 42],
  [{ pin: "detect" }, "coarse", "detect", "coarse"],
  [{ atMost: "delay" }, 5, "detect", "coarse"],
])("with %j, the value %j is the setting", async (params, value, output, expected) => {
  const { run, order } = await start(params);
  order(value);
  await run.stop();
  expect(valuesOf(run, output)).toEqual([expected]);
});

test.each([
  [{ set: { "osc.host": "127.0.0.2" } }, /not a parameter that may change/],
  [{ set: { "level.max": "${HOME}" } }, /HOME/],
  [{ set: { "level.max": -1 } }, /min/],
  [{ set: { "level.max": 9 }, pin: { detect: "fin" } }, /Did you mean "fine"/],
  [{ goal: { atMost: { delay: -1 } } }, /negative|zero/],
  ["louder", /must be a map/],
])("%j is refused whole, and counted", async (value, reason) => {
  const { run, order } = await start();
  order(value);
  const { nodes } = await run.stop();
  expect(valuesOf(run, "level")).toEqual([5]);
  expect(nodes.control.dropped).toEqual({ refused: 1 });
  expect(warningsOf(run)).toEqual([expect.stringMatching(reason)]);
});

test("a node that aims at a port is refused before the run", async () => {
  await expect(start({ set: "osc.port" })).rejects.toThrow("not a parameter that may change");
});
