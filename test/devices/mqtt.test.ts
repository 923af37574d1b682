import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { lacksMosquitto, startBroker, startLink } from "./broker.ts";
import { eventually, feed, startActuator, startFlow, startSensor } from "./support.ts";

describe.skipIf(lacksMosquitto())("MQTT", () => {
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

  test.each(["auto", "3.1.1"])("a burst at QoS 2 arrives whole, by protocol %s", async (protocol) => {
    const broker = await startBroker();
    const heard = await broker.subscribe("n");
    const numbers = Array.from({ length: 1_000 }, (_, index) => index);
    const run = startActuator("mqtt-out", { url: broker.url, topic: "n", qos: 2, protocol });
    run.send(...numbers);
    expect((await run.finish()).status).toBe(0);
    await eventually(() => expect(heard).toEqual(numbers.map((number) => `n ${number}`)));
    const { emitted, dropped } = run.stats().device;
    expect({ emitted, dropped }).toEqual({ emitted: 1_000, dropped: {} });
  });

  test.each([
    ["auto", 0],
    ["auto", 1],
    ["3.1.1", 0],
    ["3.1.1", 1],
  ])("a message that is too large is counted, and others flow (%s, QoS %i)", async (protocol, qos) => {
    const broker = await startBroker(["allow_anonymous true", "max_packet_size 2000"]);
    const heard = await broker.subscribe("#");
    const run = startActuator("mqtt-out", { url: broker.url, topic: "{to}", payload: "text", qos, protocol });
    await run.waitFor("stderr", /connected to/);
    run.send({ to: "big", text: "x".repeat(3_000) }, { to: "small", text: "one" });
    await eventually(() => expect(heard).toEqual(["small one"]));
    run.send({ to: "big", text: "two" });
    expect((await run.finish()).stderr).toMatch(/does not take 3000 bytes on big/);
    await eventually(() => expect(heard).toEqual(["small one", "big two"]));
    expect(run.stats().device.dropped).toEqual({ refused: 1 });
  });

  test("a message that the broker's rules forbid is counted", async () => {
    const rules = join(folderWith({ rules: "topic readwrite open" }), "rules");
    const broker = await startBroker(["allow_anonymous true", `acl_file ${rules}`]);
    const run = startActuator("mqtt-out", { url: broker.url, topic: "{to}", qos: 1 });
    run.send({ to: "shut" }, { to: "open" });
    expect((await run.finish()).stderr).toMatch(/on shut: Not authorized/);
    expect(run.stats().device.dropped).toEqual({ refused: 1 });
  });

  test("at QoS 0, a value that went into a silent link is sent again, and a confirmed one is not", async () => {
    const broker = await startBroker();
    const [link, heard] = [await startLink(broker), await broker.subscribe("#")];
    const run = startActuator("mqtt-out", { url: link.url, topic: "{to}", payload: "set" });
    run.send({ to: "bell", set: "RING" });
    await eventually(() => expect(broker.log).toMatch(/PUBLISH from tutti.*Sending PINGRESP to tutti/s));
    run.send({ to: "lamp", set: "ON" });
    // The second ping goes only once the first has been answered.
    await eventually(() => expect(broker.log.match(/PINGREQ from tutti/g)).toHaveLength(2));
    link.isSilent = true;
    run.send({ to: "lamp", set: "OFF" });
    await eventually(() => expect(link.swallowed).toMatch(/OFF/));
    link.mend();
    await eventually(() => expect(heard).toEqual(["bell RING", "lamp ON", "lamp OFF"]));

    link.isSilent = true;
    run.send({ to: "last", set: "never" });
    expect((await run.finish()).stderr).toMatch(/the last value for last was not delivered/);
    expect(run.stats().device.dropped.offline).toBeGreaterThanOrEqual(1);
  });

  test.each([[[0x20, 2, 0, 1]], [[]]])("a broker that answers MQTT 5 with %j gets 3.1.1", async (answer) => {
    const broker = await startBroker();
    const [link, heard] = [await startLink(broker), await broker.subscribe("t")];
    link.answerTo5 = answer;
    const run = startActuator("mqtt-out", { url: link.url, topic: "t" });
    run.send("hello");
    expect((await run.finish()).stderr).not.toMatch(/warning/);
    await eventually(() => expect(heard).toEqual(["t hello"]));
  });

  test("reads nan as null, and refuses a message nested 5,000 deep", async () => {
    const broker = await startBroker();
    const run = startSensor("mqtt-in", { url: broker.url, topic: "t" });
    await run.waitFor("stderr", /connected to/);
    broker.publish("t", "[".repeat(5_000) + "]".repeat(5_000));
    broker.publish("t", '{"t":nan,"h":41}');
    await run.waitFor("stdout", /41.*\n/);
    expect(run.values()).toEqual([{ topic: "t", payload: { t: null, h: 41 } }]);
    expect((await run.interrupt()).stderr).toMatch(/nests more than 200 deep/);
    expect(run.stats().device.dropped).toEqual({ unreadable: 1 });
  });

  test("members fill in a topic, and cannot add levels or wildcards", async () => {
    const broker = await startBroker();
    const heard = await broker.subscribe("#");
    const run = startActuator("mqtt-out", { url: broker.url, topic: "tt/{room}/{kind}", payload: "v" });
    const rooms = ["a/b", "+", "#", "", null, "\0", "küche", 7];
    run.send(...rooms.map((room) => ({ room, kind: "heat", v: 1 })));
    await run.finish();
    await eventually(() => expect(heard).toEqual(["tt/küche/heat 1", "tt/7/heat 1"]));
    expect(Object.values(run.stats().device.dropped)).toEqual([6]);
  });

  test("nodes with equal settings share a connection, and each hears only its own topics, once", async () => {
    const broker = await startBroker(["allow_anonymous true", "allow_duplicate_messages true"]);
    broker.publish("a/kept", "old", "-r");
    const { url } = broker;
    const run = startFlow({
      feed,
      all: { use: "mqtt-in", with: { url, topic: "a/#" } },
      one: { use: "mqtt-in", with: { url, topic: ["a/1", "a/kept"], qos: 1 } },
      send: { use: "mqtt-out", from: "feed", with: { url, topic: "a/{n}" } },
      other: { use: "mqtt-out", from: "feed", with: { url, topic: "b", clientId: "desk" } },
      out: { use: "log-out", from: "all" },
    });
    for (const node of ["all", "one"]) await run.waitFor("stderr", new RegExp(`${node}: connected to`));
    run.send({ n: 1 }, { n: 2 });
    await run.waitFor("stdout", /a\/2/);
    await run.interrupt();
    expect(run.stats()).toMatchObject({
      all: { ports: { retained: 1 } },
      one: { ports: { retained: 1 } },
    });
    expect(run.values().map(({ topic }) => topic)).toEqual(["a/1", "a/2"]);
    expect(run.stats().all.emitted - run.stats().one.emitted).toBe(1);
    expect(broker.connections()).toBe(2);
    expect(broker.log).toMatch(/connected from .* as desk /);
  });

  test("a will tells of a crash and of a clean end, and a successor puts a late one right", async () => {
    const broker = await startBroker();
    const heard = await broker.subscribe("status");
    const params = { url: broker.url, topic: "t", will: { topic: "status", birth: "online" } };
    const said = (...words) => eventually(() => expect(heard).toEqual(words.map((word) => `status ${word}`)));
    const first = startSensor("mqtt-in", params);
    await said("online");
    const second = startSensor("mqtt-in", params);
    await said("online", "online");
    first.child.kill("SIGKILL");
    await said("online", "online", "offline", "online");
    await second.interrupt();
    await said("online", "online", "offline", "online", "offline");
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

    const locked = join(folder, "locked.pem");
    execFileSync("openssl", ["pkey", "-in", key, "-aes256", "-passout", "pass:hunter4", "-out", locked]);
    const withKey = (passphrase) =>
      startActuator("mqtt-out", { ...tls, url: url("ada:hunter%3A2@"), privateKey: locked, passphrase });
    const unlocked = withKey("hunter4");
    unlocked.send("unlocked");
    expect((await unlocked.finish()).status).toBe(0);
    await reader.waitFor("stdout", /"payload":"unlocked"/);
    expect(await withKey("hunter5").exited).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/locked.pem: .*the passphrase does not open it/),
    });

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
