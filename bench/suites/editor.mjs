// What an open editor costs a run, and how smoothly it draws a large graph.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { median, percentile, sized } from "../measure.mjs";
import { firstMatch, mustLast, need, TUTTI } from "../programs.mjs";
import { target } from "../report.mjs";
import { WebSocket } from "../web-socket.mjs";

const ROUNDS = sized(25, 1);
const SPELL_MS = 700;
const STALL_MS = sized(6_000, 500);

const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";
need("chromium", existsSync(executablePath));
const browser = await chromium.launch({ executablePath });

async function withEditor(command, nodes, work) {
  writeFileSync("flow.yaml", JSON.stringify({ nodes }, null, 2));
  const child = mustLast(spawn(process.execPath, [TUTTI, ...command]));
  const url = await firstMatch(child.stderr, /http\S+/);
  const page = await browser.newPage({ viewport: { width: 1440, height: 860 } });
  try {
    const metric = async (name) => {
      const lines = (await (await fetch(new URL("/metrics", url))).text()).split("\n");
      return Number(lines.find((line) => line.startsWith(name)).split(" ")[1]);
    };
    return await work({ url, page, metric });
  } finally {
    child.kill("SIGKILL");
    await page.close();
  }
}

function chainFrom(first, length) {
  const steps = Array.from({ length }, (_, index) => [
    `step${index + 1}`,
    { use: "map", from: `step${index}`, with: { expression: "value + 1" } },
  ]);
  return { step0: first, ...Object.fromEntries(steps) };
}

/** One process takes turns with a page that watches an edge, and with none. */
async function throughput({ url, page, metric }) {
  const emitted = () => metric('tutti_node_emitted_total{workflow="flow",node="step5"}');
  const rate = async () => {
    await sleep(200);
    const [before, startedAt] = [await emitted(), performance.now()];
    await sleep(SPELL_MS);
    return (1_000 * ((await emitted()) - before)) / (performance.now() - startedAt);
  };
  const pairs = [];
  for (let round = 0; round < ROUNDS; round++) {
    await page.goto(url);
    await page.locator('[data-id="step3"]').click();
    await page.locator(".value").waitFor();
    const open = await rate();
    await page.goto("about:blank");
    pairs.push({ open, closed: await rate() });
  }
  const [open, closed] = ["open", "closed"].map((name) => median(pairs.map((pair) => pair[name])));
  return { open, closed, cost: 100 * (1 - median(pairs.map((pair) => pair.open / pair.closed))) };
}

function stallAfterFrame(socket) {
  return new Promise((resolve) => {
    socket.on("message", (_, isBinary) => {
      if (isBinary) resolve(socket.pause());
      else socket.send(JSON.stringify({ type: "seen" }));
    });
  });
}

/** Pages ask for video, and then read nothing. Gives the growth of the least of several readings. */
async function stalledGrowth({ url, metric }) {
  const leastMegabytes = async () => {
    const readings = [];
    for (let reading = 0; reading < 15; reading++) {
      readings.push(
        (await metric("nodejs_heap_size_used_bytes")) + (await metric("nodejs_external_memory_bytes")),
      );
      await sleep(100);
    }
    return Math.min(...readings) / 2 ** 20;
  };
  const sockets = Array.from(
    { length: 4 },
    () => new WebSocket(url.replace("http", "ws").replace("/?", "/api/socket?")),
  );
  await Promise.all(sockets.map((socket) => once(socket, "message")));
  for (const socket of sockets) {
    socket.send(JSON.stringify({ type: "watch", output: "camera.out", peeks: ["camera"], plan: false }));
    socket.send(JSON.stringify({ type: "seen" }));
    socket.on("error", () => {});
  }
  // A page that was never sent video would cost nothing whatever the server did.
  await Promise.all(sockets.map(stallAfterFrame));
  const before = await leastMegabytes();
  await sleep(STALL_MS);
  return (await leastMegabytes()) - before;
}

/** The time between frames, with the pointer moved before each. */
async function dragFrames({ url, page }) {
  await page.goto(url);
  await page.locator('[data-id="n199"]').waitFor();
  await sleep(1_000);
  const { x, y } = await page.locator('[data-id="n105"]').boundingBox();
  await page.mouse.move(x + 20, y + 8);
  await page.mouse.down();
  await page.mouse.move(x + 30, y + 8, { steps: 3 });
  await page.locator(".react-flow__node.dragging").waitFor();
  return page.evaluate(
    async ([clientX, clientY]) => {
      const times = [];
      for (let step = 0; step <= 120; step++) {
        dispatchEvent(
          new MouseEvent("mousemove", {
            clientX: clientX + 2 * step,
            clientY: clientY + step,
            buttons: 1,
            view: window,
          }),
        );
        times.push(await new Promise(requestAnimationFrame));
      }
      const { x: reached } = document.querySelector('[data-id="n105"]').getBoundingClientRect();
      if (reached < clientX + 150) throw new Error("The node did not follow the pointer.");
      return times.slice(1).map((time, index) => time - times[index]);
    },
    [x + 30, y + 8],
  );
}

const grid = Array.from({ length: 200 }, (_, index) => [
  `n${index}`,
  index < 16 ? { use: "timer" } : { use: "map", from: `n${index - 16}`, with: { expression: "value" } },
]);
const frames = await withEditor(["ui"], Object.fromEntries(grid), dragFrames);
const growth = await withEditor(["run", "--ui"], { camera: { use: "stage-camera" } }, stalledGrowth);
const rates = await withEditor(
  ["run", "--ui"],
  chainFrom({ use: join(import.meta.dirname, "../editor/flood.mjs") }, 5),
  throughput,
);
await browser.close();

export default {
  parts: [
    [
      ["Five filters, flat out", "Objects a second"],
      ["No page open", rates.closed],
      ["Watching an edge", rates.open],
    ],
  ],
  targets: [
    target("Throughput lost to an open page, as the median of pairs", rates.cost, { atMost: 5 }, "%"),
    target("Memory gained while four pages stall", growth, { atMost: 5 }, " MB"),
    target("Median frame while dragging", median(frames), { atMost: 17.5 }, " ms"),
    target("95th percentile of those frames", percentile(frames, 0.95), { atMost: 34 }, " ms"),
  ],
};
