// A soak's figures and targets, in the form of a benchmark's report.
import { median, sum } from "../measure.mjs";
import { target, whole } from "../report.mjs";
import { FEWEST_READINGS, growthOf } from "./growth.mjs";
import { KINDS } from "./rounds.mjs";
import { CHANNELS } from "./show.mjs";

const WHO = { elder: "The elder", newcomer: "A peer just started" };

function faultTable(faults) {
  const rows = KINDS.map((kind) => {
    const some = faults.filter((fault) => fault.kind === kind);
    const total = (name) => whole(sum(some, (fault) => fault[name]));
    const longest = (name) => Math.max(0, ...some.map((fault) => fault[name]));
    const ofOwners = some.filter(({ harmed }) => harmed.length > 0).length;
    return [
      ...[kind, whole(some.length), whole(ofOwners)],
      ...["repeated", "writtenOff", "missedGos"].map(total),
      ...["lightsGapMs", "ticksGapMs", "peopleGapMs"].map(longest),
    ];
  });
  const gaps = ["sACN", "ticks", "people"].map((what) => `Longest gap in ${what}, ms`);
  return [["Fault", "Times", "To an owner", "Repeated", "Lost at most once", "GOs missed", ...gaps], ...rows];
}

export function verdictOn(rig, { faults, readings, stopsMs }, { surprises, orphans }) {
  const { presses, heard, packets } = rig.venue;
  const growth = Object.entries(readings).flatMap(([who, some]) =>
    growthOf(some).map((row) => ({ who: WHO[who], ...row })),
  );
  const peopleSeen = heard.people.filter(({ value }) => value > 0).length;
  const pans = new Set(packets.map(({ levels }) => levels[CHANNELS.spot - 1])).size;
  const crashed = new Set(faults.flatMap(({ kind, harmed }) => (kind === "kill" ? harmed : [])));
  const fewestReadings = Math.min(...Object.values(readings).map(({ length }) => Math.floor(length / 2)));
  return {
    parts: [
      `The show had ${whole(presses.length)} presses, ${whole(heard.tick.length)} ticks, ${whole(heard.cue.length)} cues, ` +
        `${whole(heard.people.length)} frames and ${whole(packets.length)} sACN packets.`,
      faultTable(faults),
      [
        ["Peer", "Figure", "First half", "Second half", "Gain", "Resolution"],
        ...growth.map(({ who, what, first, second, resolution }) => [
          who,
          what,
          first,
          second,
          second - first,
          resolution,
        ]),
      ],
      `\`tutti stop\` during a fault took ${whole(Math.round(median(stopsMs) ?? 0))} ms at the median, of ${stopsMs.length}.`,
    ],
    targets: [
      target(
        "Breaches of the promise",
        sum(faults, ({ breaches }) => breaches.length),
        { atMost: 0 },
      ),
      target("Crashes, stray errors, reported losses and failed commands", surprises.length, { atMost: 0 }),
      target("Figures that are higher in the second half", growth.filter(({ hasGrown }) => hasGrown).length, {
        atMost: 0,
      }),
      // A receiver gives up on a source that is silent for so long.
      target(
        "Longest gap in sACN",
        Math.max(0, ...faults.map(({ lightsGapMs }) => lightsGapMs)),
        { atMost: 2_500 },
        " ms",
      ),
      target("Longest `tutti stop` during a fault", Math.max(0, ...stopsMs) / 1_000, { atMost: 15 }, " s"),
      target("Child processes left behind", orphans, { atMost: 0 }),
      target("Readings of memory in each half", fewestReadings, { atLeast: FEWEST_READINGS }),
      target("Nodes whose peer was killed", crashed.size, { atLeast: Object.keys(rig.nodes).length }),
      target("Frames with people in them", (100 * peopleSeen) / heard.people.length, { atLeast: 50 }, "%"),
      target("Pan levels that the follow-spot took", pans, { atLeast: 3 }),
    ],
  };
}
