// Node-RED at its fastest: custom nodes and not function nodes, synchronous delivery, no editor and no server.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import RED from "node-red";
import { embeddedSettings } from "../node-red-settings.mjs";

export async function start(steps, sink) {
  const userDir = mkdtempSync(join(tmpdir(), "tutti-bench-"));
  process.on("exit", () => rmSync(userDir, { recursive: true }));
  const chain = [...steps, sink].map((_step, index) => ({
    id: `step${index}`,
    z: "tab",
    type: "step",
    index,
    wires: index < steps.length ? [[`step${index + 1}`]] : [],
  }));
  writeFileSync(join(userDir, "flows.json"), JSON.stringify([{ id: "tab", type: "tab" }, ...chain]));
  RED.init(embeddedSettings(userDir));
  const started = new Promise((resolve) => RED.events.once("flows:started", resolve));
  await RED.start();
  RED.nodes.registerType("node-red/inject", "step", function Step(config) {
    RED.nodes.createNode(this, config);
    const step = steps[config.index];
    this.on("input", (message, send) => {
      if (!step) return sink(message.payload);
      message.payload = step(message.payload);
      send(message);
    });
  });
  await started;
  const first = RED.nodes.getNode("step0");
  return (payload) => first.receive({ payload });
}
