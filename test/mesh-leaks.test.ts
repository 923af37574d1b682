// What a peer that lasts must not keep for peers that have gone.
import { expect, test } from "vitest";
import { SECOND } from "../src/core/time.ts";
import { rows, simulatedMesh } from "./support/simulated-mesh.ts";

test("an owner stops noting changed keys for a saver that has died", async () => {
  const { peers, start, until } = simulatedMesh(3);
  const run = start({
    in: { live: rows(500, { value: (id) => ({ id }) }), key: "id", on: [0] },
    count: { use: "count", from: "in", on: [0] },
    out: { use: "collect", from: "count", on: [0] },
  });
  await until(3 * SECOND);
  const { watchers } = run.shares.get(peers[0]).run.tasks.find("count").executor.keys;
  const before = watchers.size;
  void run.shares.get(peers[1]).savedStates.readElsewhere(new Map([["count", 0]]));
  await until(4 * SECOND);
  expect(watchers.size).toBe(before + 1);
  peers[1].crash();
  await until(8 * SECOND);
  expect(watchers.size).toBe(before);
});
