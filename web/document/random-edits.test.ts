import { readdirSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isCollection, isPair, isScalar, Parser, parseDocument, visit } from "yaml";
import { BUILT_INS } from "../../src/connectors/built-ins.ts";
import { readInputs } from "../../src/workflow/inputs.ts";
import { parseWorkflow } from "../../src/workflow/parse.ts";
import { Mistakes, Place } from "../../src/workflow/place.ts";
import { expandSubWorkflows } from "../../src/workflow/sub-workflows/expand.ts";
import { extractNodes } from "./extract.ts";
import { recorded, redone, undone } from "./history.ts";
import { merge } from "./merge.ts";
import { connect, freeName, placeNodes, removeNodes, renameNode, rewire, setJoining } from "./operations.ts";
import { joins, outlineOf } from "./outline.ts";
import { edit } from "./yaml-edit.ts";

const RUNS = Number(process.env.RUNS ?? 120);
const FOLDER = new URL("../../examples/", import.meta.url);
const EXAMPLES = readdirSync(FOLDER, { recursive: true })
  .filter((name) => name.endsWith(".yaml"))
  .map((name) => readFileSync(new URL(name, FOLDER), "utf8"));
const AWKWARD = `x-base: &base # shared
  use: map # by both
  with: { expression: &sum a + b }
goal:
  at: [both, late] # two ends
nodes:
  a: &first # the first
    use: signal
    with: &usual
      rate: 5 # slow
  b: { use: signal, with: *usual }
  c: *first
  both:
    <<: *base
    from: # inputs
    - a # one
    # between
    - node: b # two
      optional: true
    - c
    window: 40ms
    lead: c
  late:
    <<: *base
    from: [
      a, # first
      both # second
    ]
    match: combine
    initial:
      a: 0 # at rest
    with:
      expression: > # folded
        a +
        both
  last: { use: map, from: late, with: { expression: *sum } }
`;
const VALUES = [
  7,
  -0.5,
  true,
  "word",
  "a: b # c",
  "one\ntwo\n",
  "  x\ny",
  "007",
  [],
  [1, [2]],
  { k: "{" },
  undefined,
];

/** Gives a text more comments, anchors and block text, with the YAML library's own writer. */
function decorated(text, seed) {
  const document = parseDocument(text);
  let count = 0;
  const chance = (share) => (Math.sin(++count * 12.9 + seed) * 43_758.5 + 43_759) % 1 < share;
  const seen = new Map();
  visit(document, {
    Node(key, node, path) {
      if (key === "key") {
        if (chance(0.2) && !path.some((above) => above.flow)) node.commentBefore = ` above ${count}`;
        return undefined;
      }
      if (isCollection(node) && chance(0.4) && !path.some((above) => above.flow)) node.flow = false;
      if (!isScalar(node) || node.anchor) return undefined;
      // A parameter that shared its anchor with a wire would take the wire along.
      const kind = `${path.some((above) => above.key?.value === "with")} ${typeof node.value} ${node.value}`;
      const twin = seen.get(kind);
      if (twin && chance(0.3)) {
        twin.anchor ??= `same${count}`;
        return document.createAlias(twin, twin.anchor);
      }
      seen.set(kind, node);
      if (path.at(-1).key?.value === "expression" && chance(0.7))
        node.type = chance(0.5) ? "BLOCK_LITERAL" : "BLOCK_FOLDED";
      if (chance(0.3)) node.comment = ` beside ${count}`;
      return undefined;
    },
  });
  return document.toString({ lineWidth: 50, indent: seed % 2 ? 2 : 4, indentSeq: seed % 3 > 0 });
}

function commentsIn(text) {
  const found = [];
  JSON.stringify([...new Parser().parse(text)], (_, token) => {
    if (token?.type === "comment") found.push(token);
    return token;
  });
  return found;
}

/** The comments that are not on the lines of the entries at these paths. */
function commentsOutside(text, paths) {
  const document = parseDocument(text, { keepSourceTokens: true });
  const lastOf = (node) =>
    isPair(node) ? lastOf(node.value) : isCollection(node) && !node.flow ? lastOf(node.items.at(-1)) : node;
  const ranges = paths.flatMap((path) => {
    const holder = document.getIn(path.slice(0, -1), true);
    const entry = holder?.items?.find((item, index) => String(item.key?.value ?? index) === path.at(-1));
    if (!entry) return [];
    const end = text.slice(0, lastOf(entry).range[1]).trimEnd().length;
    const dash = holder.srcToken.items[path.at(-1)]?.start?.find(({ type }) => type === "seq-item-ind");
    return [
      [text.lastIndexOf("\n", dash?.offset ?? (entry.key ?? entry).range[0]), `${text}\n`.indexOf("\n", end)],
    ];
  });
  return commentsIn(text)
    .filter(({ offset }) => !ranges.some(([start, end]) => start <= offset && offset < end))
    .map(({ source }) => source);
}

function pathsIn(value, path) {
  if (typeof value !== "object" || value === null) return [path];
  return [path, ...Object.entries(value).flatMap(([key, member]) => pathsIn(member, [...path, key]))];
}

/** What the checker says of each node's inputs, and the wires that lead nowhere. */
function wiringMistakes(text) {
  const { nodes, definition } = outlineOf(text);
  const names = [...nodes.map(({ name }) => name), ...(definition.inputs ?? [])];
  const mistakes = new Mistakes();
  for (const { written } of nodes) readInputs(written, new Place(mistakes));
  mistakes.throwIfAny();
  const sources = [
    ...nodes.flatMap(({ wires }) => wires.map(({ node }) => node)),
    definition.goal?.at ?? [],
    definition.output ?? [],
  ];
  return sources.flat().filter((source) => !names.includes(source));
}

/** Each gives the new text, and the paths of the entries that it may delete. */
const ACTS = {
  set(text, { name, written }, pick) {
    const path = pick(
      [...pathsIn(written.with, []).slice(1), ["fresh"]].map((tail) => ["nodes", name, "with", ...tail]),
    );
    const value = pick(VALUES);
    const edited = edit(text, [path, value]);
    const at = (within, steps) => steps.reduce((data, key) => data?.[key], outlineOf(within).definition);
    const holder = at(text, path.slice(0, -1));
    if (value === undefined && Array.isArray(holder))
      expect(at(edited, path.slice(0, -1))).toEqual(holder.toSpliced(path.at(-1), 1));
    else expect(at(edited, path)).toEqual(value);
    if (!text.includes("*")) {
      const others = (within) => outlineOf(within).nodes.filter((node) => node.name !== name);
      expect(others(edited)).toEqual(others(text));
    }
    return [edited, value === undefined || typeof at(text, path) === "object" ? [path] : []];
  },
  exchange(text, { name, written }, pick) {
    const lists = pathsIn(written.with, []).map((path) => [
      path,
      path.reduce((data, key) => data[key], written.with),
    ]);
    const [path, list] = pick(lists.filter(([, each]) => Array.isArray(each) && each.length > 1)) ?? [];
    if (!path || /[&*]/.test(text)) return [text, []];
    return [
      edit(text, [
        ["nodes", name, "with", ...path],
        [list[1], list[0], ...list.slice(2)],
      ]),
      [],
    ];
  },
  rename(text, { name }, _, nodes) {
    const edited = renameNode(
      text,
      name,
      freeName(
        "renamed",
        nodes.map((node) => node.name),
      ),
      [...BUILT_INS.keys()],
    );
    expect(outlineOf(edited).nodes.map(({ use, wires }) => [use, wires.length])).toEqual(
      nodes.map(({ use, wires }) => [use, wires.length]),
    );
    return [edited, []];
  },
  remove(text, { name }, _, nodes) {
    const edited = removeNodes(text, [name]);
    const settings = (all) =>
      all.filter((node) => node.name !== name).map(({ use, written }) => [use, written.with]);
    expect(settings(outlineOf(edited).nodes)).toEqual(settings(nodes));
    const readers = nodes.filter(({ wires }) => wires.some(({ node }) => node === name));
    return [
      edited,
      [["nodes", name], ["output"], ["goal", "at"], ...readers.flatMap((reader) => lostBy(reader, edited))],
    ];
  },
  connect: (text, { name }, pick, nodes) => [connect(text, pick(nodes).name, "out", name), []],
  disconnect(text, node, pick) {
    const gone = pick(node.wires.map(({ name }) => name));
    const edited = rewire(text, (wires, name) =>
      wires.filter((wire) => name !== node.name || wire.name !== gone),
    );
    return [edited, lostBy(node, edited)];
  },
  match(text, node, pick) {
    if (node.wires.length < 2 || new Set(node.wires.map(({ name }) => name)).size < node.wires.length)
      return [text, []];
    const edited = setJoining(text, node.name, "match", pick(["combine", "latest", undefined]));
    return [edited, lostBy(node, edited)];
  },
  add: (text, { written }, _, nodes) => [
    edit(text, [
      [
        "nodes",
        freeName(
          "copy",
          nodes.map(({ name }) => name),
        ),
      ],
      written,
    ]),
    [],
  ],
  place: (text, { name }, pick) => [placeNodes(text, new Map(pick([[], [[name, { x: 1, y: 2 }]]]))), []],
};

/** The paths of a node's inputs, their settings and its joining keys that the edited text no longer has. */
function lostBy({ name, written, wires }, edited) {
  const now = outlineOf(edited).nodes.find((node) => node.name === name) ?? { written: {}, wires: [] };
  const keys = Object.keys(written).filter((key) => now.written[key] === undefined);
  const initial = Object.keys(written.initial ?? {}).filter(
    (key) => now.written.initial?.[key] === undefined,
  );
  const inputs = wires.flatMap((wire, index) =>
    now.wires.some((other) => JSON.stringify(other) === JSON.stringify(wire))
      ? []
      : [Array.isArray(written.from) ? String(index) : wire.name],
  );
  return [
    ...keys.map((key) => [key]),
    ...initial.map((key) => ["initial", key]),
    ...inputs.map((key) => ["from", key]),
  ].map((tail) => ["nodes", name, ...tail]);
}

const texts = fc
  .tuple(fc.oneof(fc.constantFrom(...EXAMPLES), fc.constant(AWKWARD)), fc.nat(50))
  .map(([text, seed]) => (seed < 15 ? text : decorated(text, seed)));

describe("random edits to the examples", () => {
  test("keep the file sound and its other comments, and undo gives back the bytes", () => {
    const act = fc.tuple(
      fc.constantFrom(...Object.keys(ACTS)),
      fc.array(fc.nat(999), { minLength: 3, maxLength: 3 }),
    );
    fc.assert(
      fc.property(texts, fc.array(act, { minLength: 1, maxLength: 5 }), (original, acts) => {
        let history = { text: original, past: [], future: [] };
        for (const [kind, [...numbers]] of acts) {
          const { text } = history;
          const { nodes } = outlineOf(text);
          const pick = (options) => options[numbers.pop() % options.length];
          if (nodes.length === 0) break;
          const [edited, deleted] = ACTS[kind](text, pick(nodes), pick, nodes);
          const shown = `${kind}:\n${text}\nbecame\n${edited}`;
          expect(parseDocument(edited).errors, shown).toEqual([]);
          expect(parseWorkflow(edited, "").mistakes, shown).toEqual([]);
          expect(wiringMistakes(edited), shown).toEqual([]);
          const kept = commentsIn(edited).map(({ source }) => source);
          expect(
            commentsOutside(text, deleted).filter((comment) => !kept.includes(comment)),
            shown,
          ).toEqual([]);
          history = recorded(history, edited);
        }
        const last = history.text;
        while (history.past.length > 0) history = undone(history);
        expect(history.text).toBe(original);
        while (history.future.length > 0) history = redone(history);
        expect(history.text).toBe(last);
      }),
      { seed: 20, numRuns: RUNS, endOnFailure: true },
    );
  });

  test("a sub-workflow made from any nodes expands to the same graph, and no comment is lost", async () => {
    const graphOf = async (text, inner) => {
      const file = { identity: "part", folder: "", parsed: parseWorkflow(inner, "part.yaml") };
      const find = async (use) => (use === "./part.yaml" ? { file } : { use, answer: "elsewhere" });
      const { definition } = await expandSubWorkflows(parseWorkflow(text, "flow.yaml"), { find });
      const bare = (name) => name.replace("part/", "");
      const nodes = outlineOf(JSON.stringify(definition)).nodes.map((node) => {
        const wires = node.wires.map((wire) => ({
          ...wire,
          node: bare(wire.node),
          name: joins(node) && wire.name,
        }));
        return [
          bare(node.name),
          JSON.parse(JSON.stringify({ ...node.written, from: wires }).replaceAll("part/", "")),
        ];
      });
      return Object.fromEntries(nodes);
    };
    const plain = texts.filter((text) => !text.includes("params"));
    await fc.assert(
      fc.asyncProperty(plain, fc.array(fc.nat(99), { minLength: 1, maxLength: 4 }), async (text, numbers) => {
        const { nodes } = outlineOf(text);
        const names = [...new Set(numbers.map((number) => nodes[number % nodes.length].name))];
        const { outer, inner } = extractNodes(text, { names, name: "part", use: "./part.yaml" });
        expect(await graphOf(outer, inner), outer + inner).toEqual(await graphOf(text, ""));
        const kept = commentsIn(outer)
          .concat(commentsIn(inner))
          .map(({ source }) => source);
        expect(
          commentsOutside(text, []).filter((comment) => !kept.includes(comment)),
          outer + inner,
        ).toEqual([]);
      }),
      { seed: 20, numRuns: RUNS / 3, endOnFailure: true },
    );
  });
});

test("edits to different lines merge, even neighbours, and undo leaves the other's edit", () => {
  const base = "a: 1\nb: 2\nc: 3\n";
  const mine = recorded({ text: base, past: [], future: [] }, "a: 5\nb: 2\nc: 3\n");
  const merged = merge(base, mine.text, "a: 1\nb: 6\nc: 3\n");
  expect([merged.clashes, merged.text()]).toEqual([[], "a: 5\nb: 6\nc: 3\n"]);
  expect(undone({ ...mine, text: merged.text() }).text).toBe("a: 1\nb: 6\nc: 3\n");
  const clashing = merge(base, mine.text, "a: 7\nb: 6\nc: 3\n");
  expect(clashing.clashes).toEqual([{ line: 1, mine: ["a: 5"], theirs: ["a: 7"] }]);
  expect(undone({ ...mine, text: clashing.text(["theirs"]) })).toBeUndefined();
});
