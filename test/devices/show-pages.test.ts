// The panel and the floor view in Chromium, at a phone's size and by touch.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { Packet } from "sacn";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { end, meshIn } from "../support/mesh.ts";
import { findProgram, lacksProgram } from "../support/needs.ts";
import { startReceiver } from "../support/udp.ts";
import { expectLevels, sacnLooks } from "./lights-support.ts";
import { PANEL_ADDRESS, showIn } from "./panel-support.ts";
import { eventually, freePort } from "./support.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const print = (...from) => ({ use: "log-out", from });

describe.skipIf(lacksProgram("chromium"))("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram("chromium") });
  });
  afterAll(() => browser.close());

  async function openPage(address, options = {}) {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const errors = [];
    page.on("pageerror", (error) => errors.push(error));
    onTestFinished(() => context.close().then(() => expect(errors).toEqual([])));
    await page.goto(address);
    await page.waitForSelector("#state.live");
    return page;
  }

  async function openPhone(address) {
    const viewport = { width: 390, height: 844 };
    const page = await openPage(address, {
      viewport,
      hasTouch: true,
      isMobile: true,
      ignoreHTTPSErrors: true,
    });
    const device = await page.context().newCDPSession(page);
    const touch = (type, touchPoints = []) => device.send("Input.dispatchTouchEvent", { type, touchPoints });
    return Object.assign(page, {
      device,
      touch,
      press: (name) => page.tap(`[data-control=${name}]`),
      shows: (name, text) =>
        eventually(async () => expect(await page.innerText(`[data-control=${name}]`)).toMatch(text)),
      /** Moves a finger between two places, given as fractions of an element. */
      async drag(selector, from, to) {
        const box = await page.locator(selector).boundingBox();
        const at = (share) => {
          const [x, y] = [0, 1].map((axis) => from[axis] + share * (to[axis] - from[axis]));
          return [{ x: box.x + x * box.width, y: box.y + y * box.height }];
        };
        await touch("touchStart", at(0));
        for (const share of [0.25, 0.5, 0.75, 1]) await touch("touchMove", at(share));
        await touch("touchEnd");
      },
    });
  }

  test("two phones stay in step with each other and the lights, through a restart", async () => {
    const { port, packets } = await startReceiver();
    const list = [
      { name: "dawn", look: [200] },
      { name: MARKUP, look: [100] },
      { name: "out", look: [10] },
    ];
    const controls = {
      go: { type: "button", label: MARKUP },
      blackout: { type: "toggle", as: "blackout" },
      master: { type: "fader", value: 1, step: 0.5, as: "master" },
      place: "xy",
      list: { type: "cues", list },
      tint: "color",
    };
    const start = showIn({
      desk: { use: "panel", with: { port: await freePort(), title: MARKUP, controls } },
      show: { use: "cues", from: ["desk.go", "desk.list"], with: { list } },
      standing: { use: "panel-out", from: "show.cue", with: { to: "desk.list" } },
      lights: { use: "sacn-out", from: ["show", "desk.master", "desk.blackout"], with: { port } },
      out: print("show.cue"),
    });
    const first = await start("--state", "saved");
    const phones = [await openPhone(first.address), await openPhone(first.address)];
    const [ana, ben] = phones;
    const bothShow = (name, text) => Promise.all(phones.map((phone) => phone.shows(name, text)));
    const bothMark = (cue) =>
      eventually(async () => {
        for (const phone of phones) expect(await phone.innerText("[aria-current=true]")).toBe(cue);
      });

    await ana.press("go");
    await expectLevels(packets, [200]);
    await ben.drag("[type=range]", [0.95, 0.5], [0.5, 0.5]);
    await expectLevels(packets, [100]);
    await ana.drag(".surface", [0.5, 0.5], [0.25, 0.75]);
    await ben.tap("[title='#00ffff']");
    await ben.press("blackout");
    await expectLevels(packets, []);
    await Promise.all([bothMark("dawn"), bothShow("master", "50%"), bothShow("blackout", /on$/)]);

    await first.end("SIGINT");
    for (const phone of phones) await phone.waitForSelector("#trouble:has-text('No link')");
    const button = await ana.locator("[data-control=go]").boundingBox();
    await ana.touchscreen.tap(button.x + 20, button.y + 20);
    const second = await start("--state", "saved");
    expect(second.address).toBe(first.address);
    for (const phone of phones) await phone.waitForSelector("#state.live");
    await Promise.all([
      bothShow("master", "50%"),
      bothShow("place", "0.25, 0.75"),
      bothShow("tint", "#00ffff"),
    ]);
    await bothMark("dawn");
    await ana.press("blackout");
    await bothShow("blackout", /off$/);
    await expectLevels(packets, [100]);
    await ben.press("go");
    await bothMark(MARKUP);
    await expectLevels(packets, [50]);
    await ana.tap(".list button:has-text('out')");
    await bothMark("out");
    await eventually(() => expect([first.values(), second.values()]).toEqual([["dawn"], [MARKUP, "out"]]));
    expect([await ana.locator("img").count(), await ana.innerText("h1")]).toEqual([0, MARKUP]);
  });

  test("a phone follows the panel to another peer, where a blackout and the lights' levels still hold", async () => {
    const { port, packets } = await startReceiver();
    const hosts = ["127.0.0.2", "127.0.0.3"];
    const [token, panelPort] = ["opening-night", await freePort()];
    const controls = { go: "button", blackout: { type: "toggle", as: "blackout" } };
    const list = [{ look: [200] }, { look: [100] }];
    const nodes = {
      desk: {
        use: "panel",
        where: "stage",
        with: { host: `$\{OWN}`, port: panelPort, token, peers: hosts, controls },
      },
      show: { use: "cues", where: "stage", from: "desk.go", with: { list } },
      lights: {
        use: "sacn-out",
        where: "stage",
        from: ["show", "desk.blackout"],
        with: { port, failsafe: [0, 9] },
      },
    };
    const mesh = meshIn({ "show.json": { nodes } });
    const keeper = await mesh.peer();
    const peers = [];
    for (const OWN of hosts) {
      const grants = ["env:OWN", `net:${OWN}:${panelPort}`, `net:127.0.0.1:${port}`].flatMap((grant) => [
        "--allow",
        grant,
      ]);
      peers.push(
        await mesh.peer(["--tag", "stage", ...grants], keeper, {
          env: { OWN, XDG_STATE_HOME: join(mesh.cwd, OWN) },
        }),
      );
    }
    await mesh.succeed(["deploy", "show.json"], keeper);
    const owner = await eventually(
      () =>
        peers.find(({ output }) => PANEL_ADDRESS.test(output.stderr)) ??
        Promise.reject(new Error("no panel yet")),
    );
    const phone = await openPhone(owner.output.stderr.match(PANEL_ADDRESS)[1]);
    await phone.press("go");
    await expectLevels(packets, [200, 9]);
    await phone.press("blackout");
    await expectLevels(packets, []);

    await end(owner, "SIGKILL");
    await phone.waitForSelector("#state.lost");
    const before = packets.splice(0);
    await phone.waitForSelector("#state.live");
    await phone.shows("blackout", /on$/);
    await eventually(() => expect(packets.length).toBeGreaterThan(3));
    await phone.press("blackout");
    await expectLevels(packets, [200, 9]);
    await phone.press("go");
    await expectLevels(packets, [100, 9]);
    // The blackout may have been under way at the crash, and is then played again after the look before it.
    expect(sacnLooks(packets).join(" / ")).toMatch(/^(200,9 \/ )? \/ 200,9 \/ 100,9$/);
    expect(new Set([...before, ...packets].map((bytes) => new Packet(bytes).cid.join())).size).toBe(1);
  });

  /** Stands for a wireless network that keeps what it is given while it is stalled, and delivers it later. */
  async function startRelay(port) {
    const sockets = [];
    let held: (() => void)[] | undefined;
    const forward = (from, to) => {
      const inTurn = (step) => (held ? held.push(step) : step());
      sockets.push(from);
      from.on("data", (data) => inTurn(() => to.write(data))).on("close", () => inTurn(() => to.end()));
      from.on("error", () => {});
    };
    const server = createServer((near) => {
      const far = connect(port, "127.0.0.1");
      forward(near, far);
      forward(far, near);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => {
      server.close();
      for (const socket of sockets) socket.destroy();
    });
    await once(server, "listening");
    return {
      port: server.address().port,
      stall() {
        held = [];
      },
      recover() {
        for (const step of held) step();
        held = undefined;
      },
    };
  }

  test("a press that a stalled network delivers late does nothing, and the phone says so", async () => {
    const port = await freePort();
    const run = await showIn({
      desk: { use: "panel", with: { port, controls: { go: "button", back: "button" } } },
      out: print("desk.go", "desk.back"),
    })();
    const relay = await startRelay(port);
    const phone = await openPhone(run.address.replace(`:${port}`, `:${relay.port}`));
    relay.stall();
    await phone.press("go");
    await phone.waitForSelector("#trouble:has-text('Go may not have got through')");
    await phone.waitForTimeout(1_000);
    relay.recover();
    await run.waitFor("stderr", /took over a second to come/);
    await phone.waitForSelector("#state.live");
    await phone.press("back");
    await eventually(() => expect(run.values()).toEqual(["back"]));
  });

  test("scrolling across a fader leaves it alone, and a tap moves it", async () => {
    const controls = { a: "xy", master: { type: "fader", value: 1 }, go: "button", b: "xy", c: "xy" };
    const run = await showIn({
      desk: { use: "panel", with: { port: 0, controls } },
      out: print("desk.master", "desk.go"),
    })();
    const phone = await openPhone(run.address);
    await phone.drag("[type=range]", [0.2, 0.5], [0.21, -2]);
    await eventually(async () => expect(await phone.evaluate("scrollY")).toBeGreaterThan(0));
    await phone.click("[data-control=go]");
    await eventually(() => expect(run.values()).toEqual([1, "go"]));
    await phone.tap("[type=range]");
    await eventually(() => expect(run.values()[2]).toBeCloseTo(0.5, 1));
  });

  test("over TLS a phone is a sensor of touch and motion, on the run's clock", async () => {
    const run = await showIn({
      desk: { use: "panel", with: { port: 0, tls: true, controls: { pad: "touch", wave: "motion" } } },
      each: { from: ["desk.pad", "desk.wave"], key: "phone" },
      out: print("each"),
    })();
    expect(run.address).toMatch(/^https:/);
    const phone = await openPhone(run.address.replace("#", "?phone=ana#"));
    const before = Date.now();
    const { x, y, width, height } = await phone.locator(".surface").boundingBox();
    await phone.touch(
      "touchStart",
      [0.25, 0.5].map((share, id) => ({ id, x: x + share * width, y: y + height / 2 })),
    );
    await phone.touch("touchEnd");
    await phone.press("wave");
    // The page listens only once the browser has given its permission, and a real phone reports again and again.
    await eventually(async () => {
      await phone.evaluate(
        `dispatchEvent(new DeviceMotionEvent("devicemotion", { accelerationIncludingGravity: { x: 1, y: 2, z: 9 } }))`,
      );
      expect(run.values().at(-1).acceleration).toEqual({ x: 1, y: 2, z: 9 });
    });
    const fingers = run.values().flatMap(({ touches }) => (touches ? [touches.map((touch) => touch.x)] : []));
    expect([fingers[1], fingers.at(-1)]).toEqual([[0.25, 0.5], []]);
    for (const { key, time } of run.lines()) {
      expect(key).toBe("ana");
      expect(Math.abs(time / 1_000 - before)).toBeLessThan(Date.now() - before + 1_000);
    }
  });

  test("the floor view puts a head's beam where aim was told to, in its colour", async () => {
    const position = [1, 0, 5];
    const controls = {
      place: "xy",
      tint: { type: "color", as: "spot.color" },
      level: { type: "toggle", as: "spot.dimmer" },
    };
    const run = await showIn({
      desk: { use: "panel", with: { port: 0, controls } },
      follow: { use: "aim", from: "desk.place", with: { position, area: [8, 6], fixture: "spot" } },
      floor: {
        use: "floor-view",
        from: ["follow", "desk.tint", "desk.level"],
        with: { fixtures: { spot: { type: "head", at: 1, position }, [MARKUP]: { type: "dimmer", at: 9 } } },
      },
    })();
    const [, address] = await run.waitFor("stderr", /lights at (\S+)/);
    const [floor, phone] = [await openPage(address), await openPhone(run.address)];
    // The floor is in the middle of the plan, and the pad starts in its own middle.
    const middle = () =>
      floor.$eval("#plan canvas", (plan) => [
        ...plan.getContext("2d").getImageData(plan.width / 2 + 12, plan.height / 2 + 12, 1, 1).data,
      ]);
    await phone.tap("[title='#00ff00']");
    await phone.press("level");
    await eventually(async () =>
      expect((await middle()).map((level) => level > 150)).toEqual([false, true, false, true]),
    );
    await phone.drag(".surface", [0.5, 0.5], [0.1, 0.1]);
    await eventually(async () => expect((await middle())[1]).toBeLessThan(50));
    expect(await floor.locator("li strong").allInnerTexts()).toEqual(["spot", MARKUP]);
    run.child.kill("SIGSTOP");
    await floor.waitForSelector("#state.stopped").finally(() => run.child.kill("SIGCONT"));
    await floor.waitForSelector("#state.live");
    await run.end("SIGINT");
    await floor.waitForSelector("#state.stopped");
  });
});
