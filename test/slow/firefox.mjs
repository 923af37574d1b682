// Takes the editor's main paths in an ordinary Firefox, such as Debian's firefox-esr. Needs Linux, and a build.
//
//   node test/slow/firefox.mjs [FOLDER FOR SCREENSHOTS]
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { fromBuffer, toBuffer } from "osc-min";
import puppeteer from "puppeteer-core";

const COMMAND = fileURLToPath(new URL("../../dist/tutti.js", import.meta.url));
const PATIENCE_MS = 90_000;

// Firefox calls its makers' servers as it starts, so all of this runs in a network with only loopback in it.
if (!process.env.ISOLATED_FIREFOX) {
  const found = spawnSync("sh", ["-c", "command -v firefox-esr || command -v firefox"], { encoding: "utf8" });
  assert.equal(found.status, 0, "Firefox is missing. On Debian: apt-get install firefox-esr");
  const again = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...process.argv];
  const env = { ...process.env, ISOLATED_FIREFOX: found.stdout.trim() };
  process.exit(
    spawnSync("unshare", ["--map-root-user", "--net", ...again], { stdio: "inherit", env }).status ?? 1,
  );
}

const [pictures] = process.argv.slice(2);
const cwd = mkdtempSync(join(tmpdir(), "tutti-firefox-"));
const saved = (name = "new.yaml") => readFileSync(join(cwd, name), "utf8");
const env = { ...process.env, HOME: cwd, XDG_STATE_HOME: cwd };
const editor = spawn(process.execPath, [COMMAND, "ui", "new.yaml"], { cwd, env });
const socket = createSocket("udp4").bind(9001, "127.0.0.1");
const troubles = [];
let browser;
let page;

const shows = (selector, text) =>
  page.waitForFunction(
    (within, sought) =>
      [...document.querySelectorAll(within)].find((each) => each.textContent.includes(sought)),
    { polling: 100 },
    selector,
    text,
  );
const press = (name) =>
  page.locator(`::-p-xpath(//button[normalize-space()="${name}" or @aria-label="${name}"])`).click();
const node = (name) => `.react-flow__node[data-id="${name}"]`;
const choose = (name) => page.locator(`${node(name)} strong`).click();

async function holding(key, act) {
  await page.keyboard.down(key);
  await act();
  await page.keyboard.up(key);
}

const control = (key) => holding("Control", () => page.keyboard.press(key));

async function enter(label, text) {
  await page.locator(`::-p-xpath(//*[@id=//label[.="${label}"]/@for or @aria-label="${label}"])`).click();
  await control("a");
  await page.keyboard.type(`${text}\n`);
}

async function drag(from, to) {
  await page.locator(from).hover();
  await page.mouse.down();
  const { x, y } = await (await page.$(to)).clickablePoint();
  await page.mouse.move(x, y, { steps: 4 });
  await page.mouse.up();
}

async function save() {
  await shows(".brand", "Edited");
  await control("s");
  await shows(".brand", "Saved");
}

async function expectEcho(address) {
  const heard = once(socket, "message", { signal: AbortSignal.timeout(PATIENCE_MS) });
  socket.send(toBuffer({ address: "/fader", args: [0.5] }), 9000, "127.0.0.1");
  assert.equal(fromBuffer((await heard)[0]).address, address);
}

async function openTab(url) {
  page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => troubles.push(error));
  await page.goto(url);
}

const STEPS = {
  async "builds OSC in to OSC out with the mouse, and runs it"() {
    await shows(".examples", "show");
    await press("osc-out");
    await press("osc-in");
    await press("Allow");
    await drag(`${node("osc-in")} .source`, `${node("osc-out")} .target`);
    await press("Run");
    await shows("[role=status]", "Running");
    await expectEcho("/light/level");
  },
  async "changes a parameter while it runs, and watches"() {
    await choose("osc-out");
    await enter("address", "/other");
    await save();
    await press("Watch");
    await choose("osc-in");
    await expectEcho("/other");
    await shows(".side", "/fader");
  },
  async "plots values, records them, and replays them"() {
    await press("Record");
    await shows(".rehearsal", "End recording");
    for (let times = 0; times < 3; times++) await expectEcho("/other");
    await shows(".plot .legend", "/fader args.0 0.5");
    await press("Stop");
    await shows(".entries", "Recorded 3 objects");
    await press("Replay");
    await shows(".entries", "The replay has ended");
    await shows(".side", "[0.5]×3");
    await press("Run");
    await shows("[role=status]", "Running");
  },
  async "refuses a limit that cannot be read"() {
    await press("Plan");
    await enter("delay at most", "2,5ms");
    await shows(".field.wrong", "delay at most");
  },
  async "completes text, and keeps the draft over a reload and in a second tab"() {
    await press("Edit as text");
    await page.locator(".cm-content").click();
    await control("End");
    await page.keyboard.type("  wave:\nuse: sign");
    await page.locator("::-p-xpath(//li[@role='option'][.='signal'])").click();
    await press("Edit as text");
    await shows(node("wave"), "signal");
    await page.reload();
    await shows(node("wave"), "signal");
    await openTab(page.url());
    await press("Edit");
    await shows(node("wave"), "signal");
  },
  async "shows a clash with an edit from outside"() {
    writeFileSync(join(cwd, "new.yaml"), `${saved()}  tick: { use: timer }\n`);
    await shows(".clash", "tick");
    await press("Keep both");
    await save();
    assert.match(saved(), /wave:\n {4}use: signal\n {2}tick:/);
  },
  async "makes a sub-workflow, opens it, and undoes"() {
    await choose("wave");
    await holding("Control", () => choose("tick"));
    await shows("h3", "2 nodes");
    await press("Make a sub-workflow");
    await press("Open the sub-workflow");
    await choose("wave");
    await page.keyboard.press("Delete");
    await page.waitForSelector(node("wave"), { hidden: true });
    await control("z");
    await save();
    assert.match(saved("part.yaml"), /wave:.*tick:/s);
    await press("Stop");
    await shows("[role=status]", "Stopped");
  },
};

try {
  const url = await new Promise((resolve, reject) => {
    editor.once("exit", () => reject(new Error("The editor did not start. Run npm run build.")));
    editor.stderr.on("data", (text) => {
      const [, printed] = /The editor is at (\S+)/.exec(text) ?? [];
      if (printed) resolve(printed);
    });
  });
  const defaultViewport = { width: 1440, height: 860 };
  const executablePath = process.env.ISOLATED_FIREFOX;
  browser = await puppeteer.launch({
    browser: "firefox",
    executablePath,
    defaultViewport,
    env,
    timeout: PATIENCE_MS,
  });
  await openTab(url);
  for (const [index, [name, step]] of Object.entries(STEPS).entries()) {
    await step().finally(
      () => pictures && page.screenshot({ path: join(pictures, `firefox-${index + 1}.png`) }),
    );
    assert.deepEqual(troubles, []);
    console.log(`ok: ${name}`);
  }
  console.log(`All passed in ${await browser.version()}.`);
} finally {
  await browser?.close();
  socket.close();
  editor.kill("SIGKILL");
  rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
}
