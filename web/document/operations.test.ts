import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { connect, placeNodes, removeNodes, renameBehavior, renameNode } from "./operations.ts";
import { outlineOf } from "./outline.ts";
import { exchangeCues, renameCue, renameState } from "./show-operations.ts";
import { edit } from "./yaml-edit.ts";

const FLOW = `# A room
goal: { at: [soft] }
nodes:
  wave: # the source
    use: signal
    with: { rate: 50,   shape: 'saw' } # odd spacing

  soft:
    use: smooth
    from: wave

  both:
    from: [wave, soft]
    window: 40ms
`;

test("an edit touches nothing but its value", () => {
  const set = (name, value) => edit(FLOW, [["nodes", "wave", "with", name], value]);
  expect(set("rate", 60)).toBe(FLOW.replace("50", "60"));
  expect(set("shape", "saw")).toBe(FLOW);
  expect(set("color", "#f00")).toBe(FLOW.replace("'saw'", `'saw', color: "#f00"`));
  expect(set("rate", undefined)).toBe(FLOW.replace("rate: 50,   ", ""));
});

test("text from a web page, spaced with no-break spaces, is edited as it is read", () => {
  const pasted = FLOW.replaceAll(" ", "\u00a0");
  expect(edit(pasted, [["nodes", "wave", "with", "rate"], 60])).toBe(pasted.replace("50", "60"));
  expect(outlineOf(removeNodes(pasted, ["soft"])).nodes.map(({ name }) => name)).toEqual(["wave", "both"]);
});

test("changing a parameter of any example changes one line", () => {
  const examples = new URL("../../examples/", import.meta.url);
  let changes = 0;
  for (const folder of readdirSync(examples)) {
    const text = readFileSync(new URL(`${folder}/flow.yaml`, examples), "utf8");
    for (const { name, written } of outlineOf(text).nodes) {
      for (const [param, value] of Object.entries(written.with ?? {})) {
        if (typeof value === "object" || String(value).includes("\n")) continue;
        const lines = edit(text, [["nodes", name, "with", param], "a, b"]).split("\n");
        expect(lines.filter((line, index) => line !== text.split("\n")[index])).toHaveLength(1);
        changes++;
      }
    }
  }
  expect(changes).toBeGreaterThan(20);
});

test("renaming follows wires and the goal, and an input that is read by name keeps its name", () => {
  expect(renameNode(FLOW, "soft", "calm")).toBe(FLOW.replaceAll("soft", "calm"));
  const read = `${FLOW}  gap: { use: map, from: both, with: { expression: wave - soft } }\n`;
  expect(parse(renameNode(read, "soft", "calm", ["map"]))).toMatchObject({
    goal: { at: ["calm"] },
    nodes: { calm: { from: "wave" }, both: { from: { wave: "wave", soft: "calm" } } },
  });
  const listed = read.replace("[wave, soft]", "# two\n      - wave # raw\n      - soft # smoothed");
  expect(renameNode(listed, "soft", "calm", ["map"])).toContain(
    "from: # two\n      wave: wave # raw\n      soft: calm # smoothed\n",
  );
});

test.each(["./mix.yaml", "./MIX.YAML"])("renaming a source keeps the name of the input of %s", (use) => {
  const text = `${FLOW}  mix: { use: ${use}, from: [wave, soft] }\n`;
  expect(parse(renameNode(text, "soft", "calm")).nodes.mix.from).toEqual({ wave: "wave", soft: "calm" });
});

test("block text keeps its lines and its comment", () => {
  const set = (block, value) => edit(`a: ${block}\nb: 1\n`, [["a"], value]);
  expect(set("| # why\n  not\n  dark", "not\ndim\n")).toBe("a: | # why\n  not\n  dim\nb: 1\n");
  expect(set(">- # why\n    not\n    dark", "not dim")).toBe("a: >- # why\n    not\n    dim\nb: 1\n");
  expect(set("dark # why", "not\ndim")).toBe("a: |- # why\n  not\n  dim\nb: 1\n");
});

test("wiring, placing and removing can be taken back to the same text", () => {
  const added = edit(FLOW, [["nodes", "tick"], { use: "timer" }]);
  const wired = connect(added, "tick", "out", "soft");
  expect(wired).toContain("from: [wave, tick]");
  const placed = placeNodes(wired, new Map([["wave", { x: 1.2, y: 2 }]]));
  expect(placed).toContain("# odd spacing\n    ui: { x: 1, y: 2 }\n");
  expect(removeNodes(placeNodes(placed, new Map()), ["tick"])).toBe(FLOW);
});

test("an edit under an alias leaves its other uses alone", () => {
  const text = "nodes:\n  a: { with: &usual { x: 1, y: 2 } }\n  b: { with: *usual }\n";
  expect(parse(edit(text, [["nodes", "b", "with", "x"], 5])).nodes).toEqual({
    a: { with: { x: 1, y: 2 } },
    b: { with: { x: 5, y: 2 } },
  });
});

test("any value can be set and removed, in any style of file", () => {
  const key = fc.constantFrom("a", "b", "c d", "é:");
  const value = fc.oneof(
    fc.string(),
    fc.integer(),
    fc.constantFrom("one\ntwo\n", "007", true, ["x", [1]], { k: "{" }),
  );
  const styles = [
    stringify,
    (data) => stringify(data, { indent: 4 }),
    JSON.stringify,
    (data) => JSON.stringify(data, null, 2),
  ];
  const params = fc.dictionary(key, value, { noNullPrototype: true });
  fc.assert(
    fc.property(
      params,
      key,
      fc.option(value, { nil: undefined }),
      fc.constantFrom(...styles),
      (given, name, set, style) => {
        const text = style({ nodes: { first: { with: given, use: "map" }, last: { use: "timer" } } });
        const { nodes } = (style === JSON.stringify ? JSON.parse : parse)(
          edit(text, [["nodes", "first", "with", name], set]),
        );
        expect(nodes.first.with ?? {}).toEqual({ ...given, [name]: set });
        expect([nodes.first.use, nodes.last]).toEqual(["map", { use: "timer" }]);
      },
    ),
    { seed: 1, numRuns: 400 },
  );
});

test("a cue's next still leads to the same cue when those with no name change their numbers", () => {
  const list =
    "[{ fade: 1s, next: 3 }, { fade: 2s, next: end }, { fade: 3s, next: 1 }, { name: end, next: 2 }]";
  const text = `nodes:\n  a: { with: { list: ${list} } }\n`;
  const leads = (edited) => parse(edited).nodes.a.with.list.map(({ fade, next }) => [fade, next].join());
  expect(leads(renameCue(text, "a", 1, undefined))).toEqual(["1s,2", "3s,1", ","]);
  expect(leads(exchangeCues(text, "a", 0))).toEqual(["2s,end", "1s,3", "3s,2", ",1"]);
  expect(leads(exchangeCues(text, "a", 2))).toEqual(["1s,4", "2s,end", ",2", "3s,1"]);
});

test("what names a cue, a state or a behavior follows its renaming and its removal", () => {
  const text = `nodes:
  a: { with: { list: [{ name: one, next: two }, { name: two }] }, behaviors: { fine: {}, rough: {} }, pin: fine }
  b: { with: { initial: "on", states: { "off": { when: { "on": x }, after: 1s, next: "on" }, "on": {} } } }
`;
  const nodes = (edited) => parse(edited).nodes;
  expect(nodes(renameCue(text, "a", 1, "end")).a.with.list).toEqual([
    { name: "one", next: "end" },
    { name: "end" },
  ]);
  expect(nodes(renameCue(text, "a", 1, undefined)).a.with.list).toEqual([{ name: "one" }]);
  expect(renameState(text, "b", "on", "lit").replaceAll('"lit"', "lit")).toBe(text.replaceAll('"on"', "lit"));
  expect(nodes(renameState(text, "b", "on", undefined)).b.with).toEqual({ states: { off: {} } });
  expect(renameBehavior(text, "a", "fine", "best")).toBe(text.replaceAll("fine", "best"));
  expect(nodes(renameBehavior(text, "a", "fine", undefined)).a.pin).toBeUndefined();
});
