import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import mqtt from "mqtt";
import { expect, onTestFinished } from "vitest";
import { folderWith } from "../support/command.ts";
import { findProgram, lacksProgram } from "../support/needs.ts";
import { eventually, freePort } from "./support.ts";

export function lacksMosquitto() {
  return lacksProgram("mosquitto") || lacksProgram("mosquitto_pub");
}

export async function startBroker(settings = ["allow_anonymous true"]) {
  const port = await freePort();
  const lines = [`user ${userInfo().username}`, "log_type all", `listener ${port} 127.0.0.1`, ...settings];
  const config = join(folderWith({ config: lines.join("\n") }), "config");
  let child = null;
  let clients = 0;
  const broker = {
    port,
    url: `mqtt://127.0.0.1:${port}`,
    log: "",
    async start() {
      broker.log = "";
      child = spawn(findProgram("mosquitto"), ["-c", config]);
      child.stderr.on("data", (text) => {
        broker.log += text;
      });
      await eventually(() => expect(broker.log).toMatch(/running/));
    },
    async kill() {
      child.kill("SIGKILL");
      await once(child, "exit");
    },
    freeze: () => child.kill("SIGSTOP"),
    publish: (topic, text, ...flags) =>
      execFileSync(
        "mosquitto_pub",
        ["-h", "127.0.0.1", "-p", port, "-i", "test", "-q", 1, "-t", topic, "-s", ...flags],
        {
          input: text,
        },
      ),
    connections: () => broker.log.match(/New client connected .* as (?!test)/g)?.length ?? 0,
    async subscribe(filter) {
      const client = await mqtt.connectAsync(broker.url, {
        reconnectPeriod: 0,
        clientId: `test${++clients}`,
      });
      const heard = [];
      client.on("error", () => {}).on("message", (topic, bytes) => heard.push(`${topic} ${bytes}`));
      onTestFinished(() => void client.end(true));
      await client.subscribeAsync(filter);
      return heard;
    },
  };
  onTestFinished(() => void child.kill("SIGKILL"));
  await broker.start();
  return broker;
}

/** A link to a broker that can go silent, as when a cable is pulled: what is sent meanwhile never arrives. */
export async function startLink(broker) {
  const sockets = new Set();
  const link = {
    url: "",
    isSilent: false,
    isRefusing: false,
    /** If set, it is an old broker, which answers MQTT 5 with these bytes and hangs up. */
    answerTo5: undefined,
    swallowed: "",
    mend() {
      for (const socket of sockets) socket.destroy();
      link.isSilent = false;
    },
  };
  const server = createServer((near) => {
    if (link.isRefusing) return near.destroy();
    const far = connect(broker.port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on("error", () => {}).on("close", () => link.isSilent || to.end());
      from.on("data", (bytes) => {
        if (link.answerTo5 && bytes.includes("MQTT\x05")) from.end(Buffer.from(link.answerTo5));
        else if (link.isSilent) link.swallowed += bytes;
        else to.write(bytes);
      });
    }
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    link.mend();
    server.close();
  });
  link.url = `mqtt://127.0.0.1:${server.address().port}`;
  return link;
}
