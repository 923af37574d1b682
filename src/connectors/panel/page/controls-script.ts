/** Draws the controls. Whatever the workflow says goes in by `textContent`, and so stays text. */
export const CONTROLS_SCRIPT = `
import { entries, send, start } from "./link.js";

const $ = (selector) => document.querySelector(selector);
const NOTICE_MS = 6000;
const SLIDE_PIXELS = 16;
const widgets = new Map();
let layout;
let linkTrouble = "";
let notice = "";
let noticeTimer;

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function showTrouble() {
  $("#trouble").textContent = [linkTrouble, notice].filter(Boolean).join(" ");
}

function notify(text) {
  notice = text;
  clearTimeout(noticeTimer);
  // What became of a press stays on show for as long as the link is down.
  if (text && !linkTrouble) noticeTimer = setTimeout(notify, NOTICE_MS, "");
  showTrouble();
}

function refresh(name) {
  const widget = widgets.get(name);
  // A control under a finger, or with a move on its way, would jump back.
  if (widget && !widget.isHeld && !widget.pending) widget.show?.(entries[name]?.value);
}

function input(control, value, event, onTaken) {
  const widget = widgets.get(control.name);
  widget.pending = (widget.pending ?? 0) + 1;
  send(control.name, value, event.timeStamp, (taken) => {
    widget.pending--;
    refresh(control.name);
    if (taken) onTaken?.();
    else notify(control.label + (taken === false ? " did not get through in time, and did nothing." : " may not have got through."));
  });
}

function flash(element) {
  navigator.vibrate?.(15);
  element.animate({ filter: ["brightness(2.2)", "none"] }, 300);
}

function card({ label }, reading, ...children) {
  return make("section", {}, make("h2", {}, make("span", { textContent: label }), reading ?? ""), ...children);
}

function placeIn(surface, { clientX, clientY }) {
  const { left, top, width, height } = surface.getBoundingClientRect();
  const fraction = (part) => Math.round(1e4 * Math.min(Math.max(part, 0), 1)) / 1e4;
  return { x: fraction((clientX - left) / width), y: fraction((clientY - top) / height) };
}

function moveDot(dot, { x, y }) {
  Object.assign(dot.style, { left: 100 * x + "%", top: 100 * y + "%" });
  return dot;
}

/** Calls back with every finger that is on the surface, whenever one comes, moves or goes. */
function followFingers(surface, onChange) {
  const fingers = new Map();
  surface.onpointerdown = surface.onpointermove = (event) => {
    if (event.type === "pointerdown") surface.setPointerCapture(event.pointerId);
    else if (!fingers.has(event.pointerId)) return;
    fingers.set(event.pointerId, { id: event.pointerId, ...placeIn(surface, event) });
    onChange([...fingers.values()], event);
  };
  surface.onpointerup = surface.onpointercancel = surface.onlostpointercapture = (event) => {
    if (fingers.delete(event.pointerId)) onChange([...fingers.values()], event);
  };
}

function setHeld(control, isHeld) {
  widgets.get(control.name).isHeld = isHeld;
  refresh(control.name);
}

const WIDGETS = {
  button(control) {
    const element = make("button", { textContent: control.label });
    element.onclick = (event) => input(control, true, event, () => flash(element));
    return { element };
  },

  toggle(control) {
    const state = make("small");
    const element = make("button", { role: "switch" }, control.label, state);
    element.setAttribute("aria-label", control.label);
    element.onclick = (event) => input(control, !entries[control.name].value, event, () => flash(element));
    const show = (isOn) => {
      element.setAttribute("aria-checked", isOn);
      state.textContent = isOn ? "on" : "off";
    };
    return { element, show };
  },

  fader(control) {
    const { min, max, step, unit, label } = control;
    const reading = make("output");
    const slider = make("input", { type: "range", min, max, step: step ?? "any" });
    slider.setAttribute("aria-label", label);
    const show = (value) => {
      slider.value = value;
      slider.style.setProperty("--level", (100 * (value - min)) / (max - min) + "%");
      const digits = Math.min(Math.max(0, step ? (String(step).split(".")[1] ?? "").length : 2 - Math.floor(Math.log10(max - min))), 10);
      const isShare = min === 0 && max === 1 && unit === undefined;
      reading.textContent = isShare ? Math.round(100 * value) + "%" : value.toFixed(digits) + " " + (unit ?? "");
    };
    const move = (value, event) => {
      show(value);
      input(control, value, event);
    };
    // A browser moves the thumb as a finger lands, though that finger may only be about to scroll the page.
    let unsure;
    const trustFinger = (event) => {
      if (!unsure || unsure.scrolls) return;
      if (unsure.value !== undefined) move(unsure.value, event);
      unsure = undefined;
    };
    slider.oninput = (event) => {
      const value = Math.min(Math.max(slider.valueAsNumber, min), max);
      if (!unsure) return move(value, event);
      unsure.value = value;
      show(entries[control.name].value);
    };
    slider.onpointerdown = ({ pointerType, clientX }) => {
      unsure = pointerType === "touch" ? { clientX } : undefined;
      setHeld(control, true);
    };
    slider.onpointermove = (event) => {
      if (Math.abs(event.clientX - unsure?.clientX) > SLIDE_PIXELS) trustFinger(event);
    };
    slider.onpointerup = (event) => {
      trustFinger(event);
      setHeld(control, false);
    };
    slider.onpointercancel = () => {
      if (unsure) unsure.scrolls = true;
      setHeld(control, false);
    };
    for (const type of ["touchend", "touchcancel"]) slider.addEventListener(type, () => (unsure = undefined));
    return { element: card(control, reading, slider), show };
  },

  xy(control) {
    const [reading, dot] = [make("output"), make("i")];
    const surface = make("div", { className: "surface" }, dot);
    const show = (point) => {
      moveDot(dot, point);
      reading.textContent = point.x.toFixed(2) + ", " + point.y.toFixed(2);
    };
    followFingers(surface, ([finger], event) => {
      setHeld(control, finger !== undefined);
      if (!finger) return;
      show(finger);
      input(control, finger, event);
    });
    return { element: card(control, reading, surface), show };
  },

  color(control) {
    const [reading, well] = [make("output"), make("input", { type: "color" })];
    well.setAttribute("aria-label", control.label);
    well.oninput = (event) => input(control, well.value, event);
    const colors = ["#ffffff", "#ffb45a", "#ff0000", "#ffff00", "#00ff00", "#00ffff", "#0000ff", "#ff00ff"];
    const swatches = colors.map((color) => {
      const swatch = make("button", { title: color, onclick: (event) => input(control, color, event) });
      swatch.style.background = color;
      return swatch;
    });
    const show = (color) => {
      reading.textContent = well.value = color;
    };
    return { element: card(control, reading, well, make("div", { className: "swatches" }, ...swatches)), show };
  },

  cues(control) {
    const rows = control.list.map((cue) => {
      const row = make("button", { textContent: cue });
      row.onclick = (event) => input(control, cue, event, () => flash(row));
      return row;
    });
    const list = make("div", { className: "list" }, ...rows);
    let shown;
    const show = (standing) => {
      if (standing === shown) return;
      shown = standing;
      for (const row of rows) row.setAttribute("aria-current", row.textContent === standing);
      const row = rows[control.list.indexOf(standing)];
      if (row) list.scrollTop = row.offsetTop - (list.clientHeight - row.offsetHeight) / 2;
    };
    return { element: card(control, undefined, list), show };
  },

  readout(control) {
    const text = make("output");
    const element = card(control, undefined, text);
    const show = (value) => {
      text.textContent = value || "–";
      element.classList.toggle("long", text.textContent.length > 12);
    };
    return { element, show };
  },

  touch(control) {
    const surface = make("div", { className: "surface" });
    followFingers(surface, (fingers, event) => {
      surface.replaceChildren(...fingers.map((finger) => moveDot(make("i"), finger)));
      send(control.name, fingers.slice(0, 16), event.timeStamp);
    });
    return { element: card(control, undefined, surface) };
  },

  motion(control) {
    const state = make("small", { textContent: "off" });
    const element = make("button", { role: "switch" }, control.label, state);
    const pick = (from, ...axes) => (axes.every((axis) => Number.isFinite(from?.[axis])) ? Object.fromEntries(axes.map((axis) => [axis, from[axis]])) : null);
    let listening;
    let orientation = null;
    const report = (event, acceleration, rotation) => {
      if (!acceleration && !rotation && !orientation) return;
      state.textContent = "sending";
      send(control.name, { acceleration, rotation, orientation }, event.timeStamp);
    };
    const stop = () => {
      listening?.abort();
      listening = undefined;
      state.textContent = "off";
      element.setAttribute("aria-checked", false);
    };
    element.onclick = async () => {
      if (listening) return stop();
      if (!window.DeviceMotionEvent) return notify("This browser gives motion only to a page that is served with TLS.");
      // An iPhone asks its owner, and only during a tap.
      const answer = await DeviceMotionEvent.requestPermission?.().catch(() => "denied");
      if (answer === "denied") return notify("This phone was told not to give its motion.");
      listening ??= new AbortController();
      element.setAttribute("aria-checked", true);
      state.textContent = "no motion yet";
      const { signal } = listening;
      addEventListener("deviceorientation", (event) => (orientation = pick(event, "alpha", "beta", "gamma")), { signal });
      addEventListener("devicemotion", (event) => report(event, pick(event.accelerationIncludingGravity, "x", "y", "z"), pick(event.rotationRate, "alpha", "beta", "gamma")), { signal });
    };
    stop();
    return { element, stop };
  },
};

function build(controls) {
  for (const widget of widgets.values()) widget.stop?.();
  widgets.clear();
  for (const control of controls) {
    const widget = WIDGETS[control.type](control);
    widget.element.classList.add(control.type);
    widget.element.dataset.control = control.name;
    if (control.color) widget.element.style.setProperty("--accent", control.color);
    widgets.set(control.name, widget);
  }
  $("main").replaceChildren(...[...widgets.values()].map(({ element }) => element));
}

function setLink(state, trouble) {
  Object.assign($("#state"), { textContent: state, className: trouble ? "lost" : "live" });
  $("main").inert = Boolean(trouble);
  linkTrouble = trouble;
  notify(notice);
}

// A phone that has dimmed and locked itself misses its cue.
const stayAwake = () => navigator.wakeLock?.request("screen").catch(() => {});
document.addEventListener("visibilitychange", stayAwake);
addEventListener("click", stayAwake, { once: true });

start({
  onWelcome({ title, controls }) {
    document.title = $("h1").textContent = title;
    if (layout !== JSON.stringify(controls)) build(controls);
    layout = JSON.stringify(controls);
    for (const { name } of controls) setHeld({ name }, false);
  },
  onEntries: (names) => names.forEach(refresh),
  onLive: () => setLink("Live", ""),
  onLost(isRefused) {
    if (isRefused) setLink("Refused", "This address is incomplete or out of date. Scan the panel's code again.");
    else setLink("No link", "No link to the show. The controls do nothing until it is back.");
  },
});
`;
