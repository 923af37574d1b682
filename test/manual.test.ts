import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folderWith, startTutti, tutti } from "./support/command.ts";
import { lacksProgram } from "./support/needs.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];
const FENCE = /^```(\w*)(?: title=(\S+))?\n([\s\S]*?)^```$/gm;

/** Stands for the reader's own workflow, with a node of the name that the examples use. */
const ANY_FLOW = `nodes:
  wave: { use: signal, with: { count: 3, rate: 50, live: false } }
  dancer: { use: smooth, from: wave }
`;
const AWAITS_CTRL_C = /editor is at|Waiting for an edit|^monitor: /m;
/** So that a test needs no fixed port, and little time. */
const EXTRA_FLAGS = { stage: ["--set", "monitor.port=0"], profiles: ["--each", "50ms"] };

const wordsOf = (line) => line.replace(/ +#.*/, "").split(/ +/).slice(1);
const read = (page) => readFileSync(resolve(ROOT, page), "utf8");
const blocksOf = (page) =>
  [...read(page).matchAll(FENCE)].map(([, language, title, text]) => ({ page, language, title, text }));
const blocks = PAGES.filter((page) => page !== "docs/tutorial.md").flatMap(blocksOf);
const inLanguage = (wanted) => blocks.filter(({ language }) => language === wanted);

function anchorsOf(page) {
  const headings = [
    ...read(page)
      .replace(FENCE, "")
      .matchAll(/^#+ (.*)$/gm),
  ];
  return headings.map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("each link leads somewhere, and the README lists each page", () => {
  const broken = PAGES.flatMap((page) =>
    [
      ...read(page)
        .replace(FENCE, "")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ]
      .filter(([, file, anchor]) => {
        const target = file ? resolve(ROOT, dirname(page), file) : page;
        return !existsSync(resolve(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`(${page})`))).toEqual([]);
});

test.each(PAGES.filter((page) => blocksOf(page).some(({ language }) => language === "console")))(
  "%s prints what it says",
  async (page) => {
    const cwd = folderWith();
    for (const { language, title, text } of blocksOf(page)) {
      if (title) writeFileSync(join(cwd, title), text);
      if (title?.endsWith(".yaml"))
        expect(await tutti(["check", title], { cwd })).toMatchObject({ status: 0 });
      if (language !== "console") continue;
      const [command, ...output] = text.split("\n");
      expect((await tutti(wordsOf(command.slice(2)), { cwd })).stdout).toBe(output.join("\n"));
    }
  },
);

test("each command and flag that the manual names exists", () => {
  const offered = read("test/compatibility/surface.txt").replaceAll(" VALUE", "").split("\n");
  const named = PAGES.flatMap((page) => {
    const code = [
      ...blocksOf(page).flatMap(({ text }) => text.replaceAll("\\\n", "").split("\n")),
      ...(read(page)
        .replace(FENCE, "")
        .match(/`[^`]+`/g) ?? []),
    ];
    return code.flatMap((line) => {
      const [, command, rest] = /(?:^|[`/ ])tutti ([a-z]+)(.*)/.exec(line.replace(/^from .*|#.*/, "")) ?? [];
      const flags = rest?.match(/ --[a-z-]+/g) ?? [];
      return command ? ["", ...flags].map((flag) => `command ${command}${flag}`) : [];
    });
  });
  expect(named).toContain("command peer --allow");
  expect(named.filter((line) => !offered.includes(line))).toEqual([]);
});

// The commands of other pages need other machines, models or minutes, and have tests of their own.
test.each(["editor", "profiles", "recordings", "reloading", "running", "simulator", "stage"])(
  "the shell examples in docs/%s.md run",
  async (name) => {
    const cwd = folderWith({ "flow.yaml": ANY_FLOW });
    symlinkSync(join(ROOT, "examples"), join(cwd, "examples"));
    const lines = blocksOf(`docs/${name}.md`)
      .filter(({ language }) => language === "sh")
      .flatMap(({ text }) => text.match(/^tutti .*/gm) ?? []);
    expect(lines).not.toEqual([]);
    if (name === "profiles") await tutti(["record", "flow.yaml", "rehearsal.mcap"], { cwd });
    for (const line of lines) {
      const { child, output, exited } = startTutti([...wordsOf(line), ...(EXTRA_FLAGS[name] ?? [])], { cwd });
      child.stderr.on(
        "data",
        () => AWAITS_CTRL_C.test(output.stderr) && !child.killed && child.kill("SIGINT"),
      );
      expect((await exited).status, `${line}\n${output.stderr}`).toBe(0);
    }
  },
);

/** The workflow in an example, which may show only some nodes, and leave out those that they read from. */
function definitionIn(text) {
  const written = parse(text, { merge: true });
  const definition = written.nodes ? written : { nodes: written };
  for (const node of Object.values(definition.nodes)) {
    for (const input of typeof node.from === "string" ? [node.from] : Object.values(node.from ?? {})) {
      if (!written.nodes) definition.nodes[(input.node ?? input).split(".")[0]] ??= { use: "input" };
    }
    if (!node.use?.startsWith(".")) continue;
    node.use = (value) => value;
    delete node.thread;
  }
  return definition;
}

test.each(
  inLanguage("yaml").filter(({ text }) => /^nodes:|^(?!with)\w+:(?: \{ |\n {2})(?:use|from):/m.test(text)),
)("the nodes in an example of $page are valid", async ({ text }) => {
  const definition = definitionIn(text);
  const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, "1"]));
  const names = [...(definition.inputs ?? []), ...Object.keys(definition.nodes)];
  expect((await buildWorkflow(definition, { env })).nodes).toHaveLength(names.length);
});

test.skipIf(lacksProgram("python3"))(
  "the Python operator runs under the node that is shown for it",
  async () => {
    const [node, program] = blocksOf("docs/subprocess.md");
    const nodes = { camera: { use: "input", with: { live: false } }, ...parse(node.text) };
    const folder = folderWith({
      [program.title]: program.text,
      "tutti.py": read("examples/python/tutti.py"),
    });
    const run = await startWorkflow(await buildWorkflow({ nodes }, { folder }));
    const results = run.results("spot");
    run.input("camera").push({ width: 2, height: 1, format: "gray8", data: Uint8Array.of(10, 30) }, 0);
    expect((await results.next()).value.value).toBe(20);
    await run.stop();
  },
);

test.each(inLanguage("ts"))("an operator in $page loads and runs", async ({ text }) => {
  const isSensor = text.includes('role: "sensor"');
  const source = { source: { use: "signal", with: { count: 3, rate: 10, live: false } } };
  const nodes = isSensor ? { it: { use: "./it.ts" } } : { ...source, it: { use: "./it.ts", from: "source" } };
  const run = await startWorkflow(await buildWorkflow({ nodes }, { folder: folderWith({ "it.ts": text }) }));
  const { value: first } = await run.results("it").next();
  await run.stop();
  expect(first.value).toBeTypeOf("number");
});

test.each(inLanguage("js"))("a program in $page runs", async ({ text }) => {
  const cwd = folderWith({ "program.mjs": text, "node_modules/.keep": "" });
  symlinkSync(ROOT, join(cwd, "node_modules/tuttiflow"));
  expect((await promisify(execFile)(process.execPath, ["program.mjs"], { cwd })).stderr).toBe("");
});
