// One end of a hop between two Node-RED processes: node node-red.mjs source|sink BROKER_PORT.
// Objects enter and leave at its MQTT nodes, so it runs no other node. QoS 0 is its fastest, and promises nothing.
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import RED from "node-red";
import { embeddedSettings } from "../node-red-settings.mjs";
import { receive, report, sendOnRequest } from "./traffic.mjs";

const [role, port] = process.argv.slice(2);
const end = { id: "end", z: "tab", broker: "broker", topic: "hop", qos: "0", wires: [[]] };
const flows = [
  { id: "tab", type: "tab" },
  { id: "broker", type: "mqtt-broker", broker: "127.0.0.1", port, protocolVersion: "4", cleansession: true },
  role === "source" ? { ...end, type: "mqtt out" } : { ...end, type: "mqtt in", datatype: "json" },
];
mkdirSync(role);
writeFileSync(resolve(role, "flows.json"), JSON.stringify(flows));
RED.init(createServer(), embeddedSettings(resolve(role)));
await RED.start();
while (!RED.nodes.getNode("broker")?.connected) await sleep(50);

const node = RED.nodes.getNode("end");
// Its client leaves Nagle's algorithm on, which would cost it milliseconds.
RED.nodes.getNode("broker").client.stream.setNoDelay(true);
if (role === "sink") node.send = ({ payload }) => receive(payload);
else void sendOnRequest((payload) => void node.receive({ payload }));
await sleep(200);
report({ isReady: true });
