import { describe, expect, onTestFinished, test } from "vitest";
import { PoolDirectory } from "../../src/cluster/directory/directory.ts";
import { hashText } from "../../src/core/hash.ts";

/**
 * What every substrate must do. `startMesh(count)` gives, or promises, a mesh of peers that have joined:
 * - `peers`: their substrates;
 * - `until(check)`: lets time pass until `check()` stops throwing, and throws if that takes too long;
 * - `join()`: starts one more peer, and gives its substrate;
 * - `kill(peer)`: ends a peer as its process's death would;
 * - `stop()`: ends them all.
 */
export function describeSubstrate(name, startMesh) {
  const meshOf = async (count) => {
    const mesh = await startMesh(count);
    onTestFinished(() => mesh.stop());
    return mesh;
  };

  const inboxOf = (peer, type = "test.note") => {
    const inbox = [];
    peer.handle(type, (message, from) => inbox.push({ ...message, from }));
    return inbox;
  };

  /** Looks a key up again and again, since a lookup may miss, until its providers pass `check`. */
  const untilFound = (mesh, peer, key, check) => {
    let latest = [];
    let looking = false;
    return mesh.until(() => {
      if (!looking) {
        looking = true;
        peer.find(key, (providers) => {
          latest = [...providers].sort();
          looking = false;
        });
      }
      check(latest);
    });
  };

  describe(`the substrate contract on ${name}`, () => {
    test("gives each peer an id of its own, a clock and random numbers", async () => {
      const mesh = await meshOf(3);
      const [{ clock, random }] = mesh.peers;
      expect(new Set(mesh.peers.map((peer) => peer.id)).size).toBe(3);
      const draws = Array.from({ length: 100 }, random);
      expect(new Set(draws).size).toBeGreaterThan(90);
      expect(draws.every((draw) => draw >= 0 && draw < 1)).toBe(true);
      const due = clock.now() + 20_000;
      const rings = [];
      clock.at(due - 10_000, () => rings.push("cancelled"))();
      clock.at(due, () => rings.push(clock.now() >= due));
      await mesh.until(() => expect(rings).toEqual([true]));
    });

    test.each(["control", "data"])(
      "carries plain data on the %s lane, and shares none of it",
      async (lane) => {
        const mesh = await meshOf(2);
        const [a, b] = mesh.peers;
        const inbox = inboxOf(b);
        const message = {
          type: "test.note",
          text: "naïve ☃",
          numbers: [0, -1.5, 2 ** 52, 1_305_031_102_175_304, Infinity, -Infinity],
          nested: { none: null, absent: undefined, flags: [true, false] },
          bytes: new Uint8Array([1, 2, 255]),
          samples: new Float32Array([0.5, -0.25]),
        };
        a.send(b.id, message, lane);
        await mesh.until(() => expect(inbox).toHaveLength(1));
        const [{ bytes, samples, ...rest }] = inbox;
        expect({ ...rest, bytes: Uint8Array.from(bytes), samples }).toEqual({ ...message, from: a.id });
        expect(bytes).toBeInstanceOf(Uint8Array);
        bytes[0] = 9;
        rest.nested.flags.pop();
        expect([message.bytes[0], message.nested.flags.length]).toEqual([1, 2]);
      },
    );

    test("keeps each lane in order, with no repeats", async () => {
      const mesh = await meshOf(2);
      const [a, b] = mesh.peers;
      const inbox = inboxOf(b);
      const indexes = Array.from({ length: 300 }, (_, index) => index);
      for (const index of indexes) {
        const padding = new Uint8Array(index % 50 === 0 ? 100_000 : 0);
        for (const lane of ["data", "control"])
          a.send(b.id, { type: "test.note", lane, index, padding }, lane);
      }
      await mesh.until(() => expect(inbox).toHaveLength(600));
      for (const lane of ["data", "control"]) {
        expect(inbox.filter((note) => note.lane === lane).map((note) => note.index)).toEqual(indexes);
      }
    });

    test("sends to the peer itself, after the call has returned", async () => {
      const mesh = await meshOf(1);
      const [alone] = mesh.peers;
      const inbox = inboxOf(alone);
      alone.send(alone.id, { type: "test.note" }, "data");
      expect(inbox).toEqual([]);
      await mesh.until(() => expect(inbox).toEqual([{ type: "test.note", from: alone.id }]));
    });

    test("picks the handler by type, and drops what has none", async () => {
      const mesh = await meshOf(2);
      const [a, b] = mesh.peers;
      const strays = [];
      b.handle("test.cancelled", (message) => strays.push(message))();
      const inbox = inboxOf(b);
      for (const type of ["test.unknown", "test.cancelled", "test.note"]) a.send(b.id, { type }, "control");
      await mesh.until(() => expect(inbox).toEqual([{ type: "test.note", from: a.id }]));
      expect(strays).toEqual([]);
    });

    test("shows a backlog of frames, which control messages pass", async () => {
      const mesh = await meshOf(3);
      const [a, b, c] = mesh.peers;
      const inbox = inboxOf(b);
      const frame = new Uint8Array(640 * 480 * 3);
      for (let index = 0; index < 20; index++) a.send(b.id, { type: "test.note", frame }, "data");
      a.send(b.id, { type: "test.note", urgent: true }, "control");
      expect(a.backlog(b.id)).toBeGreaterThan(10 * frame.length);
      expect(a.backlog(c.id)).toBe(0);
      await mesh.until(() => expect(inbox.length).toBe(21));
      expect(inbox.findIndex((note) => note.urgent)).toBeLessThan(15);
      await mesh.until(() => expect(a.backlog(b.id)).toBe(0));
    });

    test("tells both ends of a link when the other dies, and again at a later send", async () => {
      const mesh = await meshOf(3);
      const [sender, victim, receiver] = mesh.peers;
      const closed = [sender, receiver].map((peer) => {
        const ids = [];
        peer.onLinkClosed((id) => ids.push(id));
        return ids;
      });
      const inbox = inboxOf(receiver);
      victim.handle("test.note", (message) => victim.send(receiver.id, message, "data"));
      sender.send(victim.id, { type: "test.note" }, "data");
      await mesh.until(() => expect(inbox).toHaveLength(1));
      await mesh.kill(victim);
      await mesh.until(() => {
        for (const ids of closed) expect(new Set(ids)).toEqual(new Set([victim.id]));
      });
      closed[0].length = 0;
      sender.send(victim.id, { type: "test.note" }, "data");
      await mesh.until(() => expect(closed[0]).toContain(victim.id));
    });

    test("soon knows all the others in a small mesh, a newcomer too", async () => {
      const mesh = await meshOf(3);
      const peers = [...mesh.peers, await mesh.join()];
      await mesh.until(() => {
        for (const peer of peers) {
          const others = peers.filter((other) => other !== peer).map((other) => other.id);
          expect([...peer.neighbours()].sort()).toEqual(others.sort());
        }
      });
    });

    test.each([1, 2, 5])("finds a key's providers from each of %i peers", async (count) => {
      const mesh = await meshOf(count);
      const providers = mesh.peers.slice(-2);
      for (const peer of providers) peer.provide("camera");
      const ids = providers.map((peer) => peer.id).sort();
      for (const peer of mesh.peers)
        await untilFound(mesh, peer, "camera", (found) => expect(found).toEqual(ids));
    });

    test("answers a lookup of an unknown key with nothing, after the call has returned", async () => {
      const mesh = await meshOf(3);
      const answers = [];
      mesh.peers[0].find("nobody's", (providers) => answers.push(providers));
      expect(answers).toEqual([]);
      await mesh.until(() => expect(answers).toEqual([[]]));
    });

    test("lets a newcomer find and reach a provider after the first peer has died", async () => {
      const mesh = await meshOf(4);
      const [first, , , provider] = mesh.peers;
      provider.provide("camera");
      const newcomer = await mesh.join();
      await untilFound(mesh, newcomer, "camera", (found) => expect(found).toEqual([provider.id]));
      await mesh.kill(first);
      await untilFound(mesh, newcomer, "camera", (found) => expect(found).toEqual([provider.id]));
      const inbox = inboxOf(provider);
      newcomer.send(provider.id, { type: "test.note" }, "control");
      await mesh.until(() => expect(inbox).toHaveLength(1));
    });

    test("carries the directory: all see a pool whole, and a dead member's lease ends", async () => {
      const mesh = await meshOf(4);
      const directories = mesh.peers.map((peer) => new PoolDirectory(peer, { tags: [] }));
      onTestFinished(() => {
        for (const directory of directories) directory.close();
      });
      for (const directory of directories.slice(1)) directory.join("blur");
      const views = directories.map((directory) => directory.view("blur", hashText("stage/blur")));
      const allSee = (members) => () => {
        for (const view of views.slice(0, 3)) {
          expect(new Set(view.members().map(({ id }) => id))).toEqual(new Set(members.map(({ id }) => id)));
        }
      };
      await mesh.until(allSee(mesh.peers.slice(1)));
      await mesh.kill(mesh.peers[3]);
      await mesh.until(allSee(mesh.peers.slice(1, 3)));
    });
  });
}
