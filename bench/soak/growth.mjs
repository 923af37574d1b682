const WARM_UP_SHARE = 0.2;

/** What a figure may gain and still be flat. A peer's figures vary with the nodes that it happens to own. */
const SLACK = {
  heapMiB: 1.5,
  buffersMiB: 4,
  residentMiB: 40,
  files: 10,
  handles: 10,
  timers: 30,
  children: 0,
};

/** For each figure, its least in the first and the last third after warm-up. A leak raises that, and a burst does not. */
export function growthOf(samples) {
  const warm = samples.slice(Math.floor(WARM_UP_SHARE * samples.length));
  const third = Math.ceil(warm.length / 3);
  return Object.entries(samples[0]).flatMap(([who, figures]) =>
    Object.keys(figures).map((what) => {
      const [early, late] = [warm.slice(0, third), warm.slice(-third)].map((part) =>
        Math.min(...part.map((sample) => sample[who][what])),
      );
      return { who, what, early, late, slack: SLACK[what], isFlat: late - early <= SLACK[what] };
    }),
  );
}
