import { readFileSync } from "node:fs";
import * as library from "tuttiflow";
import * as planner from "tuttiflow/planner";
import { FUNCTIONS } from "../../src/operators/expression/functions.ts";
import { ROUTING_OPTIONS } from "../../src/workflow/routing-options.ts";
import { tutti } from "../support/command.ts";

async function commandLines() {
  const names = [...(await tutti(["--help"])).stdout.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(
    ([, name]) => name,
  );
  const lines = [];
  for (const name of names) {
    const { stdout } = await tutti([name, "--help"]);
    lines.push(`command ${name}`);
    const positionals = /^Usage: .*/.exec(stdout)[0].match(/[<[](?!options)/g) ?? [];
    for (const [index, bracket] of positionals.entries())
      lines.push(`command ${name} argument ${index + 1}: ${bracket === "<" ? "required" : "optional"}`);
    for (const option of stdout.split(/^ {2}(?=-)/m)) {
      const [, choices = ""] = /\(choices:([^)]*?)(?:default|\))/.exec(option) ?? [];
      for (const [, choice] of choices.matchAll(/"(.*?)"/g))
        lines.push(`command ${name} ${option.split(" ")[0]} choice ${choice}`);
    }
    for (const [, flag, value] of stdout.matchAll(/^ {2}(?:-\w, )?(--(?!help)[\w-]+)( [<[])?/gm)) {
      lines.push(`command ${name} ${flag}${value ? " VALUE" : ""}`);
    }
  }
  return lines;
}

function paramLines(owner, params) {
  return Object.entries(params).flatMap(([param, spec]) => [
    // A single item stands for a list of one, so a list offers its items' type too.
    ...[spec.type, ...(spec.type === "list" ? [spec.of.type] : [])].map(
      (type) => `${owner} ${param}: ${type} = ${spec.required ? "required" : JSON.stringify(spec.default)}`,
    ),
    ...(spec.adjustable ? [`${owner} ${param} adjustable`] : []),
    ...((spec.of ?? spec).choices ?? []).map((choice) => `${owner} ${param} choice ${choice}`),
    ...["min", "max"].flatMap((end) =>
      end in (spec.of ?? spec) ? `${owner} ${param} ${end} ${(spec.of ?? spec)[end]}` : [],
    ),
  ]);
}

async function operatorLines() {
  const operators = JSON.parse((await tutti(["operators", "--json"])).stdout);
  return operators.flatMap(({ name, role, params, behaviors, ports, stateless }) => [
    `operator ${name}: ${role}`,
    ...(stateless ? [`operator ${name} stateless`] : []),
    ...ports.map((port) => `operator ${name} port ${port}`),
    ...Object.keys(behaviors).map((behavior) => `operator ${name} behavior ${behavior}`),
    ...paramLines(`operator ${name}`, params),
  ]);
}

function keyLines() {
  const schema = JSON.parse(readFileSync(new URL("../../workflow.schema.json", import.meta.url), "utf8"));
  const parts = { workflow: schema, goal: schema.properties.goal, ...schema.definitions };
  return Object.entries(parts)
    .filter(([part]) => !part.startsWith("params-"))
    .flatMap(([part, { properties = {} }]) => Object.keys(properties).map((key) => `key ${part}.${key}`));
}

/** One line for each thing that users can write a program, a script or a workflow against. types.txt has the nested keys. */
export async function publicSurface() {
  return [
    ...Object.keys(library).map((name) => `export tuttiflow ${name}`),
    ...Object.keys(planner).map((name) => `export tuttiflow/planner ${name}`),
    ...(await commandLines()),
    ...(await operatorLines()),
    ...keyLines(),
    ...Object.entries(ROUTING_OPTIONS).flatMap(([scheme, options]) =>
      paramLines(`routing ${scheme}`, options),
    ),
    ...[...FUNCTIONS.keys()].map((name) => `function ${name}`),
  ];
}
