import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { Packet } from "sacn";
import { buildWorkflow, testWorkflow } from "tuttiflow";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { folderWith, jsonLines, startTutti, tutti } from "../support/command.ts";
import { findProgram, lacksProgram } from "../support/needs.ts";
import { lacksMosquitto, startBroker } from "./broker.ts";
import { eventually } from "./support.ts";

const example = (path) => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));

async function runExample(name) {
  const { status, stdout, stderr } = await tutti(["run", example(`${name}/flow.yaml`), "--quiet"]);
  expect([status, stderr]).toEqual([0, ""]);
  return jsonLines(stdout);
}

test("the smart room lights and heats only rooms that are in use, with no flicker", async () => {
  const changes = (await runExample("smart-room")).map(({ time, key, value }) =>
    [
      new Date(time / 1000).toISOString().slice(11, 16),
      key,
      value.lamp ? "lit" : "dark",
      value.heater ? "heated" : "unheated",
    ].join(" "),
  );
  expect(changes).toEqual([
    "16:00 kitchen dark unheated",
    "16:00 lounge dark unheated",
    "17:27 lounge lit unheated",
    "18:28 lounge dark unheated",
    "18:30 kitchen lit unheated",
    "19:25 lounge lit heated",
    "19:28 kitchen dark unheated",
    "21:28 lounge dark unheated",
  ]);
});

/** An example on the virtual clock, with some of its nodes replaced. */
async function startOnVirtualClock(name, replace) {
  const { nodes } = parse(readFileSync(example(`${name}/flow.yaml`), "utf8"));
  return testWorkflow(await buildWorkflow({ nodes: { ...nodes, ...replace } }, { folder: example(name) }));
}

function linesOf(...files) {
  return files.flatMap((file) => readFileSync(example(file), "utf8").trimEnd().split("\n"));
}

test("the smart room answers each of its sensors at once", async () => {
  const routes = { motion: "value.moved", light: "lux != null", temperature: "celsius != null" };
  const run = await startOnVirtualClock("smart-room", {
    readings: { use: "input", key: "room" },
    house: { use: "route", from: "readings", with: { routes } },
    out: { from: "changes" },
  });
  const steps = [
    [{ lux: 20 }, false, false],
    [{ moved: true }, true, false],
    [{ celsius: 15 }, true, true],
    [{ lux: 500 }, false, true],
  ];
  for (const [index, [reading]] of steps.entries()) {
    run.input("readings").push({ room: "hall", ...reading });
    await run.advance("1us");
    expect(run.outputs("changes")).toHaveLength(index + 1);
    await run.advance("1min");
  }
  expect(run.outputs("changes").map(({ value }) => value)).toEqual(
    steps.map(([, lamp, heater]) => ({ lamp, heater })),
  );
  await run.stop();
});

describe("the house", () => {
  const ROOMS = ["hall", "kitchen", "lounge", "study", "bath"];

  test("takes at most 25 lines, keeps five rooms apart, and lets an override lapse", async () => {
    expect(linesOf("house/flow.yaml").length).toBeLessThanOrEqual(25);
    const run = await startOnVirtualClock("house", {
      messages: { use: "input" },
      lamps: { from: "changes" },
    });
    const lit = () =>
      ROOMS.filter((room) => run.outputs("lamps").findLast(({ key }) => key === room)?.value === "on");
    const send = async (room, kind, payload) => {
      run.input("messages").push({ topic: `house/${room}/${kind}`, payload });
      await run.advance("1us");
      return lit();
    };
    for (const room of ROOMS) await send(room, "lux", room === "bath" ? 400 : 20);
    expect(await send("hall", "motion", false)).toEqual([]);
    for (const room of ROOMS) await send(room, "motion", true);
    expect(lit()).toEqual(["hall", "kitchen", "lounge", "study"]);
    expect(await send("kitchen", "switch", "off")).toEqual(["hall", "lounge", "study"]);
    expect(await send("bath", "switch", "on")).toEqual(["hall", "lounge", "study", "bath"]);
    await run.advance("5min");
    expect(await send("kitchen", "motion", true)).toEqual(["bath"]);
    expect(await send("kitchen", "switch", "auto")).toEqual(["kitchen", "bath"]);
    await run.advance("2h");
    expect(lit()).toEqual([]);
    await run.stop();
  });

  test.skipIf(lacksMosquitto())("switches a lamp through a broker", async () => {
    const broker = await startBroker();
    const heard = await broker.subscribe("house/+/lamp");
    const urls = ["messages", "lamps"].flatMap((node) => ["--set", `${node}.url=${broker.url}`]);
    await startTutti(["run", example("house/flow.yaml"), ...urls]).waitFor(
      "stderr",
      /messages: connected to/,
    );
    broker.publish("house/hall/motion", "true");
    await eventually(() => expect(heard).toEqual(["house/hall/lamp on"]));
    broker.publish("house/hall/switch", "off");
    await eventually(() => expect(heard).toEqual(["house/hall/lamp on", "house/hall/lamp off"]));
  });
});

test("the dance piece takes at most 40 lines, and each wash fades by its own zone", async () => {
  const lines = linesOf("dance/flow.yaml", "dance/zone.yaml");
  expect([lines.length <= 40, lines.filter((line) => line.length > 110)]).toEqual([true, []]);
  const run = await startOnVirtualClock("dance", {
    camera: { use: "input" },
    dancers: { use: "input" },
    phone: { use: "route", from: "camera", with: { routes: { go: "true" } } },
    lights: { from: ["left", "centre", "right"] },
  });
  const levels = () => Object.assign({}, ...run.outputs("lights").map(({ value }) => value));
  const stand = async (x, ms) => {
    for (let passed = 0; passed < ms; passed += 50) {
      run.input("dancers").push({ shapes: [{ x, y: 0.5 }] });
      await run.advance(50);
    }
    return levels();
  };
  expect(await stand(0.1, 1_000)).toEqual({ left: 1, centre: 0, right: 0 });
  expect(await stand(0.9, 250)).toEqual({ left: 1, centre: 0, right: expect.closeTo(0.5, 0.7) });
  expect((await stand(0.9, 1_750)).left).toBeCloseTo(0.5, 1);
  expect(await stand(0.9, 2_000)).toEqual({ left: 0, centre: 0, right: 1 });
  await run.stop();
});

describe.skipIf(lacksProgram("chromium"))("from a phone, as the sACN packets tell", () => {
  async function start(name, panel) {
    const socket = createSocket("udp4").bind(0, "127.0.0.1");
    const packets = [];
    socket.on("message", (bytes) => packets.push([...new Packet(bytes).payloadAsBuffer]));
    onTestFinished(() => void socket.close());
    await once(socket, "listening");
    const settings = [`lights.port=${socket.address().port}`, `${panel}.port=0`, "camera.scale=0.5"];
    const run = startTutti([
      "run",
      example(`${name}/flow.yaml`),
      ...settings.flatMap((each) => ["--set", each]),
    ]);
    const [, url] = await run.waitFor("stderr", new RegExp(`${panel}: .*(http\\S+)`));
    const browser = await chromium.launch({ executablePath: findProgram("chromium") });
    onTestFinished(() => browser.close());
    const page = await browser.newPage({ viewport: { width: 390, height: 844 }, hasTouch: true });
    await page.goto(url);
    return {
      packets,
      tap: (label) => page.getByText(new RegExp(`^${label}`, "i")).tap(),
      /** Channels count from 1. */
      shows: (from, levels) =>
        eventually(() => expect(packets.at(-1).slice(from - 1, from - 1 + levels.length)).toEqual(levels)),
    };
  }

  test("the show opens by itself, follows the singer, and takes GO and blackout", async () => {
    const { packets, tap, shows } = await start("show", "desk");
    await shows(11, [204, 109, 0, 153, 41, 82]);
    await tap("GO");
    await shows(5, [255, 255, 255, 255]);
    await tap("GO");
    await shows(11, [255, 0, 64, 0, 224, 255]);
    await tap("blackout");
    await shows(11, [0, 0, 0, 0, 0, 0]);
    expect(new Set(packets.map(([coarse, fine]) => 256 * coarse + fine)).size).toBeGreaterThan(10);
  });

  test("the dance takes GO and blackout, and moves its head by 16 bits", async () => {
    const { packets, tap, shows } = await start("dance", "phone");
    await tap("go");
    await eventually(() => expect(Math.max(...packets.at(-1).slice(10, 19))).toBeGreaterThan(0));
    await tap("go");
    await shows(5, [255, 255, 255, 255]);
    await tap("blackout");
    await shows(11, [0, 0, 0, 0, 0, 0, 0, 0, 0]);
    expect(new Set(packets.map(([, fine]) => fine)).size).toBeGreaterThan(5);
  });
});

test("the robot's sightings lie on the walls of its room", async () => {
  const points = await runExample("robot-log");
  const misses = points.map(({ value: { x, y } }) => Math.min(...[x, y, 6 - x, 4 - y].map(Math.abs)));
  expect(points).toHaveLength(42);
  expect(Math.max(...misses)).toBeLessThan(0.003);
});

test("the robot's logs are what their script writes", () => {
  const cwd = folderWith({ "make-logs.mjs": readFileSync(example("robot-log/make-logs.mjs")) });
  execFileSync(process.execPath, ["make-logs.mjs"], { cwd });
  for (const log of ["odometry.csv", "ranges.jsonl"]) {
    expect(readFileSync(join(cwd, log), "utf8")).toBe(readFileSync(example(`robot-log/${log}`), "utf8"));
  }
});

test.skipIf(lacksProgram("python3"))("the Python program follows the torch", async () => {
  const spots = await runExample("python");
  expect(spots).toHaveLength(30);
  for (const { time, value } of spots) {
    expect(value.x).toBeCloseTo(0.5 + 0.25 * Math.cos((2 * Math.PI * time) / 1e6), 2);
    expect(value.y).toBeCloseTo(0.5 + 0.25 * Math.sin((2 * Math.PI * time) / 1e6), 2);
  }
});
