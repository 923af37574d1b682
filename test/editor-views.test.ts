import { createSocket } from "node:dgram";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { toBuffer } from "osc-min";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { freePort } from "./devices/support.ts";
import { inChromium } from "./support/browser.ts";
import { folderWith, jsonLines, tutti } from "./support/command.ts";
import { connectAsPage, startEditor } from "./support/editor.ts";
import { end, eventually } from "./support/mesh.ts";
import { lacksProgram } from "./support/needs.ts";

const OSC = { use: "osc-in", with: { port: 0 } };
const timer = (every) => ({ use: "timer", with: { every } });
const BURST = `export default (length, { emit }) => { for (let n = 1; n <= length; n++) emit(n); };`;

const running = (nodes, files = {}, flags = []) =>
  startEditor(folderWith({ "flow.yaml": { nodes }, ...files }), ["run", "--ui", ...flags]);

/** Gives a function that sends an OSC message to the port that `node` listens on. Numbers go as doubles. */
async function oscSender(editor, node) {
  const [, port] = await editor.waitFor(
    "stderr",
    new RegExp(`${node}: listening for OSC on udp://127.0.0.1:(\\d+)`),
  );
  const socket = createSocket("udp4");
  onTestFinished(() => void socket.close());
  const typed = (value) => (typeof value === "number" ? { type: "double", value } : value);
  return (address, ...args) =>
    new Promise((sent) =>
      socket.send(toBuffer({ address, args: args.map(typed) }), Number(port), "127.0.0.1", sent),
    );
}

const healthOf = async ({ url }) => (await fetch(new URL("/health", url))).json();

test("a run with no time to spare updates a page at most twice a second", async () => {
  const flood = `export default { role: "sensor", *read() { for (let n = 0; ; n++) yield { times: [n], values: [n] }; } };`;
  const page = await connectAsPage(await running({ flood: { use: "./flood.js" } }, { "flood.js": flood }));
  page.tell({ type: "watch", output: "flood.out", peeks: [], plan: false });
  const takenAt = () => page.state.reading.samples.at(-1).at;
  await eventually(() => expect(takenAt()).toBeDefined());
  const [updates, since] = [page.updates, takenAt()];
  await eventually(() => expect(page.updates).toBeGreaterThanOrEqual(updates + 3));
  expect(takenAt() - since).toBeGreaterThan(1_000);
});

describe.skipIf(lacksProgram("chromium"))("what the editor shows of a run", () => {
  const open = inChromium();

  test("numbers are exact, text is quoted, long rows open, and each address has its own line", async () => {
    const editor = await running({ desk: OSC });
    const send = await oscSender(editor, "desk");
    const { page, node, shows } = await open(editor);
    await node("desk").click();
    await shows(".side", "taken nothing in");
    for (let round = 0; round < 3; round++) {
      await send("/pressure", 101325.5);
      await send("/latitude", 51.507351);
    }
    await shows(".plot .legend", "/latitude args.0 51.507351/pressure args.0 101325.5");
    await shows(".value", "51.507351");
    await shows("tr", "/pressure[101325.5]×3");
    await send("/text", "1");
    await send("/number", 1);
    await shows("tr", '/text["1"]');
    await shows("tr", "/number[1]");
    const nine = Array.from({ length: 9 }, (_, index) => (index + 1) / 7);
    await send("/nine", ...nine);
    await page.locator("tr summary").click();
    await page.locator("tr pre").getByText(String(nine[8])).waitFor();
  });

  test("counts are exact, and a flood of new addresses does not evict the busiest", async () => {
    const editor = await running({ desk: OSC });
    const send = await oscSender(editor, "desk");
    const { page, node, shows } = await open(editor);
    await node("desk").click();
    const sendMany = async (count, before, addressOf) => {
      // In batches that any socket's buffer holds.
      for (let sent = 1; sent <= count; sent++) {
        await send(addressOf(sent), sent);
        if (sent % 200 === 0 || sent === count)
          await shows(".tallies", `${(before + sent).toLocaleString("en")} out`);
      }
    };
    await sendMany(1_234, 0, () => "/busy");
    await sendMany(150, 1_234, (n) => `/once/${n}`);
    await shows("tr", "/once/150");
    await shows("tr", "/busy[1234]×1,234");
    expect(await page.locator("[aria-label=Addresses] tr").count()).toBe(100);
  });

  test("the last of a burst stays, through silence and a reload, and a longer one says that it is not the last", async () => {
    const editor = await running(
      {
        desk: OSC,
        length: { use: "pick", from: "desk", with: { path: "args.0" } },
        burst: { use: "./burst.js", from: "length" },
        idle: OSC,
        out: { use: "log-out", from: ["idle", "burst"], with: { path: "out.jsonl" } },
      },
      { "burst.js": BURST },
    );
    const send = await oscSender(editor, "desk");
    // No page is open yet.
    await send("/go", 300);
    const { page, node, shows } = await open(editor);
    await node("burst").click();
    await shows(".value", /^300$/);
    await send("/go", 512);
    await shows(".value", /^512$/);
    await node("burst").locator(".peek").getByText("512").waitFor();
    await shows("[aria-label=Value] h3", /from \d\d:\d\d/);
    await page.reload();
    // An actuator shows what comes by any of its inputs.
    await node("out").click();
    await shows(".value", /^512$/);
    await node("burst").click();
    await shows(".value", /^512$/);
    await send("/go", 10_000);
    await shows("[aria-label=Value] h3", "newer ones went by unseen");
  });

  test("a fusion that matches nothing, and an operator that always throws, show it and fail the health check", async () => {
    const editor = await running(
      {
        tick: timer("50ms"),
        desk: OSC,
        both: { from: ["tick", "desk"], window: "1ms", wait: "50ms" },
        broken: { use: "./broken.js", from: "tick" },
        slow: { from: ["desk", "tick"], window: "1s" },
      },
      { "broken.js": "export default () => { throw { code: 7 }; };" },
    );
    const { page, node, shows } = await open(editor);
    await node("broken").click();
    await shows(".side .alarm", "failing");
    await shows("[aria-label='What it has said']", '{"code":7}');
    await node("both").click();
    await shows(".side .alarm", "matches nothing desk has sent nothing.");
    await shows('[data-id="both"] .flag', "matches nothing");
    expect(await node("both").locator(".rate").textContent()).toBe("0/s");
    expect(await node("both").locator(".flowing").count()).toBe(0);
    await eventually(async () =>
      expect(await healthOf(editor)).toEqual({
        status: "degraded",
        troubles: [
          { workflow: "flow", node: "both", status: "matches nothing" },
          { workflow: "flow", node: "broken", status: "failing" },
        ],
      }),
    );

    // A slow lead has its lanes before its first object, and shows a lone match.
    await node("slow").click();
    await page.locator("[aria-label=Fusion] circle.unused").first().waitFor();
    await (await oscSender(editor, "desk"))("/once", 1);
    await page.locator("[aria-label=Fusion] circle.good").nth(1).waitFor();
  });

  test("a stream that pauses is called silent, and not a wrong clock", async () => {
    const editor = await running({
      a: OSC,
      b: OSC,
      both: { from: ["b", "a"], window: "1ms", wait: "20ms" },
    });
    const [toA, toB] = [await oscSender(editor, "a"), await oscSender(editor, "b")];
    const { node, shows } = await open(editor);
    await node("both").click();
    for (let n = 0; n < 12; n++) await toA("/a", n);
    await shows('[data-id="a"] .peek', "[11]");
    await sleep(300);
    const beat = setInterval(() => toB("/b", 1), 20);
    onTestFinished(() => clearInterval(beat));
    await shows("[aria-label='What it has said']", '"a" has gone silent');
    await shows(".side .alarm", "a has gone silent");
    expect(editor.output.stderr).not.toContain("clocks");
  });

  test("a mistyped address and a broker that is down are named where the values would be", async () => {
    const [port, closed] = [await freePort(), await freePort()];
    const editor = await running({
      right: { use: "osc-in", with: { port, address: "/go" } },
      wrong: { use: "osc-in", with: { port, address: "/fadr" } },
      house: { use: "mqtt-in", with: { url: `mqtt://127.0.0.1:${closed}`, topic: "#" } },
    });
    const { node, shows } = await open(editor);
    await (await oscSender(editor, "wrong"))("/fader", 1);
    await node("wrong").click();
    await shows(".side", 'The first was "/fader"');
    await node("house").click();
    await shows(".side .alarm", "offline");
    await shows("[aria-label='What it has said']", `127.0.0.1:${closed}`);
  });

  test("Hold freezes video, and the pages say so when the run freezes or ends", async () => {
    const editor = await running({
      camera: { use: "stage-camera", with: { width: 64, height: 48, fps: 10 } },
      wall: { use: "monitor", from: "camera", with: { port: 0 } },
    });
    const { page, node, press } = await open(editor);
    const pixelsOf = (canvas) => canvas.evaluate((element) => element.toDataURL());
    const [large, small] = [page.locator('.side canvas[width="64"]'), node("camera").locator("canvas")];
    const moves = async (canvas) => {
      const before = await pixelsOf(canvas);
      await eventually(async () => expect(await pixelsOf(canvas)).not.toBe(before));
    };
    await node("camera").click();
    await moves(large);
    await press("Hold");
    const held = await pixelsOf(large);
    for (let frame = 0; frame < 2; frame++) await moves(small);
    expect(await pixelsOf(large)).toBe(held);
    await press("Hold");
    await moves(large);

    const [, url] = await editor.waitFor("stderr", /showing at (\S+)/);
    const wall = await open({ url });
    const opacity = () => wall.page.locator("canvas").evaluate((canvas) => getComputedStyle(canvas).opacity);
    await eventually(async () => expect(await opacity()).toBe("1"));
    editor.child.kill("SIGSTOP");
    await wall.shows("#alarm", "Nothing new for");
    expect(await opacity()).toBe("0.3");
    await page.locator(".banner.stale").waitFor();
    await end(editor, "SIGKILL");
    await wall.shows("#alarm", "Stopped");
    expect(await opacity()).toBe("0.3");
  });

  test("Plan gives the answer of tutti plan, with the profile on disk, and names what is in the way", async () => {
    const cwd = folderWith({
      "flow.yaml": {
        goal: { atMost: { delay: "2ms" } },
        nodes: {
          rows: { use: "log-in", with: { path: "in.csv" } },
          heavy: { use: "./heavy.js", from: "rows" },
          out: { use: "log-out", from: "heavy" },
        },
      },
      "in.csv": `time,v\n${Array.from({ length: 30 }, (_, row) => `${row / 10},${row}`).join("\n")}\n`,
      "heavy.js":
        "export default (value) => { for (const end = performance.now() + 6; performance.now() < end; ); return value; };",
    });
    expect((await tutti(["profile", "flow.yaml", "--each", "500ms"], { cwd })).status).toBe(0);
    const planned = JSON.parse((await tutti(["plan", "flow.yaml", "--json"], { cwd })).stdout);
    expect(planned.status).toBe("infeasible");
    const { page, press, shows, enter } = await open(await startEditor(cwd));
    await press("Plan");
    await shows(".tile", "Out of reach");
    const missed = `delay at most 2 ms is missed, at ${Number(planned.outcome.delay.toPrecision(4))} ms`;
    await shows("[aria-label='What is in the way']", `${missed}. The bottleneck is heavy.`);
    await press("Use that goal");
    await shows(".tile", "Goal met");

    await enter("delay at most", "2500ms");
    await page.locator('[aria-valuenow="2500"]').press("ArrowRight");
    await page.locator('[aria-valuenow="2550"]').waitFor();
    for (const [label, typed] of [
      ["delay at most", "2,5ms"],
      ["precision at least", "95%"],
    ]) {
      await enter(label, typed);
      await shows(".side .field.wrong", label);
      await shows(".tile", "planned delay");
    }
  });

  test("Plan says that the goal is missed once an operator becomes slow", async () => {
    const pause = `export default {
      params: { ms: { type: "number", default: 0, adjustable: true } },
      process: (value, { params }) => new Promise((done) => setTimeout(done, params.ms, value)),
    };`;
    const flow = {
      goal: { atMost: { delay: "150ms" } },
      nodes: { tick: timer("400ms"), pause: { use: "./pause.js", from: "tick" } },
    };
    const editor = await startEditor(folderWith({ "flow.yaml": flow, "pause.js": pause }), [
      "run",
      "--ui",
      "--no-adapt",
    ]);
    const { node, press, shows, enter } = await open(editor);
    await press("Plan");
    await shows(".tile", "measured delay");
    await shows(".tile", "Goal met");
    await press("Watch");
    await node("pause").click();
    await enter("ms", "380");
    await press("Plan");
    await shows(".tile.bad", "Goal missedthe slowest node is pause");
  });

  test("marks and zones are drawn on the live picture, and take effect", async () => {
    const square = [
      [0.1, 0.1],
      [0.9, 0.1],
      [0.9, 0.9],
      [0.1, 0.9],
    ];
    const editor = await running({
      camera: { use: "stage-camera", with: { width: 64, height: 48, fps: 5 } },
      seen: { use: "map", from: "camera", with: { expression: "{ x: 0.3, y: 0.7 }" } },
      floor: {
        use: "calibrate",
        from: "seen",
        with: {
          picture: square,
          floor: [
            [0, 0],
            [8, 0],
            [8, 8],
            [0, 8],
          ],
        },
      },
      areas: {
        use: "zones",
        from: "floor",
        with: {
          zones: {
            far: [
              [0, 0],
              [8, 2],
            ],
          },
        },
      },
    });
    const { page, node, press, shows, enter } = await open(editor);
    const inFrame = async (x, y) => {
      const box = await page.locator(".sheet").boundingBox();
      return [box.x + x * box.width, box.y + y * box.height];
    };
    const draw = async (name) => {
      await node(name).click();
      await press("Draw on the picture");
      await page.locator('.sheet canvas[width="64"]').waitFor();
    };
    const paramsOf = (name) => parse(editor.saved()).nodes[name].with;
    const near = (pairs) => pairs.map((pair) => pair.map((number) => expect.closeTo(number, 1)));
    const apply = () => page.getByRole("dialog").getByRole("button", { name: "Apply" }).click();

    await draw("areas");
    await page.locator(".sheet .position").waitFor();
    await page.mouse.click(...(await inFrame(0.2, 0.6)));
    await page.mouse.click(...(await inFrame(0.4, 0.8)));
    await enter("The new zone's name", "wings");
    await page.getByLabel("Point 2 of far").hover();
    await page.mouse.down();
    await page.mouse.move(...(await inFrame(0.5, 0.4)), { steps: 3 });
    await page.mouse.up();
    await apply();
    await shows("dialog tr", "wings1 inside");
    expect(paramsOf("areas").zones).toEqual({
      far: near([
        [0, 0],
        [4, 3],
      ]),
      wings: near([
        [1, 5],
        [3, 7],
      ]),
    });
    await page.getByLabel("Point 1 of far").press("3");
    await page.keyboard.press("Escape");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await shows("[aria-label=Probe] h2", "areas");

    await draw("floor");
    await page.mouse.click(...(await inFrame(0.5, 0.3)));
    await enter("Floor x of mark 5", "4.5");
    await apply();
    await eventually(() => expect(paramsOf("floor").floor.slice(4)).toEqual(near([[4.5, 2]])));
    expect(paramsOf("floor").picture).toEqual(near([...square, [0.5, 0.3]]));
    await editor.waitFor("stderr", /The 5 marks fit within/);
  });

  test("a rehearsal is recorded as it runs, and then looped, scrubbed and tuned with the lights off", async () => {
    const lights = createSocket("udp4");
    onTestFinished(() => void lights.close());
    await new Promise((bound) => lights.bind(0, "127.0.0.1", bound));
    let packets = 0;
    lights.on("message", () => packets++);
    const cwd = folderWith({
      "flow.yaml": {
        nodes: {
          tick: timer("50ms"),
          scaled: { use: "./scale.js", from: "tick" },
          lamp: { use: "osc-out", from: "tick", with: { port: lights.address().port, address: "/lamp" } },
        },
      },
      "scale.js": `export default {
        params: { by: { type: "number", default: 1, adjustable: true } },
        process: (value, { params }) => value * params.by,
      };`,
    });
    const editor = await startEditor(cwd, ["run", "--ui"]);
    const { page, node, press, shows, enter } = await open(editor);
    await press("Record");
    await shows(".rehearsal", /0:0[2-9]/);
    await press("End recording");
    await shows(".entries", /Recorded \d+ objects/);
    await press("Stop");
    await shows("[role=status]", "Stopped");
    const [name] = readdirSync(join(cwd, "rehearsals"));
    const plain = folderWith({
      "flow.yaml": { nodes: { tick: timer("50ms"), out: { use: "log-out", from: "tick" } } },
    });
    const replayed = await tutti(["replay", "flow.yaml", join(cwd, "rehearsals", name)], { cwd: plain });
    const ticks = jsonLines(replayed.stdout).map(({ value }) => value);
    expect(ticks.length).toBeGreaterThan(1);
    expect(ticks).toEqual(ticks.map((_, index) => ticks[0] + index));

    packets = 0;
    await page.getByLabel("Loop").check();
    await press("Replay");
    await shows("[role=status]", "Replaying");
    await node("scaled").click();
    await enter("by", "-1");
    await shows(".value", /^-\d+$/);
    expect(editor.output.stderr.match(/ran for/g)).toHaveLength(1);
    await page.getByLabel("Position").fill("1500");
    await shows(".rehearsal", "Loop from 0:01.5");
    await node("tick").click();
    await eventually(async () =>
      expect(Number.parseInt(await page.locator(".tallies").textContent(), 10)).toBeGreaterThan(
        ticks.length / 2,
      ),
    );
    const shown = Number(await page.locator(".value").textContent());
    expect(shown).toBeGreaterThanOrEqual(ticks[0] + 20);
    expect(shown).toBeLessThanOrEqual(ticks.at(-1));
    expect(packets).toBe(0);
    await page.getByLabel("Let lights and devices act").click();
    await eventually(() => expect(packets).toBeGreaterThan(0));
  });
});
