import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { seededRandom } from "../src/core/random.ts";
import { SECOND } from "../src/core/time.ts";
import { VirtualClock } from "../src/core/virtual-clock.ts";
import { buildWorkflow } from "../src/platform/load-workflow.ts";
import { startRun } from "../src/platform/run.ts";
import { endlessHouse, HOUSE_TICK, roomDurations, roomModel } from "./support/house-model.mjs";

const DAY = 86_400 * SECOND;

function heapBytes() {
  setFlagsFromString("--expose-gc");
  runInNewContext("gc")();
  return process.memoryUsage().heapUsed;
}

test("the smart room, live for 30 days, gives the right orders in flat memory", {
  timeout: 180_000,
}, async () => {
  const definition = parse(
    readFileSync(
      new URL("compatibility/samples/0.1.0/examples/smart-room/flow.yaml", import.meta.url),
      "utf8",
    ),
  );
  let emit = null;
  definition.nodes.house.use = {
    role: "sensor",
    ports: () => ({ motion: "record", light: "record", temperature: "record" }),
    listen: (context) => {
      emit = context.emit;
    },
  };
  delete definition.nodes.out;
  const clock = new VirtualClock(Date.UTC(2025, 9, 1) * 1_000);
  const warnings = [];
  const onEvent = (event) => event.type === "warning" && warnings.push(event);
  const run = (await startRun(await buildWorkflow(definition), { clock, onEvent })).offered();
  const changes = [];
  run.subscribe("changes", (value, time, key) => changes.push({ time, key, value }));
  clock.advanceTo(clock.now() + SECOND);

  const house = endlessHouse(seededRandom(1));
  const model = roomModel(roomDurations(1));
  const heaps = [];
  const byTime = (a, b) => a.time - b.time || a.key.localeCompare(b.key);
  let due = 0;
  for (let day = 0; day < 30; day++) {
    const expected = [];
    for (let tick = 0; tick < DAY / HOUSE_TICK; tick++) {
      const readings = house.next().value;
      const time = clock.now();
      for (const reading of readings) {
        reading.time = time;
        emit(reading, undefined, reading.kind);
      }
      const results = model(readings);
      due += results.wanted.length;
      expected.push(...results.changes);
      clock.advanceTo(time + HOUSE_TICK);
    }
    expect(expected.length).toBeGreaterThan(20);
    expect(changes.splice(0).sort(byTime)).toEqual(expected.sort(byTime));
    if (day === 4 || day === 29) heaps.push(heapBytes());
  }
  const { nodes } = run.stats();
  expect([nodes.wanted.emitted, nodes.room.fusion.cutShort, warnings]).toEqual([due, 0, []]);
  // One number kept for each reading would come to 6 MB.
  expect(heaps[1] - heaps[0]).toBeLessThan(1e6);
});
