import { createSocket } from "node:dgram";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { toBuffer } from "osc-min";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { lacksMosquitto, startBroker } from "./devices/broker.ts";
import { inChromium } from "./support/browser.ts";
import { folderWith } from "./support/command.ts";
import { startEditor } from "./support/editor.ts";
import { end, eventually } from "./support/mesh.ts";
import { lacksProgram } from "./support/needs.ts";

const TUNABLE = `# Keep this comment.
goal: { atMost: { delay: 9000ms } }
nodes:
  wave:
    use: signal
    with: { shape: constant,   amplitude: 2 }
  sized:
    use: map
    from: wave
    behaviors:
      fine: { with: { expression: value * 100 }, precision: 1, delay: 8000 }
      coarse: { with: { expression: value * 10 }, precision: 0.5, delay: 1000 }
`;

describe.skipIf(lacksProgram("chromium"))("the editor in Chromium", () => {
  const open = inChromium();

  test("builds a fusion from nothing, runs it, and changes it while it runs", async () => {
    const editor = await startEditor(folderWith());
    const { page, node, press, shows, enter } = await open(editor);
    await shows("h2", "Start with a sensor");
    await enter("Search operators", "signal");
    await page.getByLabel("shape").selectOption("constant");
    await enter("Search operators", "fusion");
    await shows(".box .error", "fuses two or more inputs");
    await enter("Search operators", "timer");
    await enter("every", "20ms");
    await node("timer").locator(".source").dragTo(node("fusion").locator(".target"));
    await press("Run");
    await shows("[role=status]", "Running");
    expect(parse(editor.saved()).nodes).toEqual({
      signal: { use: "signal", with: { shape: "constant" } },
      fusion: { from: ["signal", "timer"], window: "40ms" },
      timer: { use: "timer", with: { every: "20ms" } },
    });

    await press("Watch");
    await node("fusion").click();
    await shows(".value", /signal: 1, timer: \d+/);
    await page.locator(".chart .match").first().waitFor({ state: "attached" });
    await shows("[aria-label=Trace]", "timer");
    await page.getByLabel("Edge from signal to fusion").dispatchEvent("click");
    await shows(".value", /^1$/);
    await enter("amplitude", "7");
    await shows(".value", /^7$/);

    await press("Edit");
    await node("fusion").click();
    await enter("Search operators", "pick");
    await enter("path", "signal");
    await press("Apply");
    await node("pick").locator(".peek").getByText("7", { exact: true }).waitFor();
    expect(editor.output.stderr).not.toContain("ran for");

    await node("pick").click();
    await page.keyboard.press("Delete");
    await node("pick").waitFor({ state: "detached" });
    await page.keyboard.press("Control+z");
    await shows(".brand", "Saved");
    await node("timer").dragTo(page.locator(".canvas"), { targetPosition: { x: 200, y: 100 }, steps: 5 });
    await page.keyboard.press("Control+s");
    await eventually(() => expect(editor.saved()).toMatch(/ui: \{ x: -?\d+, y: -?\d+ \}/));
    await press("Stop");
    await shows("[role=status]", "Stopped");
  });

  test("plans again as the goal is dragged, and keeps the file as it was written", async () => {
    const cwd = folderWith({ "flow.yaml": TUNABLE });
    const editor = await startEditor(cwd, ["run", "--ui", "--no-adapt"]);
    const { page, node, press, shows, enter } = await open(editor);
    await shows(".peek", /^200$/);
    await press("Plan");
    await shows(".choices [aria-current=true]", "fine");
    await page
      .locator(".grip")
      .dragTo(page.locator(".frontier"), { force: true, targetPosition: { x: 300, y: 100 } });
    await shows(".choices [aria-current=true]", "coarse");
    await shows(".entries", "sized → coarse");
    await press("fine");
    await shows(".choices [aria-current=true]", "fine");
    while (await page.getByLabel("Undo").isEnabled()) await press("Undo");

    await press("Edit");
    await node("wave").click();
    await enter("amplitude", "3");
    await press("Save");
    await eventually(() => expect(editor.saved()).toBe(TUNABLE.replace("amplitude: 2", "amplitude: 3")));

    await enter("amplitude", "4");
    writeFileSync(join(cwd, "flow.yaml"), `${TUNABLE}  theirs: { from: wave }\n`);
    await press("Take theirs");
    await node("theirs").waitFor();
    await end(editor);
    await shows(".banner", "not answering");
  });

  test("lists OSC addresses, shows names and values as text, and draws frames and sound", async () => {
    const markup = "<img src=x>";
    const nodes = {
      [`a${markup}`]: { use: "osc-in", with: { port: 0 } },
      camera: { use: "stage-camera", with: { width: 64, height: 48, fps: 5 } },
      ears: { use: "stage-microphones" },
    };
    const editor = await startEditor(folderWith({ "flow.yaml": { nodes } }), ["run", "--ui"]);
    const [, port] = await editor.waitFor("stderr", /udp:\/\/127\.0\.0\.1:(\d+)/);
    const socket = createSocket("udp4");
    onTestFinished(() => void socket.close());
    socket.send(toBuffer({ address: "/fader/1", args: [markup] }), Number(port), "127.0.0.1");
    const { page, node, shows } = await open(editor);
    await node(`a${markup}`).click();
    await shows("tr", `/fader/1["${markup}"]`);
    expect(await page.locator("main img").count()).toBe(0);
    await node("camera").click();
    await page.locator('.side canvas[width="64"]').waitFor();
    await node("ears").click();
    await shows("[aria-label='Sound levels']", "dB");

    await (await open({ url: editor.url.split("?")[0] })).shows("h2", "needs its token");
  });

  test("takes a node that is dragged from the palette, and edits as text", async () => {
    const text = "nodes:\n  wave:\n    use: signal\n    with:\n      shape: constant\n      amplitude: 2";
    const editor = await startEditor(folderWith({ "flow.yaml": text }), ["run", "--ui"]);
    const { page, node, press, shows } = await open(editor);
    await shows(".peek", /^2$/);
    await press("Edit as text");
    await page.getByLabel("The workflow's text").press("Control+End");
    await page.keyboard.type("5\nrate: ]");
    await page.keyboard.press("Control+s");
    await shows(".banner", "not valid YAML");
    await shows(".cm-lintRange-error", "rate");
    await page.locator(".mistake").click();
    await page.keyboard.press("End");
    await page.keyboard.press("Backspace");
    await page.keyboard.type("20");
    await page.getByRole("button", { name: "Apply" }).waitFor();
    expect(editor.output.stderr).not.toContain("Reloaded");
    await press("Apply");
    await press("Edit as text");
    await shows(".peek", /^25$/);
    expect(editor.saved()).toBe(`${text}5\n      rate: 20`);

    const canvas = page.locator(".canvas");
    await page.getByRole("button", { name: "smooth" }).dragTo(canvas, { targetPosition: { x: 700, y: 550 } });
    const [frame, box] = [await canvas.boundingBox(), await node("smooth").boundingBox()];
    expect(box.x + box.width / 2 - frame.x).toBeCloseTo(700, -1.5);
    expect(box.y + 20 - frame.y).toBeCloseTo(550, -1.5);
    await shows("small code", "args.0");
    await press("Edit as text");
    await page.getByLabel("The workflow's text").press("Control+z");
    await shows(".brand", "Saved");
  });

  test.skipIf(lacksMosquitto())("lists MQTT topics", async () => {
    const { url, publish } = await startBroker();
    const nodes = { house: { use: "mqtt-in", with: { url, topic: "#" } } };
    const editor = await startEditor(folderWith({ "flow.yaml": { nodes } }), ["run", "--ui"]);
    await editor.waitFor("stderr", /connected to/);
    publish("hall/lux", "40");
    publish("hall/lux", "41");
    const { node, shows } = await open(editor);
    await node("house").click();
    await shows("[aria-label=Topics] tr", "hall/lux41×2");
    publish("hall/note", "long ".repeat(20));
    await shows("[aria-label=Topics] tr", /^hall\/note"long .*….*×1$/);
  });
});
