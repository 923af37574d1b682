import { describe, expect, test } from "vitest";
import { inChromium } from "./support/browser.ts";
import { jsonLines } from "./support/command.ts";
import { startEditor } from "./support/editor.ts";
import { end, eventually, meshIn } from "./support/mesh.ts";
import { lacksProgram } from "./support/needs.ts";

/** Paints each frame in one grey, so that a pixel on the page tells which parameter was in force. */
const PAINT = `export default {
  output: "video",
  params: { grey: { type: "number", default: 0, adjustable: true } },
  process: (_, { params }) =>
    ({ width: 800, height: 200, format: "rgb24", data: new Uint8Array(800 * 200 * 3).fill(params.grey) }),
};`;
const SHOW = {
  nodes: {
    tick: { use: "timer", with: { every: "200ms" }, where: "desk" },
    paint: { use: "./ops/paint.js", from: "tick", with: { grey: 40 }, where: "rack" },
  },
};
const RACK = ["--tag", "rack", "--operators", "ops"];

describe.skipIf(lacksProgram("chromium"))("the editor in a mesh", () => {
  const open = inChromium();

  /** Sees a frame from another peer, changes a parameter, and kills the node's owner. Gives the heir. */
  async function tuneAndKill({ page, node, press, shows, enter }, racks) {
    const showsGrey = (grey) =>
      eventually(async () => {
        const canvas = page.locator('.side canvas[width="400"]');
        expect(await canvas.evaluate((each) => each.getContext("2d").getImageData(5, 5, 1, 1).data[0])).toBe(
          grey,
        );
      });
    await press("Watch");
    await node("paint").click();
    await showsGrey(40);
    await shows("[aria-label=Value]", "800×200 rgb24");
    await enter("grey", "90");
    await showsGrey(90);
    await shows('[data-id="paint"] .place:not(.risky)', /^rack\d$/);
    const owner = await node("paint").locator(".place").textContent();
    const [victim, heir] = racks[0].id === owner ? racks : racks.toReversed();

    await end(victim, "SIGKILL");
    await shows('[data-id="paint"] .place.risky', heir.id);
    await shows("[aria-label='In the mesh']", `It runs on ${heir.id}`);
    await node("paint").locator(".rate.flowing").waitFor();
    // The picture is drawn afresh, and so can only come from the heir.
    await page.reload();
    await press("Watch");
    await node("paint").click();
    await showsGrey(90);
    await enter("grey", "200");
    await showsGrey(200);
    await press("Mesh");
    await shows(".peer.lost", victim.id);
    await shows(".entries", `paint of flow moved from ${victim.id} to ${heir.id}`);
    await shows(`.peer[aria-label=${heir.id}] .losses`, "no other peer can run: paint.");
    return heir;
  }

  test("deploys to three peers, shows a frame from one, tunes it, follows a failover, and stops it", async () => {
    const mesh = meshIn({ "flow.yaml": SHOW, "ops/paint.js": PAINT });
    const desk = await mesh.peer(["--tag", "desk", "--name", "desk"]);
    const flags = ["ui", "--key", "key", "--join", desk.address];
    const [editor, ...racks] = await Promise.all([
      startEditor(mesh.cwd, flags),
      ...[1, 2].map((n) => mesh.peer([...RACK, "--name", `rack${n}`], desk)),
    ]);
    const view = await open(editor);
    for (const { id } of racks) await view.shows(".peer", id);
    await view.press("Deploy");
    await view.shows("[role=status]", "Deployed");
    await view.shows(".peer[aria-label=desk] .losses", "no other peer can run: tick.");
    await view.shows(".losses", "these move: paint.");
    await tuneAndKill(view, racks);

    // It outlives the editor, and another finds it.
    expect((await end(editor)).status).toBe(0);
    const [again, watched] = await Promise.all([
      startEditor(mesh.cwd, flags).then(open),
      mesh.succeed(["watch", "paint", "--count", "2", "--json"], desk),
    ]);
    expect(jsonLines(watched.stdout).map(({ value }) => value)).toEqual(["800×200 rgb24", "800×200 rgb24"]);
    await again.press("Watch and edit");
    await again.shows('[data-id="tick"] .peek', /^\d+$/);
    await again.press("Plan");
    await again.shows(".tile", "measured delay");
    await again.press("Mesh");
    await again.press("Stop…");
    await again.press("Stop flow on every peer");
    await again.shows("[role=status]", "Stopped");
    await again.shows(".page", "No workflow runs in this mesh");
  }, 180_000);

  test("does the same for a run of its own, and marks its own peer", async () => {
    const mesh = meshIn({ "flow.yaml": SHOW, "ops/paint.js": PAINT });
    const first = await mesh.peer([...RACK, "--name", "rack1"]);
    const second = await mesh.peer([...RACK, "--name", "rack2"], first);
    const flags = ["--tag", "desk", "--name", "desk", "--key", "key", "--join", first.address];
    const editor = await startEditor(mesh.cwd, ["run", "--ui", ...flags]);
    const view = await open(editor);
    await view.shows(".peer[aria-label=desk]", "(this peer)");
    await view.shows(".peer[aria-label=desk] .losses", "The run of flow ends");
    const heir = await tuneAndKill(view, [first, second]);
    const { stdout } = await mesh.succeed(["watch", "tick", "--count", "1"], heir);
    expect(stdout).toMatch(/^\d\d:\d\d:\d\d\.\d .* \d+\n$/);
    expect((await end(editor)).status).toBe(0);
  }, 180_000);

  test("shows troubled nodes, one card for each peer, and no moves between a run and its namesake", async () => {
    const nodes = {
      tick: { use: "timer", with: { every: "100ms" } },
      broken: { use: "./ops/broken.js", from: "tick", where: "rack" },
      tracker: { use: "./ops/offline.js" },
    };
    const mesh = meshIn({
      "flow.yaml": { nodes },
      "ops/broken.js": "export default () => { throw new Error('no lens'); };",
      "ops/offline.js": `export default { role: "sensor", listen: (context) => context.setStatus("offline") };`,
    });
    const rack = await mesh.peer([...RACK, "--name", "rack"]);
    const [editor] = await Promise.all([
      startEditor(mesh.cwd, ["ui", "--key", "key", "--join", rack.address]),
      mesh.succeed(["deploy", "flow.yaml"], rack),
    ]);
    const { page, node, press, shows } = await open(editor);
    await shows("tr .alarm", "offline");
    await shows("tr .alarm", "failing");
    await shows(".peer.troubled", "rack");
    const run = await mesh.run(["flow.yaml", "--name", "desk"], rack);
    await shows("[aria-label='flow, run by desk'] tr", /tick desk[1-9]/);
    await press("Watch and edit");
    await node("broken").click();
    await shows("[aria-label='What it has said']", "no lens");
    await press("Mesh");
    expect(await page.locator(".entries").textContent()).not.toContain("moved");
    await end(run, "SIGKILL");
    await shows(".peer.lost", "desk");

    await end(rack, "SIGKILL");
    await shows(".peer.lost", "rack");
    await shows(".banner", "No peer of the mesh answers");
    await mesh.peer(["--listen", rack.address]);
    await shows(".peer:not(.lost)", rack.address);
    expect(await page.locator(".peer").filter({ hasText: rack.address }).count()).toBe(1);
  }, 180_000);
});
