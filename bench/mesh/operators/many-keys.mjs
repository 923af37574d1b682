const STEP_MS = 10;

/** Goes through its keys again and again: quickly at first, and then at 4,000 a second. */
export default {
  role: "sensor",
  params: {
    keys: { type: "number", summary: "How many there are." },
    warmUp: { type: "number", summary: "How many objects are sent quickly." },
  },
  listen({ params: { keys, warmUp }, emit, onClose }) {
    let [sent, due, last] = [0, 0, performance.now()];
    const timer = setInterval(() => {
      const now = performance.now();
      due += sent < warmUp ? 25 * STEP_MS : 4 * (now - last);
      last = now;
      while (sent < due) emit({ id: sent++ % keys });
    }, STEP_MS);
    onClose(() => clearInterval(timer));
  },
};
