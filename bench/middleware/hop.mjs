// One hop between two processes, beside zenoh and dora-rs.
import { inTurns, sized } from "../measure.mjs";
import { runSpell } from "../mesh/spell.mjs";
import { DORA, startDora, startZenoh, ZENOH } from "./start.mjs";

const ROUNDS = 5;
const TCP = `${ZENOH} over TCP`;

/** Gives a table, and Tutti's figures as ratios to zenoh's over TCP, the one way here that also reaches another machine. */
export async function hopBesideMiddleware(tutti) {
  const pairs = Object.entries({
    Tutti: tutti,
    [TCP]: await startZenoh("tcp"),
    [`${ZENOH}, by shared memory`]: await startZenoh("shm"),
    [`${DORA}, by shared memory`]: await startDora(),
  });
  const compare = (among, request, figure) =>
    inTurns(
      Object.fromEntries(
        among.map(([name, pair]) => [name, async () => (await runSpell(pair, request))[figure]]),
      ),
      ROUNDS,
    );
  const small = await compare(pairs, { kind: "paced", count: sized(100, 20) }, "p50");
  // So few that none waits for the one before.
  const frame = await compare(pairs, { kind: "pictures", count: 3, fps: 10 }, "p50");
  // The direct path of dora-rs drops messages in a burst.
  const lossless = pairs.filter(([name]) => !name.startsWith(DORA));
  const rate = await compare(lossless, { kind: "burst", count: sized(20_000, 2_000) }, "perSecond");
  const against = (figures) => figures.Tutti / figures[TCP];
  return {
    table: [
      ["One hop", "A small message, µs", "A 1080p frame, µs", "Small messages a second"],
      ...pairs.map(([name]) => [name, small[name], frame[name], rate[name]]),
    ],
    delay: against(small),
    rate: against(rate),
  };
}
