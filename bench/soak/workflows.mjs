// The two examples, with sensors and actuators on the peer `home` and all else on peers that come to harm.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { roomDurations } from "./room-model.mjs";

/** Longer than any fault, because a result that `wait` cuts short is outside the promise. */
const WAIT = "30s";

function workflowIn(folder) {
  return parse(readFileSync(join(import.meta.dirname, "../..", folder, "flow.yaml"), "utf8"));
}

export function ledgerPath(folder, output) {
  return join(folder, "ledgers", `${output}.jsonl`);
}

function placed(workflow, atHome, { folder, edition }, { tapped, values }) {
  for (const [name, node] of Object.entries(workflow.nodes))
    node.where = atHome.includes(name) ? "home" : "work";
  for (const from of tapped) {
    workflow.nodes[`ledger-${from.replace(".", "-")}`] = {
      use: "./operators/ledger.mjs",
      from,
      where: "home",
      with: { path: ledgerPath(folder, from), edition, values },
    };
  }
  return workflow;
}

function stage(setting) {
  const { width, height, fps } = setting;
  const workflow = workflowIn("examples/stage");
  const { nodes } = workflow;
  nodes.camera.with = { width, height, fps };
  nodes.microphones.with = { fps };
  // A thread and a child process, so that there are some to leak. `cat` answers each object with itself.
  nodes.color.thread = "worker";
  nodes.echo = { use: "subprocess", from: "color", with: { command: ["cat"] } };
  nodes.target.wait = WAIT;
  nodes.picture.wait = WAIT;
  nodes.monitor.with = {};
  const tapped = [
    "camera",
    "microphones",
    "echo",
    "target",
    "target.unmatched",
    "picture",
    "picture.unmatched",
  ];
  // The goal is for the example's own frame size and rate.
  const unplanned = { ...workflow, goal: undefined };
  return placed(unplanned, ["camera", "microphones", "monitor"], setting, { tapped, values: false });
}

function smartRoom(setting) {
  const url = setting.brokerUrl;
  const { vacancy, smoothing, window } = roomDurations(setting.pace);
  // It gives one result for each light reading, which is what the audit counts.
  const workflow = workflowIn("test/compatibility/samples/0.1.0/examples/smart-room");
  const { nodes } = workflow;
  nodes.readings = { use: "mqtt-in", with: { url, topic: "readings" } };
  nodes.house = { use: "./operators/by-kind.mjs", from: "readings", key: "room" };
  nodes.occupied.with.after = `${vacancy}us`;
  nodes.warmth.with.time = `${smoothing}us`;
  Object.assign(nodes.room, { window: `${window}us`, wait: WAIT });
  nodes.out = {
    use: "mqtt-out",
    from: "changes",
    with: { url, topic: "orders/{key}", qos: 1, retain: true },
  };
  const tapped = ["readings", "wanted", "changes"];
  return placed(workflow, ["readings", "out"], setting, { tapped, values: true });
}

export const WORKFLOWS = { stage, "smart-room": smartRoom };
