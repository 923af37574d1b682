import { buildWorkflow } from "tuttiflow";
import { describe, expect, test } from "vitest";
import { stateText } from "../../src/connectors/home-assistant/states.ts";
import { lacksMosquitto, startBroker, startLink } from "./broker.ts";
import { eventually, feed, startFlow, startSensor } from "./support.ts";

/** The last that was said on each topic, as Home Assistant would have it. */
async function follow(broker) {
  const heard = await broker.subscribe("#");
  return () => Object.fromEntries(heard.map((line) => /^(\S+) (.*)$/s.exec(line).slice(1)));
}

test.each([
  [
    { type: "sensor", unit: "°C" },
    [21.5, "1e3", null, Number.NaN],
    ["21.5", "1000", "None", "None"],
    ["warm", "", "0x10", true],
  ],
  [{ type: "sensor" }, ["open", 3], ["open", "3"], [{ a: 1 }, [1], "x".repeat(256)]],
  [{ type: "binary_sensor" }, [true, 0, "On", "false"], ["ON", "OFF", "ON", "OFF"], [2, "yes"]],
  [{ type: "number", min: 0, max: 1 }, [0, "0.5"], ["0", "0.5"], [1.1, -1]],
  [{ type: "select", options: ["day", "1"] }, ["day", 1], ["day", "1"], ["Day"]],
])("the states of %j", (domain, values, texts, refused) => {
  expect(values.map((value) => stateText(value, domain))).toEqual(texts);
  for (const value of refused) expect(() => stateText(value, domain), String(value)).toThrow();
});

test.each([
  ["in", { type: "select" }, /needs options/],
  ["in", { type: "select", options: ["None", "a"] }, /as no choice/],
  ["in", { type: "number", initial: 101 }, /not between 0 and 100/],
  ["in", { name: "{key}" }, /is for sensors/],
  ["out", { type: "switch" }, /Set "entity"/],
  ["out", { type: "binary_sensor", unit: "m" }, /has no unit/],
])("home-assistant-%s with %j is a mistake", async (direction, params, message) => {
  const node = { use: `home-assistant-${direction}`, with: { device: "D", ...params } };
  const nodes = direction === "in" ? { node } : { a: { use: "input" }, node: { ...node, from: "a" } };
  await expect(buildWorkflow({ nodes })).rejects.toThrow(message);
});

describe.skipIf(lacksMosquitto())("Home Assistant's topics", () => {
  test("each key is announced, all is said again to a broker that forgot, and a kill is told", async () => {
    const broker = await startBroker();
    const { url } = broker;
    const run = startFlow({
      feed: { ...feed, key: "room" },
      heat: {
        use: "home-assistant-out",
        from: "feed",
        with: {
          url,
          device: "House",
          name: "{key} heat",
          value: "t",
          unit: "°C",
          discovery: { icon: "mdi:fire" },
        },
      },
      copy: { use: "mqtt-out", from: "feed", with: { url, topic: "copy" } },
      mode: { use: "home-assistant-in", with: { url, device: "House", initial: true } },
    });
    await run.waitFor("stderr", /mode: connected to/);
    run.send(
      { room: "hall", t: 20 },
      { room: "a/b", t: 1 },
      { room: "a b", t: 2 },
      { room: "hall", t: "hot" },
    );
    await run.waitFor("stderr", /"hot" is not a number/);
    await broker.kill();
    await run.waitFor("stderr", /lost the connection/);
    await broker.start();
    const said = await follow(broker);
    await eventually(() => {
      expect(said()).toMatchObject({
        "tutti/House/status": "online",
        "tutti/House/heat/status": "online",
        "tutti/House/heat/hall/state": "20",
        "tutti/House/mode/state": "ON",
      });
      expect(Object.keys(said()).filter((topic) => topic.endsWith("/config"))).toHaveLength(4);
    });
    expect(JSON.parse(said()["homeassistant/sensor/tutti-House/heat-hall/config"])).toMatchObject({
      name: "hall heat",
      icon: "mdi:fire",
      unique_id: "tutti-House-heat-hall",
      state_topic: "tutti/House/heat/hall/state",
      availability: [{ topic: "tutti/House/status" }, { topic: "tutti/House/heat/status" }],
    });
    expect(broker.connections()).toBe(1);
    run.child.kill("SIGKILL");
    await eventually(() => expect(said()["tutti/House/status"]).toBe("offline"));
  });

  test("a control takes good commands only, and its successor starts from its state", async () => {
    const broker = await startBroker();
    const said = await follow(broker);
    const params = { url: broker.url, device: "D", entity: "level", type: "number", initial: 5 };
    broker.publish("tutti/D/level/set", "99", "-r");
    const first = startSensor("home-assistant-in", params);
    await eventually(() => expect(said()["tutti/D/level/state"]).toBe("5"));
    for (const text of ["101", "[".repeat(5_000), "42.5"]) broker.publish("tutti/D/level/set", text);
    await eventually(() => expect(first.values()).toEqual([5, 42.5]));
    await eventually(() => expect(said()["tutti/D/level/state"]).toBe("42.5"));

    const second = startSensor("home-assistant-in", params);
    await eventually(() => expect(second.values()).toEqual([42.5]));
    await first.interrupt();
    expect(first.stats().device.dropped).toEqual({ unreadable: 2 });
    const later = await follow(broker);
    await eventually(() =>
      expect(later()).toMatchObject({ "tutti/D/status": "online", "tutti/D/level/status": "online" }),
    );
    await second.interrupt();
    await eventually(() =>
      expect(later()).toMatchObject({ "tutti/D/status": "offline", "tutti/D/level/status": "offline" }),
    );
  });

  test("a control starts with no broker, and then takes the state that the broker kept", async () => {
    const broker = await startBroker();
    broker.publish("tutti/D/device/state", "ON", "-r");
    const link = await startLink(broker);
    link.isRefusing = true;
    const run = startSensor("home-assistant-in", { url: link.url, device: "D", initial: false });
    await eventually(() => expect(run.values()).toEqual([false]));
    link.isRefusing = false;
    await eventually(() => expect(run.values()).toEqual([false, true]));
  });
});
