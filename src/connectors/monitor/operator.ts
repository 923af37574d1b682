import { defineOperator } from "../../core/operator.ts";
import { hostAccess, LISTEN_HOST_PARAM, PORT } from "../shared-params.ts";

export const monitor = defineOperator({
  name: "monitor",
  role: "actuator",
  summary: "Shows video frames, and other values as text, in a browser.",
  description:
    "It prints its address when it starts. The page shows the newest value of each key, and the frames among a record's members. A browser that falls behind skips values.",
  example: { port: 8080 },
  params: {
    port: { ...PORT, default: 0, summary: "The port to serve on. 0 takes any free one." },
    host: LISTEN_HOST_PARAM,
  },
  access: hostAccess,
  open: async (context) => (await import("./screen.ts")).openScreen(context),
  process: (value, { resource, key, wallTime }) => resource.show(value, key, wallTime),
  close: (screen) => screen.close(),
});
