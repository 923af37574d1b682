// Node-RED as an OSC relay: node node-red.mjs FROM_PORT TO_PORT FOLDER.
// Its `udp in` is wired straight to `udp out`, so it is spared decoding and encoding, which Tutti does.
import { Socket } from "node:dgram";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import RED from "node-red";
import { embeddedSettings } from "../node-red-settings.mjs";

const [from, to, userDir] = process.argv.slice(2);

// Its UDP nodes have no setting for where to listen, and would open every interface.
const { bind } = Socket.prototype;
Socket.prototype.bind = function (port, callback) {
  return bind.call(
    this,
    { port: typeof port === "object" ? 0 : Number(port), address: "127.0.0.1" },
    callback ?? undefined,
  );
};

const common = { z: "tab", multicast: "false", ipv: "udp4" };
const flows = [
  { id: "tab", type: "tab" },
  { ...common, id: "in", type: "udp in", port: from, datatype: "buffer", wires: [["out"]] },
  {
    ...common,
    id: "out",
    type: "udp out",
    addr: "127.0.0.1",
    port: to,
    outport: "",
    base64: false,
    wires: [],
  },
];
writeFileSync(join(userDir, "flows.json"), JSON.stringify(flows));

RED.init(createServer(), embeddedSettings(userDir));
await RED.start();
