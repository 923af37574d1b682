import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { inChromium } from "./support/browser.ts";
import { folderWith, tutti } from "./support/command.ts";
import { startEditor } from "./support/editor.ts";
import { end, eventually } from "./support/mesh.ts";
import { lacksProgram } from "./support/needs.ts";
import { startReceiver } from "./support/udp.ts";

const WAVE = `# A wave.
nodes:
  wave:
    use: signal
    with:
      shape: constant
      amplitude: 2
  tick: { use: timer, with: { every: 1s } }
`;
const COMMENTED = `nodes:
  dark: &source { use: signal }
  twin: *source
  door: { use: timer }
  both:
    from: # in order
      - dark # the sensor
      # then
      - door # the switch
    window: 40ms
    lead: door
  lamp:
    use: map
    from: both
    with:
      expression: | # on by day
        not
        value
`;

describe.skipIf(lacksProgram("chromium"))("editing in Chromium", () => {
  const open = inChromium();

  async function edit(text, args = undefined, files = {}) {
    const cwd = folderWith({ ...(text && { "flow.yaml": text }), ...files });
    const editor = await startEditor(cwd, args);
    const tab = await open(editor);
    await tab.press("Edit");
    const saves = async (name = undefined) => {
      await tab.shows(".brand", "Edited");
      await tab.page.keyboard.press("Control+s");
      await tab.shows(".brand", "Saved");
      return editor.saved(name);
    };
    return { ...tab, cwd, editor, saves, write: (changed) => writeFileSync(join(cwd, "flow.yaml"), changed) };
  }

  test("an edit from outside is merged, outlasts Undo, and is shown beside the draft where they clash", async () => {
    const { page, press, shows, write, saves } = await edit(WAVE);
    await press("Edit as text");
    await page.getByLabel("The workflow's text").press("Control+End");
    await page.keyboard.type("# mine");
    write(WAVE.replace("A wave", "Their wave"));
    await shows(".cm-line", "Their wave");
    await press("Undo");
    await shows(".brand", "Saved");
    await press("Redo");
    const merged = `${WAVE.replace("A wave", "Their wave")}# mine`;
    expect(await saves()).toBe(merged);

    await page.getByLabel("The workflow's text").press("Control+End");
    await page.keyboard.type(" alone");
    write(`${merged} and theirs`.replace("1s", "2s"));
    await shows(".clash", /# mine alone.*# mine and theirs/);
    await page.keyboard.press("Control+s");
    await shows(".banner", "First choose");
    await press("Keep mine");
    expect(await saves()).toBe(`${merged} alone`.replace("1s", "2s"));
  });

  test("tabs share one draft, and a drag in one leaves what the other has set live", async () => {
    const { page, node, enter, shows, editor } = await edit(WAVE, ["run", "--ui"]);
    // The address bar has no token, but a second tab opens it.
    expect(page.url()).not.toContain("token");
    const second = await open({ url: page.url() }, page);
    await second.press("Edit");
    await node("wave").click();
    await enter("amplitude", "7");
    await second.shows(".peek", /^7$/);
    await second
      .node("tick")
      .dragTo(second.page.locator(".canvas"), { targetPosition: { x: 200, y: 100 }, steps: 3 });
    await second.press("Save");
    await shows(".brand", "Saved");
    expect(editor.saved()).toMatch(/amplitude: 7\n.*ui: \{ x/s);
    await second.shows(".peek", /^7$/);
    expect(editor.output.stderr.match(/Reloaded/g)).toHaveLength(1);
  });

  test("a tab that was cut off merges what it typed meanwhile, and shows a clash with the other tab", async () => {
    const { page, node, enter, press, shows, saves, editor } = await edit(WAVE);
    let link = null;
    let isCutOff = false;
    await page.routeWebSocket(/api\/socket/, (socket) => {
      link = socket;
      if (isCutOff) socket.close();
      else socket.connectToServer();
    });
    await page.reload();
    await node("wave").click();
    isCutOff = true;
    await link.close();
    await shows(".banner", "not answering");
    await enter("amplitude", "3");
    const second = await open(editor);
    await second.node("wave").click();
    await second.enter("amplitude", "4");
    await second.node("tick").click();
    await second.enter("every", "2s");
    await second.press("Save");
    await second.shows(".brand", "Saved");
    isCutOff = false;
    await shows(".clash", /amplitude: 3.*amplitude: 4/);
    await press("Keep mine");
    expect(await saves()).toBe(WAVE.replace("amplitude: 2", "amplitude: 3").replace("1s", "2s"));
  });

  test("the forms keep lines, comments and anchors, leave a valid file, and keep their keys", async () => {
    const { page, node, press, enter, shows, saves, cwd } = await edit(COMMENTED);
    await node("lamp").click();
    await page.getByLabel("expression").press("Control+End");
    await page.keyboard.type(".dark");
    let expected = COMMENTED.replace("value\n", "value.dark\n");
    expect(await saves()).toBe(expected);

    await node("door").click();
    await enter("Node name", "hatch");
    expected = expected.replaceAll("door", "hatch");
    expect(await saves()).toBe(expected);

    await node("twin").dragTo(page.locator(".canvas"), { targetPosition: { x: 200, y: 100 }, steps: 3 });
    await node("both").click();
    await page.getByLabel("match", { exact: true }).press("l");
    await page.getByRole("button", { name: "optional" }).first().click();
    await page.keyboard.press("Backspace");
    await enter("Name of input 2", "gate");
    expect(parse(await saves()).nodes.both).toMatchObject({
      from: { dark: { node: "dark", optional: true }, gate: "hatch" },
      match: "latest",
      lead: "gate",
      ui: { x: expect.any(Number) },
    });

    await press("Lay out (L)");
    await node("dark").click();
    await page.keyboard.press("Delete");
    await shows(".brand", "Edited");
    const text = await saves();
    expect(parse(text).nodes).toMatchObject({ twin: { use: "signal" }, both: { from: { gate: "hatch" } } });
    expect(Object.keys(parse(text).nodes.both)).toEqual(["from"]);
    expect(text).toMatch(/# in order.*# then.*# the switch/s);
    expect((await tutti(["check", "flow.yaml"], { cwd })).status).toBe(0);
  });

  test("a draft outlasts a reload, a killed command and the loss of its file, and a field's text gets a prompt", async () => {
    const { page, node, enter, shows, editor, cwd } = await edit(WAVE);
    await node("wave").click();
    await page.getByLabel("amplitude", { exact: true }).fill("5");
    await shows(".brand", "Edited");
    const [prompt] = await Promise.all([
      page.waitForEvent("dialog"),
      page.evaluate("setTimeout(() => location.reload())"),
    ]);
    expect(prompt.type()).toBe("beforeunload");
    await prompt.dismiss();
    await enter("amplitude", "5");
    await eventually(() => expect(existsSync(join(cwd, ".state/tuttiflow/drafts"))).toBe(true));
    await page.reload();
    await shows(".brand", "Edited");
    await end(editor, "SIGKILL");

    writeFileSync(join(cwd, "flow.yaml"), WAVE.replace("1s", "2s"));
    const again = await open(await startEditor(cwd));
    await again.shows(".banner", "unsaved edits from the last time");
    renameSync(join(cwd, "flow.yaml"), join(cwd, "moved.yaml"));
    await again.shows(".banner", "moved, renamed or deleted");
    await again.shows(".brand", "Not on disk");
    await again.node("wave").waitFor();
    await again.press("Save it here again");
    await again.shows(".brand", "Saved");
    expect(editor.saved()).toBe(WAVE.replace("1s", "2s").replace("amplitude: 2", "amplitude: 5"));
  });

  test("an edit that cannot be applied has a banner and a mark, and a limit that cannot be read stays in its field", async () => {
    const busy = await startReceiver();
    const text = "nodes:\n  desk: { use: osc-in, with: { port: 0 } }\n";
    const { page, node, press, enter, shows } = await edit(text, ["run", "--ui"]);
    await node("desk").click();
    await enter("port", String(busy.port));
    await press("Allow");
    await press("Apply");
    await shows(".banner", /the run goes on without it.*cannot be opened/);
    await shows(".field.wrong", /^port.*cannot be opened/);
    await shows(".brand", "not applied");
    await enter("port", "0");
    await page.keyboard.press("Control+s");
    await page.locator(".banner").waitFor({ state: "detached" });

    await press("Plan");
    for (const [label, limit] of [
      ["delay at most", "2,5ms"],
      ["precision at least", "95%"],
    ]) {
      await enter(label, limit);
      await shows(".field.wrong", label);
      expect(await page.getByLabel(label).inputValue()).toBe(limit);
    }
    await page.getByText("More limits").click();
    const isCut = (labels) => labels.filter((label) => label.scrollWidth > label.clientWidth).length;
    expect(await page.locator("details label").evaluateAll(isCut)).toBe(0);
  });

  test("the text completes from the schema", async () => {
    const { page, press, shows, saves } = await edit("nodes:\n  desk:");
    await press("Edit as text");
    await page.getByLabel("The workflow's text").press("Control+End");
    for (const [typed, offered] of [
      ["\nus", "use"],
      ["sig", "signal"],
      ["\nwit", "with"],
      ["{ amp", "amplitude"],
    ]) {
      await page.keyboard.type(typed);
      await page.getByRole("option", { name: offered, exact: true }).click();
    }
    await page.keyboard.type("loud ");
    await shows(".cm-lintRange-error", "loud");
    expect(await saves()).toBe("nodes:\n  desk:\n    use: signal\n    with: { amplitude: loud }");
  });

  test("starts from an example, whose cues, fixtures and sub-workflow are edited in forms", async () => {
    const { page, node, press, enter, shows, saves, editor, cwd } = await edit("");
    await page.getByRole("button", { name: /^dance/ }).click();
    await press("Allow");
    await node("cues").click();
    await press("Move night up");
    const solo = page.getByRole("group", { name: "cue solo" });
    await solo.getByLabel("fade", { exact: true }).fill("4s");
    await solo.getByLabel("Add a level").fill("left dimmer");
    await page.keyboard.press("Enter");
    await node("lights").click();
    await press("Add a fixture");
    await page.getByRole("group", { name: "fixture head" }).getByLabel("Name of the fixture").fill("spot");
    await page.keyboard.press("Enter");
    await node("left").dblclick();
    await shows(".trail", "zone.yaml");
    await node("fade").click();
    await enter("up", "soon");
    await shows(".field.wrong", /^up/);
    await enter("up", "700ms");
    await press("flow.yaml");
    await node("cues").waitFor();

    const { cues, lights, follow } = parse(await saves()).nodes;
    expect(cues.with.list.map(({ name }) => name)).toEqual(["warm", "night", "solo"]);
    expect(cues.with.list[2]).toMatchObject({
      fade: "4s",
      look: { left: { dimmer: 1 }, spot: { dimmer: 1 } },
    });
    expect([lights.with.fixtures.light, follow.with.fixture]).toEqual([{ type: "rgb", at: 20 }, "spot"]);
    expect(editor.saved()).toContain("spot: { type: head, at: 1 } # pan and tilt have 16 bits");
    expect(editor.saved("zone.yaml")).toContain("up: 700ms");
    expect((await tutti(["check", "flow.yaml"], { cwd })).status).toBe(0);
  });

  test("builds combine and states in forms, and makes a sub-workflow of them that runs", async () => {
    const { page, node, press, enter, shows, saves, editor } = await edit(WAVE);
    await node("wave").click();
    await press("combine");
    await page.getByLabel("Add an input").selectOption("tick");
    await enter("tick at first", "0");
    await press("states");
    await page.getByRole("group", { name: "state empty" }).getByLabel("to lit when").fill("wave > 1");
    const lit = page.getByRole("group", { name: "state lit" });
    await lit.getByLabel("value", { exact: true }).fill("42");
    await lit.getByLabel("Name of the state").fill("busy");
    await page.keyboard.press("Enter");
    await press("on-change");
    await node("combine").click();
    await node("states").click({ modifiers: ["Control"] });
    await shows("h3", "2 nodes");
    await enter("Name of the sub-workflow", "room");
    await node("room").waitFor();
    expect(parse(await saves()).nodes).toMatchObject({
      room: { use: "./room.yaml", from: { wave: "wave", tick: "tick" } },
      "on-change": { from: "room" },
    });
    expect(parse(editor.saved("room.yaml"))).toMatchObject({
      inputs: ["wave", "tick"],
      output: "states",
      nodes: {
        combine: { match: "combine", initial: { tick: 0 } },
        states: { with: { states: { empty: { when: { busy: "wave > 1" } }, busy: { value: 42 } } } },
      },
    });
    await press("Run");
    await node("room").click();
    await press("Open the sub-workflow");
    await node("combine")
      .locator(".peek")
      .getByText(/wave: 2/)
      .waitFor();
  });
});
