import { once } from "node:events";
import { get } from "node:http";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { findProgram, lacksProgram } from "../support/needs.ts";
import { eventually, feed, startFlow } from "./support.ts";

const PAINT = `export default ({ level, label }) => ({
  color: { width: 640, height: 480, format: "rgb24", data: new Uint8Array(921600).fill(level, 0, 1).fill(7, 2, 3) },
  gray: { width: 1, height: 1, format: "gray8", data: Uint8Array.of(level) },
  label,
});`;

async function startMonitor() {
  const nodes = {
    feed,
    paint: { use: "./paint.mjs", from: "feed" },
    screen: { use: "monitor", from: "paint" },
    out: { use: "log-out", from: "feed" },
  };
  const run = startFlow(nodes, { files: { "paint.mjs": PAINT } });
  const [, url] = await run.waitFor("stderr", /(http:\/\/127\.0\.0\.1:\d+\/) \(this machine only\)/);
  return { run, url };
}

test.skipIf(lacksProgram("chromium"))("a browser shows the exact pixels, and text as text", async () => {
  const { run, url } = await startMonitor();
  const browser = await chromium.launch({ executablePath: findProgram("chromium") });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const errors = [];
  page
    .on("pageerror", (error) => errors.push(error))
    .on("console", (message) => message.type() === "error" && errors.push(message.text()));
  await page.goto(url);
  const firstPixels = () =>
    page.$$eval("canvas", (all) =>
      all.map((canvas) => canvas.getContext("2d").getImageData(0, 0, 1, 1).data.join()),
    );
  for (const level of [10, 200]) {
    run.send({ level, label: "<img src=x>" });
    await eventually(async () =>
      expect(await firstPixels()).toEqual([`${level},0,7,255`, `${level},${level},${level},255`]),
    );
  }
  expect(await page.textContent("main pre")).toBe('label: "<img src=x>"');
  expect(await page.textContent("h1")).toBe("screen");
  expect(errors).toEqual([]);
  expect((await run.finish()).status).toBe(0);
  await page.waitForSelector("#state.stopped");
});

test("nothing is queued for a stalled browser, which then gets the newest value", async () => {
  const { run, url } = await startMonitor();
  const socket = new WebSocket(url.replace("http", "ws"));
  const updates = [];
  socket.on("message", (bytes, isBinary) => isBinary || updates.push(JSON.parse(bytes)));
  await eventually(() => expect(updates).toHaveLength(1));
  for (let level = 1; level <= 20; level++) {
    run.send({ level, label: level });
    await eventually(() => expect(run.values()).toHaveLength(level));
  }
  socket.send("next");
  await eventually(() => expect(updates.at(-1).count).toBe(20));
  expect(updates.map(({ cards }) => cards.map(({ text }) => text))).toEqual([[], ["label: 20"]]);
});

test("other hosts and other pages are refused", async () => {
  const { url } = await startMonitor();
  const statusWith = async (headers) =>
    (await once(get(url, { headers }), "response"))[0].resume().statusCode;
  expect(await statusWith({})).toBe(200);
  expect(await statusWith({ host: "rebound.example" })).toBe(403);
  expect(await statusWith({ origin: "http://other.example" })).toBe(403);
  const socket = new WebSocket(url.replace("http", "ws"), { origin: "http://other.example" });
  await expect(once(socket, "open")).rejects.toThrow(/403/);
});
