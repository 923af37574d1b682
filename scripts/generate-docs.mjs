// Writes docs/operators.md and workflow.schema.json from the operators' specs.
// With --check it writes nothing, and fails if either is out of date.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// Node 20 runs no TypeScript. The bundle goes under node_modules, from where it finds the packages.
const SOURCES = ["connectors/built-ins", "workflow/schema", "workflow/reference"];
const outfile = resolve(`node_modules/.cache/specs-${process.pid}.mjs`);
await build({
  stdin: { contents: SOURCES.map((name) => `export * from "./src/${name}.ts";`).join(""), resolveDir: "." },
  bundle: true,
  packages: "external",
  platform: "node",
  format: "esm",
  outfile,
});
const specs = await import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
const { BUILT_IN_GROUPS, BUILT_INS, workflowSchema } = specs;
const { describeParam, describeTraits, exampleNode, inlineYaml, referenceOf } = specs;

const INTRODUCTION = `# Operators

<!-- Generated from the operators' specs by scripts/generate-docs.mjs. -->

A node names an operator with \`use\` and gives its parameters under \`with\`: see [Workflows](workflows.md).
\`tutti operators NAME\` prints the same as this page. An adjustable parameter can change while the workflow runs, without
the operator being opened again. State is kept apart for each key.`;

const code = (text) => `\`${text}\``;

function table(header, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return rows.length > 0 && [line(header), `|${"---|".repeat(header.length)}`, ...rows.map(line)].join("\n");
}

function section(operator) {
  const reference = referenceOf(operator.name, operator);
  const params = Object.entries(reference.params).map(([name, spec]) => describeParam(name, spec, code));
  const behaviors = Object.entries(reference.behaviors).map(([name, spec]) => [
    code(name),
    code(inlineYaml(spec)),
  ]);
  return [
    `### ${reference.name}`,
    `${reference.summary} ${describeTraits(reference)}`,
    reference.description,
    `\`\`\`yaml\n${exampleNode(reference)}\n\`\`\``,
    table(["Parameter", "Type", "Default", "Meaning"], params),
    table(["Behavior", "Parameters and rules"], behaviors),
  ];
}

function operatorsPage() {
  const groups = Object.entries(BUILT_IN_GROUPS).filter(([, operators]) => operators.length > 0);
  const index = groups.map(([group, operators]) => [
    group,
    operators.map(({ name }) => `[${name}](#${name})`).join(", "),
  ]);
  const sections = groups.flatMap(([group, operators]) => [`## ${group}`, ...operators.flatMap(section)]);
  return `${[INTRODUCTION, table(["Group", "Operators"], index), ...sections].filter(Boolean).join("\n\n")}\n`;
}

function formatted(path, input) {
  const biome = createRequire(import.meta.url).resolve("@biomejs/biome/bin/biome");
  return execFileSync(process.execPath, [biome, "format", `--stdin-file-path=${path}`], {
    input,
    encoding: "utf8",
  });
}

const SCHEMA_FILE = "workflow.schema.json";
const files = {
  "docs/operators.md": operatorsPage(),
  [SCHEMA_FILE]: formatted(SCHEMA_FILE, JSON.stringify(workflowSchema(BUILT_INS))),
};
for (const [path, text] of Object.entries(files)) {
  if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${path} is out of date. Run: node scripts/generate-docs.mjs`);
    process.exitCode = 1;
  } else writeFileSync(path, text);
}
