import { VALUES } from "./values.mjs";

export default {
  role: "sensor",
  ports: () => ({ side: "any" }),
  *read({ params }) {
    if (!params.records) throw new Error("A replay opened its sensor.");
    yield { times: VALUES.map((_, index) => (index - 1) * 1000), values: VALUES };
    yield { times: [1305031102175304], values: ["aside"], ports: ["side"] };
  },
};
