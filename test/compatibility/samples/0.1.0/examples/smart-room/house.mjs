const SECOND = 1e6;
const START = Date.UTC(2025, 9, 1, 16) * 1000;
const HOURS = 6;

/** When someone is in each room, in minutes after 16:00, and how warm it is at first. */
const ROOMS = {
  kitchen: {
    visits: [
      [20, 35],
      [150, 200],
    ],
    warmth: 22,
  },
  lounge: {
    visits: [
      [60, 140],
      [205, 320],
    ],
    warmth: 21,
  },
};

/** A made-up autumn evening: the daylight fades, the rooms cool, and someone moves between them. */
export default {
  role: "sensor",
  ports: () => ({ motion: "record", light: "record", temperature: "record" }),
  *read() {
    for (let second = 0; second < HOURS * 3600; second += 10) {
      const minute = second / 60;
      const flicker = Math.sin(second * 1.7);
      const readings = Object.entries(ROOMS).flatMap(([room, { visits, warmth }]) => {
        const isVisited = visits.some(([from, to]) => minute >= from && minute <= to);
        return [
          // Someone who sits still trips a motion sensor only now and then.
          ...(isVisited && minute % 5 === 0 ? [["motion", { room }]] : []),
          ["temperature", { room, celsius: warmth - minute / 100 + 0.3 * flicker }],
          ["light", { room, lux: Math.max(5, 600 - 5 * minute + 20 * flicker) }],
        ];
      });
      yield {
        times: readings.map(() => START + second * SECOND),
        ports: readings.map(([port]) => port),
        values: readings.map(([, value]) => value),
      };
    }
  },
};
