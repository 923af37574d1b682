import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { buildWorkflow, startWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folderWith, tutti } from "./support/command.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"))
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];
const FENCE = /^```(\w*)(?: title=(\S+))?\n([\s\S]*?)^```$/gm;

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

test("the tutorial prints what it says", async () => {
  const cwd = folderWith();
  for (const { language, title, text } of blocksOf("docs/tutorial.md")) {
    if (title) writeFileSync(join(cwd, title), text);
    if (language === "yaml") expect(await tutti(["check", title], { cwd })).toMatchObject({ status: 0 });
    if (language !== "console") continue;
    const [command, ...output] = text.split("\n");
    expect((await tutti(command.split(" ").slice(2), { cwd })).stdout).toBe(output.join("\n"));
  }
});

test.each(inLanguage("yaml").filter(({ text }) => /^nodes:/m.test(text)))(
  "a whole workflow in $page is valid",
  async ({ text }) => {
    const definition = parse(text, { merge: true });
    for (const node of Object.values(definition.nodes))
      if (node.use?.startsWith(".")) node.use = (value) => value;
    for (const node of Object.values(definition.nodes))
      if (typeof node.use === "function") delete node.thread;
    const env = Object.fromEntries([...text.matchAll(/\$\{(\w+)\}/g)].map(([, name]) => [name, "1"]));
    expect((await buildWorkflow(definition, { env })).nodes).toHaveLength(
      Object.keys(definition.nodes).length,
    );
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
