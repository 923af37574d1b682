import { MAIN_PORT } from "../../src/core/stream.ts";
import { isRecord, ownMember } from "../../src/core/value-path.ts";
import { isAnnotation } from "../../src/workflow/keys.ts";
import { parseWorkflow } from "../../src/workflow/parse.ts";

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** One entry of a node's `from`. */
export interface Wire {
  readonly name: string;
  readonly node: string;
  readonly port: string;
  /** `optional`, `feedback` and the like. */
  readonly settings: Readonly<Record<string, unknown>>;
}

export interface OutlineNode {
  readonly name: string;
  readonly use: string | undefined;
  readonly written: Readonly<Record<string, unknown>>;
  readonly wires: readonly Wire[];
  readonly fuses: boolean;
  readonly place: Point | undefined;
}

/** What can be drawn of a workflow, whatever its mistakes. */
export interface Outline {
  readonly definition: unknown;
  readonly nodes: readonly OutlineNode[];
}

export function recordOf(value: unknown): Readonly<Record<string, unknown>> {
  return isRecord(value) ? value : {};
}

export function sourceOf({ node, port }: Pick<Wire, "node" | "port">): string {
  return port === MAIN_PORT ? node : `${node}.${port}`;
}

/** The reverse of `sourceOf`. */
export function wireTo(source: string): Pick<Wire, "node" | "port"> {
  const [node = "", port = MAIN_PORT] = source.split(".");
  return { node, port };
}

function wiresOf(from: unknown): Wire[] {
  const entries = isRecord(from)
    ? Object.entries(from)
    : [from].flat().map((item) => [undefined, item] as const);
  return entries.flatMap(([name, item]) => {
    const { node: source, ...settings } = isRecord(item) ? item : { node: item };
    if (typeof source !== "string") return [];
    const { node, port } = wireTo(source);
    return [{ name: name ?? node, node, port, settings }];
  });
}

/** The plainest `from` that says this. One that is `written` as a map stays a map. */
export function fromOf(wires: readonly Wire[], written?: unknown): unknown {
  const items = wires.map((wire) =>
    Object.keys(wire.settings).length > 0 ? { node: sourceOf(wire), ...wire.settings } : sourceOf(wire),
  );
  if (wires.some(({ name, node }) => name !== node || isRecord(written))) {
    return Object.fromEntries(wires.map(({ name }, index) => [name, items[index]]));
  }
  return items.length > 1 || isRecord(items[0]) ? items : items[0];
}

/** Whether its value has a member for each input. */
export function joins({ fuses, written }: OutlineNode): boolean {
  return fuses || written.match === "combine";
}

/** The inputs that a sub-workflow declares, which its nodes read from as from nodes. */
export function inputsOf({ definition }: Outline): string[] {
  return [ownMember(definition, "inputs") ?? []].flat().map(String);
}

/** Undefined where the syntax is broken. */
export function outlineOf(text: string): Outline | undefined {
  let definition: unknown;
  try {
    definition = parseWorkflow(text, "").definition;
  } catch {
    return undefined;
  }
  const nodes = Object.entries(recordOf(ownMember(definition, "nodes")))
    .filter(([name, node]) => !isAnnotation(name) || ownMember(node, "use") || ownMember(node, "from"))
    .map(([name, node]): OutlineNode => {
      const written = recordOf(node);
      const wires = wiresOf(written.from);
      const { x, y } = recordOf(written.ui);
      return {
        name,
        written,
        wires,
        use: typeof written.use === "string" ? written.use : undefined,
        fuses: written.window !== undefined || wires.some(({ settings }) => settings.window !== undefined),
        place: Number.isFinite(x) && Number.isFinite(y) ? ({ x, y } as Point) : undefined,
      };
    });
  return { definition, nodes };
}
