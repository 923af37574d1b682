import { Document, isMap } from "yaml";
import type { Operator } from "../core/operator.ts";
import type { ParamSpec, ParamSpecs, Params } from "../core/params.ts";
import { checkParams, describeType } from "./params.ts";

/** What a spec says of an operator, as plain data, for the manual, the command line and editors. */
export interface OperatorReference {
  readonly name: string;
  readonly role: "sensor" | "filter" | "actuator";
  readonly summary: string;
  readonly description: string;
  /** Absent on a sensor. */
  readonly input?: string;
  /** Absent on an actuator that emits nothing. */
  readonly output?: string;
  /** Those that it has with its example's parameters. */
  readonly ports: readonly string[];
  readonly stateless: boolean;
  readonly params: ParamSpecs;
  readonly behaviors: NonNullable<Operator["behaviors"]>;
  readonly example: Params;
}

function examplePorts({ ports, example = {}, params }: Operator): string[] {
  if (!ports) return [];
  try {
    // An example's variables need not be set for its ports to be known.
    const literal = JSON.parse(JSON.stringify(example).replace(/\$+\{/g, "{"));
    return Object.keys(ports(checkParams(literal, params)));
  } catch {
    // A user's operator may have required parameters and no example.
    return [];
  }
}

export function referenceOf(name: string, operator: Operator): OperatorReference {
  const {
    role = "filter",
    summary = "",
    description = "",
    params = {},
    behaviors = {},
    example = {},
  } = operator;
  return {
    name,
    role,
    summary,
    description,
    input: operator.role === "sensor" ? undefined : (operator.input ?? "any"),
    output: operator.output ?? (role === "actuator" ? undefined : "any"),
    ports: examplePorts(operator),
    stateless: operator.role !== "sensor" && operator.stateless === true,
    params,
    behaviors,
    example,
  };
}

/** A value as it would be written on one line of a workflow. */
export function inlineYaml(value: unknown): string {
  return new Document(value).toString({ collectionStyle: "flow", lineWidth: 0 }).trim();
}

export function exampleNode({ name, role, example }: OperatorReference): string {
  const node = {
    use: name,
    ...(role !== "sensor" && { from: "source" }),
    ...(Object.keys(example).length > 0 && { with: example }),
  };
  const document = new Document(node);
  const params = document.get("with", true);
  if (isMap(params)) params.flow = true;
  return document.toString({ lineWidth: 0 }).trim();
}

/** Such as "Filter, stateless. Takes video. Emits record." */
export function describeTraits({ role, stateless, input = "any", output, ports }: OperatorReference): string {
  return [
    `${role.charAt(0).toUpperCase()}${role.slice(1)}${stateless ? ", stateless" : ""}.`,
    input !== "any" && `Takes ${input}.`,
    output && output !== "any" && `Emits ${output === "input" ? "what it takes" : output}.`,
    ports.length > 0 && `Named ports, with the example's parameters: ${ports.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** A parameter's name, type, default and meaning. `code` marks up what a user would type. */
export function describeParam(name: string, spec: ParamSpec, code: (text: string) => string): string[] {
  const preset = spec.default === undefined ? "" : code(inlineYaml(spec.default));
  const type = describeType(spec).replace(/^an? /, "");
  return [
    code(name),
    spec.adjustable ? `${type} (adjustable)` : type,
    spec.required ? "required" : preset,
    spec.summary ?? "",
  ];
}
