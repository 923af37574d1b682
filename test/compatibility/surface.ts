import { readFileSync } from "node:fs";
import * as library from "tuttiflow";
import * as planner from "tuttiflow/planner";
import { tutti } from "../support/command.ts";

async function commandLines() {
  const names = [...(await tutti(["--help"])).stdout.matchAll(/^ {2}(?!help)([a-z]+) /gm)].map(
    ([, name]) => name,
  );
  const lines = [];
  for (const name of names) {
    const { stdout } = await tutti([name, "--help"]);
    lines.push(`command ${name}`);
    for (const [, flag, value] of stdout.matchAll(/^ {2}(?:-\w, )?(--(?!help)[\w-]+)( [<[])?/gm)) {
      lines.push(`command ${name} ${flag}${value ? " VALUE" : ""}`);
    }
  }
  return lines;
}

async function operatorLines() {
  const operators = JSON.parse((await tutti(["operators", "--json"])).stdout);
  return operators.flatMap(({ name, role, params, behaviors }) => [
    `operator ${name}: ${role}`,
    ...Object.keys(behaviors).map((behavior) => `operator ${name} behavior ${behavior}`),
    ...Object.entries(params).flatMap(([param, spec]) => [
      `operator ${name} ${param}: ${spec.type} = ${spec.required ? "required" : JSON.stringify(spec.default)}`,
      ...(spec.adjustable ? [`operator ${name} ${param} adjustable`] : []),
      ...((spec.of ?? spec).choices ?? []).map((choice) => `operator ${name} ${param} choice ${choice}`),
    ]),
  ]);
}

function keyLines() {
  const schema = JSON.parse(readFileSync(new URL("../../workflow.schema.json", import.meta.url), "utf8"));
  const parts = { workflow: schema, goal: schema.properties.goal, ...schema.definitions };
  return Object.entries(parts)
    .filter(([part]) => !part.startsWith("params-"))
    .flatMap(([part, { properties = {} }]) => Object.keys(properties).map((key) => `key ${part}.${key}`));
}

/** One line for each thing that users can write a program, a script or a workflow against. */
export async function publicSurface() {
  return [
    ...Object.keys(library).map((name) => `export tuttiflow ${name}`),
    ...Object.keys(planner).map((name) => `export tuttiflow/planner ${name}`),
    ...(await commandLines()),
    ...(await operatorLines()),
    ...keyLines(),
  ].sort();
}
