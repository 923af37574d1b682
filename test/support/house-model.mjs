// The first release's smart room written out plainly, with none of Tutti in it, to say what the workflow should do.
import house from "../compatibility/samples/0.1.0/examples/smart-room/house.mjs";

const MINUTE = 60e6;
export const HOUSE_TICK = 10e6;

/** The example's evening over and over, never quite the same. Yields each tick's readings. */
export function* endlessHouse(random) {
  for (;;) {
    for (const { ports, values } of house.read()) {
      yield values
        .map((value, index) => ({ ...value, kind: ports[index] }))
        .filter(() => random() > 0.05)
        .map((reading) => {
          if (reading.kind === "light") return { ...reading, lux: reading.lux + 60 * random() };
          return reading.kind === "motion" ? reading : { ...reading, celsius: reading.celsius - random() };
        });
    }
  }
}

/** The example's durations in microseconds, for a house whose time runs `speed` times too fast. */
export function roomDurations(speed) {
  return { vacancy: (8 * MINUTE) / speed, smoothing: (5 * MINUTE) / speed, window: (10 * MINUTE) / speed };
}

/** Gives a function from readings, each later than those of the call before, to `wanted` and `changes`. */
export function roomModel({ vacancy, smoothing, window }) {
  const rooms = new Map();
  const isLight = ({ kind }) => kind === "light";
  return (readings) => {
    const results = { wanted: [], changes: [] };
    for (const reading of readings.toSorted((a, b) => a.time - b.time || isLight(a) - isLight(b))) {
      const { time, room: key, kind, celsius, lux } = reading;
      const room = rooms.get(key) ?? { movedAt: -Infinity, measuredAt: -Infinity };
      rooms.set(key, room);
      if (kind === "motion") room.movedAt = time;
      if (kind === "temperature") {
        const kept = Math.exp((room.measuredAt - time) / smoothing);
        room.warmth = kept * (room.warmth ?? 0) + (1 - kept) * celsius;
        room.measuredAt = time;
        room.isCold = room.warmth < (room.isCold ? 19.5 : 19);
      }
      if (kind !== "light") continue;
      room.isDark = lux < (room.isDark ? 200 : 150);
      if (time - room.measuredAt >= window) continue;
      const isOccupied = time - room.movedAt < vacancy;
      const value = { lamp: room.isDark && isOccupied, heater: room.isCold && isOccupied };
      results.wanted.push({ time, key, value });
      if (value.lamp !== room.last?.lamp || value.heater !== room.last?.heater)
        results.changes.push({ time, key, value });
      room.last = value;
    }
    return results;
  };
}
