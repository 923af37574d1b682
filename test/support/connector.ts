import { onTestFinished } from "vitest";

/** Stands in for the engine around one connector, and keeps all that the connector tells it. */
export function connectorContext(params, extra = {}) {
  const cleanUps = [];
  const told = { notes: [], warnings: [], drops: [], failures: [], emitted: [], ended: false };
  const close = async () => {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp();
  };
  onTestFinished(close);
  const context = {
    node: "node",
    params,
    live: false,
    clock: { now: () => Date.now() * 1000 },
    note: (message) => void told.notes.push(message),
    warn: (message) => void told.warnings.push(message),
    drop: (reason, message) => void told.drops.push({ reason, message }),
    setStatus() {},
    mayAct: () => true,
    fail: (error) => void told.failures.push(error),
    onClose: (cleanUp) => void cleanUps.push(cleanUp),
    emit: (value, time) => told.emitted.push({ value, time }) > 0,
    ready: async () => {},
    end() {
      told.ended = true;
    },
    ...extra,
  };
  return { context, told, close };
}

/** Everything that a sensor of recorded input gives. */
export async function readAll(sensor, params) {
  const { context, told, close } = connectorContext(params);
  const [times, values] = [[], []];
  try {
    for await (const batch of sensor.read(context)) {
      for (const [row, value] of batch.values.entries()) {
        times.push(batch.times[row]);
        values.push(value);
      }
    }
  } finally {
    await close();
  }
  const { notes, warnings, drops } = told;
  return { times, values, notes, warnings, drops: drops.map(({ message }) => message) };
}
