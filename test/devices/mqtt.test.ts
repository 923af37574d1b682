import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { userInfo } from "node:os";
import { join } from "node:path";
import mqtt from "mqtt";
import { describe, expect, onTestFinished, test } from "vitest";
import { folderWith } from "../support/command.ts";
import { findProgram, lacksProgram } from "../support/needs.ts";
import { eventually, feed, freePort, startActuator, startFlow, startSensor } from "./support.ts";

async function startBroker(settings = ["allow_anonymous true"]) {
  const port = await freePort();
  const lines = [`user ${userInfo().username}`, "log_type all", `listener ${port} 127.0.0.1`, ...settings];
  const config = join(folderWith({ config: lines.join("\n") }), "config");
  let child = null;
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
      execFileSync("mosquitto_pub", ["-h", "127.0.0.1", "-p", port, "-q", 1, "-t", topic, "-s", ...flags], {
        input: text,
      }),
    async subscribe(filter) {
      const client = await mqtt.connectAsync(broker.url, { reconnectPeriod: 0 });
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

describe.skipIf(lacksProgram("mosquitto") || lacksProgram("mosquitto_pub"))("MQTT", () => {
  test("overlapping filters deliver once, to each of two runs of one workflow", async () => {
    const broker = await startBroker(["allow_anonymous true", "allow_duplicate_messages true"]);
    const params = { url: broker.url, topic: ["home/+/heat", "home/hall/+"], qos: 1, maxBytes: 100 };
    const runs = [startSensor("mqtt-in", params), startSensor("mqtt-in", params)];
    for (const run of runs) await run.waitFor("stderr", /connected to/);
    broker.publish("home/hall/heat", "21.5");
    broker.publish("home/hall/heat", "21.5");
    broker.publish("home/attic/door", "matches neither");
    broker.publish("home/hall/photo", "x".repeat(101));
    broker.publish("home/attic/heat", '{"at":1575033823462017210}');
    broker.publish("home/hall/door", "OPEN");
    for (const run of runs) {
      await run.waitFor("stdout", /OPEN.*\n/);
      expect(run.values()).toEqual([
        { topic: "home/hall/heat", payload: 21.5 },
        { topic: "home/hall/heat", payload: 21.5 },
        { topic: "home/attic/heat", payload: { at: "1575033823462017210" } },
        { topic: "home/hall/door", payload: "OPEN" },
      ]);
      expect((await run.interrupt()).stderr).not.toMatch(/lost/);
      expect(run.stats().device.dropped).toEqual({ "too-large": 1 });
    }
  });

  test("a retained press fires no event, and messages flow again after the broker restarts", async () => {
    const broker = await startBroker();
    broker.publish("button", "old", "-r");
    const run = startFlow({
      button: { use: "mqtt-in", with: { url: broker.url, topic: "#" } },
      out: { use: "log-out", from: "button" },
    });
    await run.waitFor("stderr", /connected to/);
    broker.publish("button", "before", "-r");
    await run.waitFor("stdout", /before/);
    await broker.kill();
    await run.waitFor("stderr", /lost the connection/);
    await broker.start();
    await run.waitFor("stderr", /back on/);
    broker.publish("button", "after");
    await run.waitFor("stdout", /after.*\n/);
    expect(run.values().map(({ payload }) => payload)).toEqual(["before", "after"]);
    await run.interrupt();
    expect(run.stats().button.ports.retained).toBe(1);
  });

  test.each([
    ["dead", 0, 600],
    ["frozen, then dead", 1, 200],
  ])("of the dimmer values made while the broker is %s, only the newest is sent", async (_, qos, count) => {
    const broker = await startBroker();
    const run = startFlow({
      feed,
      dimmer: { use: "mqtt-out", from: "feed", with: { url: broker.url, topic: "dim", qos, retain: true } },
      out: { use: "log-out", from: "feed" },
    });
    await run.waitFor("stderr", /connected to/);
    if (qos === 1) broker.freeze();
    else await Promise.all([broker.kill(), run.waitFor("stderr", /lost the connection/)]);
    run.send(...Array.from({ length: count }, (_, index) => index + 1));
    await eventually(() => expect(run.values()).toHaveLength(count));
    if (qos === 1) await broker.kill();
    await broker.start();
    await run.waitFor("stderr", /back on/);
    expect((await run.finish()).status).toBe(0);
    const heard = await broker.subscribe("dim");
    await eventually(() => expect(heard).toEqual([`dim ${count}`]));
    await eventually(() => expect(broker.log.match(/Received PUBLISH/g)).toHaveLength(1));
    expect(run.stats().dimmer.dropped).toEqual({ superseded: count - 1 });
  });

  test("recorded input arrives whole and in order, on a topic for each key", async () => {
    const broker = await startBroker();
    const heard = await broker.subscribe("#");
    const rows = Array.from({ length: 900 }, (_, index) => ({ t: index, room: `r${index % 3}` }));
    const nodes = {
      rows: { use: "log-in", with: { path: "a.jsonl", time: "t", unit: "s" }, key: "room" },
      out: { use: "mqtt-out", from: "rows", with: { url: broker.url, topic: "to/{key}", qos: 1 } },
    };
    const files = {
      "a.jsonl": [...rows, { t: 900, room: "#" }].map((row) => JSON.stringify(row)).join("\n"),
    };
    expect((await startFlow(nodes, { files }).exited).stderr).toMatch(/Cannot publish to "to\/#"/);
    await eventually(() => expect(heard).toEqual(rows.map((row) => `to/${row.room} ${JSON.stringify(row)}`)));

    await broker.kill();
    const { status, stderr } = await startFlow(nodes, { files }).exited;
    expect([status, stderr]).toEqual([1, expect.stringMatching(/cannot connect to .*ECONNREFUSED/)]);
  });

  test.skipIf(lacksProgram("openssl"))("logs in over TLS, and refuses at once what cannot work", async () => {
    const folder = folderWith();
    const [cert, key, passwords] = ["cert.pem", "key.pem", "passwords"].map((name) => join(folder, name));
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
    execFileSync("mosquitto_passwd", ["-c", "-b", passwords, "ada", "hunter:2"]);
    const { port } = await startBroker([
      `cafile ${cert}`,
      `certfile ${cert}`,
      `keyfile ${key}`,
      "require_certificate true",
      `password_file ${passwords}`,
    ]);
    const url = (login = "") => `mqtts://${login}127.0.0.1:${port}`;
    const tls = { topic: "t", ca: cert, cert, privateKey: key };

    const reader = startSensor("mqtt-in", { ...tls, url: url("ada:hunter%3A2@") });
    await reader.waitFor("stderr", /connected to mqtts:\/\/ada:\*\*\*@/);
    const writer = startActuator(
      "mqtt-out",
      { ...tls, url: url(), username: "ada", password: "${PASSWORD}" },
      { env: { PASSWORD: "hunter:2" } },
    );
    writer.send("hello");
    expect((await writer.finish()).status).toBe(0);
    await reader.waitFor("stdout", /"payload":"hello"/);

    const wrong = await startSensor("mqtt-in", { ...tls, url: url("ada:hunter3@") }).exited;
    expect([wrong.status, wrong.stderr]).toEqual([1, expect.stringMatching(/Not authorized/)]);
    const untrusted = await startSensor("mqtt-in", { ...tls, ca: undefined, url: url("ada:hunter%3A2@") })
      .exited;
    expect([untrusted.status, untrusted.stderr]).toEqual([
      1,
      expect.stringMatching(/self.signed certificate/),
    ]);
    expect(reader.output.stderr + writer.output.stderr + wrong.stderr + untrusted.stderr).not.toMatch(
      /hunter/,
    );
  });
});
