// A button, a counter and a lamp over MQTT. The soak's show and test/failover.test.ts both have them.
import { join } from "node:path";

/** Holds the modules that the nodes use. Copy it beside the workflow's file. */
export const ROOM_OPERATORS = join(import.meta.dirname, "operators");

/** Listens to `NAME/button` and publishes under `NAME/out`. Another `edition` restarts the node `press`. */
export function roomNodes({ name, url, qos, edition }) {
  const out = (from, topic) => ({ use: "mqtt-out", from, with: { url, qos, topic: `${name}/out/${topic}` } });
  return {
    button: { use: "mqtt-in", with: { url, qos, topic: `${name}/button` } },
    press: { use: "map", from: "button", with: { expression: `payload + 0 * ${edition}` } },
    count: { use: "./operators/count.mjs", from: "press" },
    counter: out("count", "count"),
    occupied: { use: "./operators/occupied.mjs", from: "press" },
    lamp: out("occupied", "lamp"),
  };
}

/** Presses come in runs of equal payloads, which are the hardest for a standby to line up. */
export function nextPress(presses, random) {
  return random() < 0.9 ? (presses.at(-1) ?? 0) : Math.floor(3 * random());
}

/**
 * Goes through a counter's `{ count, press, atMs }` as they arrived, where `presses` went in.
 * A result is `wrong` if it has another press than its count says, as when state has gone back. One that was
 * `skipped` stays so if it comes late, as from an owner that wakes, but that is no repeat.
 */
export function auditCounts(results, presses) {
  const audit = { repeated: [], skipped: [], wrong: [], pauses: [] };
  let last = { count: 0 };
  for (const result of results) {
    const { count, press, atMs } = result;
    if (count > presses.length || press !== presses[count - 1]) audit.wrong.push(result);
    if (count <= last.count) {
      const gap = audit.skipped.find((missing) => missing.count === count && !missing.hasCome);
      if (gap) gap.hasCome = true;
      else audit.repeated.push(result);
      continue;
    }
    for (let missing = last.count + 1; missing < count; missing++)
      audit.skipped.push({ count: missing, atMs });
    audit.pauses.push({ atMs, ms: atMs - (last.atMs ?? atMs) });
    last = result;
  }
  return audit;
}
