import type { PageFiles } from "../web/page.ts";

const HTML = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Tutti lights</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="page.css">
<header><b>tutti</b><h1></h1><span id="state" role="status">connecting</span></header>
<main>
<div id="plan"><canvas role="img" aria-label="The floor, seen from above"></canvas></div>
<aside><ul id="lights"></ul><div id="universes"></div></aside>
</main>
<template id="light"><li><i></i><strong></strong><small></small><span></span></li></template>
<template id="universe"><figure><figcaption></figcaption><canvas width="512" height="64"></canvas></figure></template>
<script type="module" src="page.js"></script>
</html>
`;

const STYLE = `
:root { color-scheme: dark; font: 15px/1.5 system-ui, sans-serif; background: #08090c; color: #e8eaf0; }
body { margin: 0; height: 100dvh; display: flex; flex-direction: column; }
header { display: flex; align-items: baseline; gap: 14px; padding: 12px 20px; border-bottom: 1px solid #252a35; }
header b { color: #f5b84b; letter-spacing: .06em; }
h1 { margin: 0; flex: 1; font: inherit; font-weight: 600; }
#state, small, figcaption { color: #9aa3b5; font-size: 13px; }
#state::before { content: "●"; margin-right: 6px; }
#state.live { color: #5ad691; }
#state.stopped { color: #ff7b72; }
body:has(.stopped) main { opacity: .35; filter: grayscale(1); }
main { flex: 1; min-height: 0; display: flex; }
#plan { flex: 1; min-width: 0; min-height: 0; position: relative; }
#plan canvas { position: absolute; width: 100%; height: 100%; }
aside { flex: 0 0 270px; padding: 8px 16px; overflow: auto; background: #0e1014; border-left: 1px solid #252a35; }
ul, figure { margin: 0; padding: 0; }
li { display: flex; align-items: center; gap: 10px; padding: 7px 0; font-variant-numeric: tabular-nums; }
li i { flex: none; width: 16px; height: 16px; border-radius: 50%; border: 1px solid #4a5263; }
li strong { flex: 1; font-weight: 500; overflow-wrap: anywhere; }
li span { width: 3em; text-align: right; }
figure { margin: 12px 0; }
figure canvas { width: 100%; height: 48px; background: #171a21; border-radius: 4px; }
@media (max-width: 700px) { main { flex-direction: column; } aside { flex-basis: 35%; border-left: 0; } }
`;

const SCRIPT = `
const $ = (selector) => document.querySelector(selector);
const canvas = $("#plan canvas");
const pen = canvas.getContext("2d");
const MARGIN = 44;
// Tutti sends a picture each second at least. A frozen process or a dead link closes no socket.
const SILENT_AFTER_MS = 3000;
let picture;
let silence;

const rgba = (color, alpha) => "rgb(" + color.join(" ") + " / " + alpha + ")";

function trace(points) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.closePath();
}

function circle([x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function drawFloor([width, depth], place) {
  trace([[0, 0], [width, 0], [width, depth], [0, depth]].map(place));
  Object.assign(pen, { fillStyle: "#12151b", strokeStyle: "#394052", lineWidth: 1 });
  pen.fill();
  pen.stroke();
  const step = 10 ** Math.max(0, Math.ceil(Math.log10(Math.max(width, depth) / 40)));
  Object.assign(pen, { fillStyle: "#6b7488", strokeStyle: "#1d222c" });
  for (let x = step; x < width; x += step) trace([[x, 0], [x, depth]].map(place)), pen.stroke();
  for (let y = step; y < depth; y += step) trace([[0, y], [width, y]].map(place)), pen.stroke();
  const [x, y] = place([width / 2, depth]);
  pen.fillText(width + " × " + depth + " m", x, y + 22);
}

function drawBeam({ position, color, brightness, centre, outline, hitsFloor }, place) {
  // The eye sees a low level as brighter than it is.
  const strength = brightness ** 0.7;
  const [from, middle, edge] = [place(position), place(centre), outline.map(place)];
  const heading = Math.atan2(middle[1] - from[1], middle[0] - from[0]);
  const aside = ([x, y]) => Math.sin(Math.atan2(y - from[1], x - from[0]) - heading);
  const sides = edge.toSorted((a, b) => aside(a) - aside(b));
  const radius = Math.max(...edge.map(([x, y]) => Math.hypot(x - middle[0], y - middle[1])));
  if (Math.hypot(middle[0] - from[0], middle[1] - from[1]) > radius / 2) {
    const haze = pen.createLinearGradient(...from, ...middle);
    haze.addColorStop(0, rgba(color, 0.35 * strength));
    haze.addColorStop(1, rgba(color, 0));
    trace([from, sides[0], sides.at(-1)]);
    pen.fillStyle = haze;
    pen.fill();
  }
  if (!hitsFloor) return;
  const pool = pen.createRadialGradient(...middle, 0, ...middle, radius);
  pool.addColorStop(0, rgba(color, 0.85 * strength));
  pool.addColorStop(0.6, rgba(color, 0.6 * strength));
  pool.addColorStop(1, rgba(color, 0.12 * strength));
  trace(edge);
  pen.fillStyle = pool;
  pen.fill();
}

function label(text, [x, y], below) {
  Object.assign(pen, { fillStyle: "#e8eaf0", strokeStyle: "#08090cb0", lineWidth: 3 });
  pen.strokeText(text, x, y + below);
  pen.fillText(text, x, y + below);
}

function drawPlan() {
  const { area, lights, marks } = picture;
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "13px system-ui", textAlign: "center", lineJoin: "round" });
  const span = (axis) => {
    const all = [0, area[axis], ...lights.map(({ position }) => position[axis])];
    return [Math.min(...all), Math.max(...all)];
  };
  const [[left, right], [top, bottom]] = [span(0), span(1)];
  const scale = Math.max(Math.min((width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top)), 0.01);
  const place = ([x, y]) => [width / 2 + (x - (left + right) / 2) * scale, height / 2 + (y - (top + bottom) / 2) * scale];
  drawFloor(area, place);
  pen.globalCompositeOperation = "screen";
  for (const light of lights) if (light.brightness > 0) drawBeam(light, place);
  pen.globalCompositeOperation = "source-over";
  for (const { name, position, color, brightness } of lights) {
    const [x, y] = place(position);
    pen.beginPath();
    pen.roundRect(x - 8, y - 8, 16, 16, 4);
    Object.assign(pen, { fillStyle: rgba(color.map((level) => level * brightness), 1), strokeStyle: "#9aa3b5", lineWidth: 1.5 });
    pen.fill();
    pen.stroke();
    if (lights.length <= 60) label(name, [x, y], -15);
  }
  for (const { x, y, label: text } of marks) {
    circle(place([x, y]), 7);
    Object.assign(pen, { fillStyle: "#08090c", strokeStyle: "#ffffff", lineWidth: 2 });
    pen.fill();
    pen.stroke();
    label(text, place([x, y]), 24);
  }
}

function fillList(holder, template, items, fill) {
  while (holder.children.length > items.length) holder.lastChild.remove();
  while (holder.children.length < items.length) holder.append($(template).content.cloneNode(true));
  items.forEach((item, index) => fill(item, ...holder.children[index].children));
}

function show() {
  document.title = picture.node + " · Tutti";
  $("h1").textContent = picture.node;
  drawPlan();
  fillList($("#lights"), "#light", picture.lights, (light, swatch, name, angles, level) => {
    swatch.style.background = rgba(light.color, light.brightness ** 0.7);
    name.textContent = light.name;
    angles.textContent = light.pan === undefined ? "" : Math.round(light.pan) + "° " + Math.round(light.tilt) + "°";
    level.textContent = Math.round(100 * light.brightness) + "%";
  });
  fillList($("#universes"), "#universe", picture.universes, ({ number, levels }, caption, bars) => {
    const count = levels.length / 2;
    caption.textContent = "Universe " + number + ", channels 1 to " + count;
    const barPen = bars.getContext("2d");
    const step = bars.width / Math.max(count, 16);
    barPen.clearRect(0, 0, bars.width, bars.height);
    barPen.fillStyle = "#f5b84b";
    for (let index = 0; index < count; index++) {
      const level = Number.parseInt(levels.substr(2 * index, 2), 16) / 255;
      barPen.fillRect(index * step, bars.height, step > 4 ? step - 2 : step, -level * bars.height);
    }
  });
}

function connect() {
  const socket = new WebSocket("ws://" + location.host);
  const setState = (state) => $("#state").className === state || Object.assign($("#state"), { textContent: state, className: state });
  socket.onmessage = ({ data }) => {
    setState("live");
    clearTimeout(silence);
    silence = setTimeout(setState, SILENT_AFTER_MS, "stopped");
    picture = JSON.parse(data);
    show();
    requestAnimationFrame(() => socket.readyState === WebSocket.OPEN && socket.send("next"));
  };
  socket.onclose = () => {
    setState("stopped");
    setTimeout(connect, 1000);
  };
}

addEventListener("resize", () => picture && drawPlan());
connect();
`;

export const PAGE_FILES: PageFiles = new Map([
  ["/", { type: "text/html", text: HTML }],
  ["/page.css", { type: "text/css", text: STYLE }],
  ["/page.js", { type: "text/javascript", text: SCRIPT }],
]);
