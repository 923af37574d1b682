import { expect, test } from "vitest";
import { upTo } from "./support/simulated-mesh.ts";
import { stopDuringFault } from "./support/stop-seed.ts";

// A drain gives up after 10 s without a node's only peer, and each of three questions to a silent peer waits 4 s.
test.each(upTo(6))("a stop that meets a fault ends on every peer, with seed %i", async (seed) => {
  expect((await stopDuringFault(seed)).seconds).toBeLessThan(25);
});
