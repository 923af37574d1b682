import { expect, test } from "vitest";
import { Registry } from "../src/cluster/registry/registry.ts";
import { RunLeases } from "../src/cluster/registry/run-leases.ts";
import { SECOND } from "../src/core/time.ts";
import { SimulatedNetwork } from "../src/simulator/network.ts";
import { lan } from "../src/simulator/topology.ts";

const publicationOf = (name, version) => ({ name, version, definition: {}, mode: "live", nodes: [] });

function networkOf(count, seed = 1) {
  const network = new SimulatedNetwork({ seed, topology: lan() });
  const pass = (seconds) => {
    const limit = network.clock.now() + seconds * SECOND;
    while (network.clock.step(limit));
  };
  return { network, peers: network.populate(count), pass };
}

test.each([1, 2, 3])("a stop made in a partition wins when it heals, under loss (seed %i)", (seed) => {
  const { network, peers, pass } = networkOf(12, seed);
  const registries = peers.map((peer) => new Registry(peer));
  network.lose(0.2);
  registries[0].deploy(publicationOf("show", "a"));
  pass(10);
  const heal = network.partition(peers.slice(0, 2));
  registries[5].end("show", "a", "stopped");
  registries[0].deploy(publicationOf("other", "b"));
  pass(2);
  expect(registries[1].get("show").phase).toBe("running");
  heal();
  pass(20);
  for (const registry of registries)
    expect([registry.get("show").phase, registry.get("other").phase]).toEqual(["stopped", "running"]);
});

test("a later deploy wins over a clock that is ahead, and the end of the old version does not stop it", () => {
  const { peers, pass } = networkOf(3);
  peers[0].skew(3_600 * SECOND);
  const registries = peers.map((peer) => new Registry(peer));
  registries[0].deploy(publicationOf("show", "z"));
  pass(3);
  registries[1].deploy(publicationOf("show", "a"));
  registries[2].end("show", "z", "finished");
  pass(3);
  for (const registry of registries)
    expect(registry.get("show")).toMatchObject({ version: "a", phase: "running" });
});

test("a run lasts while it is renewed, and ends when it is withdrawn or its origin falls silent", () => {
  const { peers, pass } = networkOf(2);
  const running = new Set();
  const listener = {
    onOffered: ({ publication: { version } }) => running.add(version),
    onEnded: ({ version }) => running.delete(version),
  };
  const [origin] = peers.map((peer) => new RunLeases(peer, listener));
  for (const version of ["a", "b"])
    origin.offer({ publication: publicationOf("show", version), serial: 1, lease: 5 * SECOND });
  pass(20);
  expect([...running]).toEqual(["a", "b"]);
  origin.withdraw("a");
  pass(0.5);
  expect([...running]).toEqual(["b"]);
  peers[0].crash();
  pass(7);
  expect([...running]).toEqual([]);
});
