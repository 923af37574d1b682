import { BUILT_IN_GROUPS } from "../connectors/built-ins.ts";
import { MistakeError } from "../core/errors.ts";
import { findOperator } from "../platform/find-operator.ts";
import {
  describeParam,
  describeTraits,
  exampleNode,
  inlineYaml,
  referenceOf,
} from "../workflow/reference.ts";
import { formatTable, print, printJson, say } from "./output.ts";

function indent(text: string): string {
  return text.replace(/^/gm, "  ");
}

export function listOperators(json: boolean): void {
  const references = Object.entries(BUILT_IN_GROUPS).flatMap(([group, operators]) =>
    operators.map((operator) => ({ ...referenceOf(operator.name as string, operator), group })),
  );
  if (json) {
    printJson(references);
    return;
  }
  const lines = formatTable(references.map(({ name, role, summary }) => [name, role, summary])).split("\n");
  for (const [index, { group }] of references.entries()) {
    if (group !== references[index - 1]?.group) print(index === 0 ? group : `\n${group}`);
    print(indent(lines[index] as string));
  }
  say('\n"tutti operators NAME" shows the parameters of one.');
}

export async function showOperator(name: string, json: boolean): Promise<void> {
  const answer = await findOperator(name, process.cwd());
  if ("mistake" in answer) throw new MistakeError(answer.mistake);
  const reference = referenceOf(name, answer.operator);
  if (json) {
    printJson(reference);
    return;
  }
  const params = Object.entries(reference.params).map(([param, spec]) => {
    const [, type, preset, summary] = describeParam(param, spec, (text) => `default ${text}`);
    return `${param}: ${[type, preset].filter(Boolean).join("; ")}\n    ${summary}`;
  });
  const behaviors = Object.entries(reference.behaviors).map(([behavior, spec]) => [
    behavior,
    inlineYaml(spec),
  ]);
  const sections = [
    reference.summary ? `${name}: ${reference.summary}` : name,
    describeTraits(reference),
    reference.description.replace(/\[([^\]]+)\]\(([\w-]+\.md)[^)]*\)/g, "$1 (docs/$2)"),
    params.length > 0 && `Parameters\n${indent(params.join("\n"))}`,
    behaviors.length > 0 && `Behaviors\n${indent(formatTable(behaviors))}`,
    `Example\n${indent(exampleNode(reference))}`,
  ];
  print(sections.filter(Boolean).join("\n\n"));
}
