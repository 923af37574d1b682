import type { PageFiles } from "../web/page.ts";

const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tutti monitor</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css">
<header><b>tutti</b><h1></h1><span id="rate"></span><span id="state" role="status">connecting</span></header>
<p id="alarm" role="alert"></p>
<main></main>
<template><section><div class="frames"></div><pre></pre><footer><h2></h2><time></time></footer></section></template>
<script type="module" src="page.js"></script>
</html>
`;

const STYLE = `
:root { color-scheme: dark; font: 15px/1.5 system-ui, sans-serif; background: #0e1014; color: #e8eaf0; }
body { margin: 0; min-height: 100vh; display: flex; flex-direction: column; }
header { display: flex; align-items: baseline; gap: 14px; padding: 12px 20px; border-bottom: 1px solid #252a35; }
header b { color: #f5b84b; letter-spacing: .06em; }
h1, h2 { margin: 0; flex: 1; font: inherit; font-weight: 600; overflow-wrap: anywhere; }
#rate, #state, time { color: #9aa3b5; font-size: 13px; font-variant-numeric: tabular-nums; }
#state::before { content: "●"; margin-right: 6px; }
#state.live { color: #5ad691; }
#alarm { margin: 0; padding: 14px 20px; font-size: 28px; font-weight: 600; text-align: center; background: #f5b84b; color: #0e1014; }
#alarm:empty { display: none; }
#alarm:not(:empty) + main canvas, #alarm.stopped + main pre { filter: grayscale(1); opacity: .3; }
#alarm.stopped { background: #ff7585; }
main { flex: 1; display: flex; flex-wrap: wrap; gap: 16px; padding: 20px; justify-content: center; align-content: center; }
main:empty::before { content: "Waiting for the first value"; color: #9aa3b5; }
section { display: flex; flex-direction: column; min-width: 260px; max-width: 100%; overflow: hidden;
  background: #171a21; border: 1px solid #252a35; border-radius: 10px; }
.frames { display: flex; gap: 2px; justify-content: center; }
canvas { min-width: 0; max-width: 100%; object-fit: contain; background: #000; }
section:only-child canvas { height: min(100vh - 140px, 70vw); }
section:only-child:has(pre:not(:empty)) canvas { height: min(60vh, 70vw); }
pre { flex: 1; margin: 0; padding: 16px; font: 15px/1.6 ui-monospace, monospace; white-space: pre-wrap; overflow-wrap: anywhere; }
pre:empty { display: none; }
pre.short { font-size: 40px; text-align: center; }
footer { display: flex; align-items: baseline; gap: 16px; padding: 6px 16px; border-top: 1px solid #252a35; }
`;

const SCRIPT = `
const main = document.querySelector("main");
const sections = new Map();
const images = new WeakMap();
let count = 0;
let countBefore;
let state = "connecting";
let changedAt;
// A value stands for as long as its sensor is quiet, but a picture that stands still would pass for a live one.
const STILL_AFTER_SECONDS = { picture: 3, value: 30 };

function showState() {
  const seconds = Math.floor((performance.now() - changedAt) / 1000);
  const isStill = seconds >= STILL_AFTER_SECONDS[main.querySelector("canvas") ? "picture" : "value"];
  const word = state === "live" && isStill ? "still" : state;
  const alarms = { stopped: "Stopped: Tutti is not answering", still: "Nothing new for " + seconds + " s" };
  Object.assign(document.querySelector("#state"), { textContent: word, className: word });
  Object.assign(document.querySelector("#alarm"), { textContent: alarms[word] ?? "", className: word });
}

function setState(next) {
  state = next;
  showState();
}

function draw(canvas, { name, width, height, format }, bytes) {
  if (!images.has(canvas) || canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
    images.set(canvas, new ImageData(width, height));
  }
  canvas.title = name;
  const image = images.get(canvas);
  const pixels = image.data;
  const step = format === "rgb24" ? 1 : 0;
  for (let from = 0, to = 0; to < pixels.length; from += 2 * step + 1, to += 4) {
    pixels[to] = bytes[from];
    pixels[to + 1] = bytes[from + step];
    pixels[to + 2] = bytes[from + 2 * step];
    pixels[to + 3] = 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function sectionFor(key) {
  if (!sections.has(key)) {
    sections.set(key, document.querySelector("template").content.firstChild.cloneNode(true));
    const keys = [...sections.keys()].sort((a, b) => a.localeCompare(b, undefined, { numeric: true }));
    main.append(...keys.map((key) => sections.get(key)));
  }
  return sections.get(key);
}

function showCard({ key, time, text, frames }, pixels) {
  const section = sectionFor(key);
  const holder = section.querySelector(".frames");
  while (holder.children.length > frames.length) holder.lastChild.remove();
  while (holder.children.length < frames.length) holder.append(document.createElement("canvas"));
  frames.forEach((frame, index) => draw(holder.children[index], frame, pixels.shift()));
  const isShort = frames.length === 0 && /^[^:\\n]{1,12}$/.test(text);
  Object.assign(section.querySelector("pre"), { textContent: text, className: isShort ? "short" : "" });
  section.querySelector("h2").textContent = key;
  // Times before 2000 count from a sensor's own zero.
  const when = time > 946e12 ? new Date(time / 1000).toLocaleTimeString() : (time / 1e6).toFixed(2) + " s";
  section.querySelector("time").textContent = [...frames.map((f) => f.width + "×" + f.height), when].join(" · ");
}

function show(update, pixels) {
  count = update.count;
  countBefore ??= count;
  document.title = update.node + " · Tutti";
  document.querySelector("h1").textContent = update.node;
  for (const [key, section] of sections) {
    if (update.keys.includes(key)) continue;
    section.remove();
    sections.delete(key);
  }
  for (const card of update.cards) showCard(card, pixels);
  if (update.cards.length > 0) changedAt = performance.now();
  showState();
}

function connect() {
  const socket = new WebSocket("ws://" + location.host);
  const pixels = [];
  socket.binaryType = "arraybuffer";
  socket.onopen = () => setState("live");
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return pixels.push(new Uint8Array(data));
    show(JSON.parse(data), pixels);
    // A hidden tab draws no animation frames, and so is sent nothing.
    requestAnimationFrame(() => socket.readyState === WebSocket.OPEN && socket.send("next"));
  };
  socket.onclose = () => {
    setState("stopped");
    countBefore = undefined;
    setTimeout(connect, 1000);
  };
}

// A hidden tab hears nothing, and would then take all that came meanwhile for one second's.
addEventListener("visibilitychange", () => (countBefore = undefined));
setInterval(() => {
  const isCounting = countBefore !== undefined;
  document.querySelector("#rate").textContent = isCounting ? count - countBefore + " a second" : "";
  if (isCounting) countBefore = count;
  showState();
}, 1000);
connect();
`;

export const PAGE_FILES: PageFiles = new Map([
  ["/", { type: "text/html", text: HTML }],
  ["/page.css", { type: "text/css", text: STYLE }],
  ["/page.js", { type: "text/javascript", text: SCRIPT }],
]);
