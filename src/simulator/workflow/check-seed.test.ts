import { expect, test } from "vitest";
import { checkSeed } from "./check-seed.ts";

// To replay one alone, with its story: node bench/mesh/replay-seed.mjs SEED
test.each([
  1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 219, 249, 293, 348, 622, 625, 646, 687, 690, 789, 805, 809, 898,
])("seed %i gives one process's output", async (seed) => {
  const { problems, results } = await checkSeed(seed);
  expect(problems).toEqual([]);
  expect(results).toBeGreaterThan(0);
});

/** Puts `change` between each peer and the network. It gives the message to send, or nothing. */
function tampering(makeChange) {
  return (peer) => {
    const change = makeChange();
    return Object.assign(Object.create(peer), {
      send(to, message, lane) {
        const changed = change(message);
        if (changed) peer.send(to, changed, lane);
      },
      handle: (type, handler) => peer.handle(type, handler),
      onLinkClosed: (listener) => peer.onLinkClosed(listener),
    });
  };
}

const BROKEN_BUILDS = {
  // Each edge carries on from where it had got to, as if nothing were kept.
  resending() {
    const sent = new Map();
    return (message) => {
      if (message.type !== "route.data") return message;
      const edge = `${message.run} ${message.node} ${message.input} ${message.stream} ${message.since}`;
      const reached = sent.get(edge) ?? 0;
      const end = message.from + (message.batch?.values.length ?? 0);
      sent.set(edge, Math.max(reached, end));
      const skipped = { head: reached, countedFrom: 0 };
      return message.from < reached ? { ...message, ...skipped, from: reached, batch: undefined } : message;
    };
  },
  // Each receiver is told that nothing can come again, and so forgets its ids at once.
  "repeat-dropping": () => (message) =>
    message.type === "route.data" ? { ...message, floor: 2 ** 40 } : message,
  "state handover": () => (message) => {
    return message.type === "route.recalled" ? { ...message, keys: [] } : message;
  },
};

test.each(Object.keys(BROKEN_BUILDS))("the check catches a build without %s", async (name) => {
  const wrongResults = [];
  for (let seed = 1; seed <= 12 && wrongResults.length === 0; seed++) {
    const { problems } = await checkSeed(seed, tampering(BROKEN_BUILDS[name]));
    wrongResults.push(...problems.filter((problem) => / result \d+ of /.test(problem)));
  }
  expect(wrongResults).not.toEqual([]);
});

test("a seed replays alike", async () => {
  const [first, second] = [await checkSeed(3), await checkSeed(3)];
  expect(first.transcript.length).toBeGreaterThan(5);
  expect(second.transcript).toEqual(first.transcript);
});
