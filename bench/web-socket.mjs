import { createRequire } from "node:module";

/** Tutti's own `ws`. An import from here would find Node-RED's older one, which cannot pause or tell binary from text. */
export const WebSocket = createRequire(new URL("../package.json", import.meta.url))("ws");
