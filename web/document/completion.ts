import { isPair, isSeq, parseDocument, visit } from "yaml";
import { isRecord, ownMember } from "../../src/core/value-path.ts";
import { recordOf } from "./outline.ts";

export interface Suggestion {
  readonly label: string;
  readonly kind: "key" | "value";
  readonly summary?: string;
}

type Schema = Readonly<Record<string, unknown>>;

const MARK = "tutticursor";

/** Where in the workflow a word would stand. The text is most likely broken there, which the parser lives with. */
function placeOf(
  text: string,
  from: number,
  to: number,
): { path: string[]; isKey: boolean; data: unknown } | undefined {
  const line = text.slice(text.slice(0, from).lastIndexOf("\n") + 1, from);
  const needsColon = line.trim() === "" && !/^\s*:/.test(text.slice(to));
  const marked = `${text.slice(0, from)}${MARK}${needsColon ? ": " : ""}${text.slice(to)}`;
  const document = parseDocument(marked, { uniqueKeys: false, merge: true, logLevel: "silent" });
  let place: { path: string[]; isKey: boolean } | undefined;
  visit(document, {
    Scalar(key, node, above) {
      if (node.value !== MARK) return;
      const path = above.flatMap((each, depth) => {
        if (isPair(each)) return String(each.key);
        return isSeq(each) ? String(each.items.indexOf(above[depth + 1] ?? node)) : [];
      });
      place = { path: key === "key" ? path.slice(0, -1) : path, isKey: key === "key" };
    },
  });
  try {
    return place && { ...place, data: document.toJS() };
  } catch {
    return place && { ...place, data: undefined };
  }
}

/** A schema, and all that it refers to or offers for this data. */
function branchesOf(schema: unknown, data: unknown, root: Schema): Schema[] {
  if (!isRecord(schema)) return [];
  const conditions = Object.entries(recordOf(recordOf(schema.if).properties));
  const holds = conditions.every(([key, rule]) => ownMember(data, key) === ownMember(rule, "const"));
  const referred =
    typeof schema.$ref === "string" && schema.$ref.split("/").slice(1).reduce<unknown>(ownMember, root);
  const others = [referred, schema.anyOf, schema.allOf, holds && schema.then].flat();
  return [schema, ...others.flatMap((other) => branchesOf(other, data, root))];
}

function schemasAt(root: Schema, path: readonly string[], data: unknown): Schema[] {
  let schemas = branchesOf(root, data, root);
  let value = data;
  for (const key of path) {
    const isList = Array.isArray(value);
    value = ownMember(value, key);
    schemas = schemas
      .map(({ items, properties, additionalProperties }) =>
        isList ? items : (ownMember(properties, key) ?? additionalProperties),
      )
      .flatMap((schema) => branchesOf(schema, value, root));
  }
  return schemas;
}

/** The names that the workflow itself gives, which no schema knows. */
function ownNames(path: readonly string[], data: unknown, outputs: readonly string[]): readonly string[] {
  const [top, node = "", key, ...rest] = path;
  const written = recordOf(ownMember(ownMember(data, "nodes"), node));
  if (top === "output" || top === "ports" || (top === "goal" && node === "at")) return outputs;
  if (top !== "nodes") return [];
  if (key === "from" && (rest.length < 2 || rest[1] === "node"))
    return outputs.filter((output) => output.split(".")[0] !== node);
  if (key === "pin") return Object.keys(recordOf(written.behaviors));
  if (key !== "lead") return [];
  const names = isRecord(written.from) ? Object.keys(written.from) : [written.from].flat();
  return names.flatMap((name) => (typeof name === "string" ? name.split(".", 1) : []));
}

/** What may stand between two offsets of a workflow's text, by its JSON Schema. `outputs` are as `node.port`. */
export function suggestionsFor(
  text: string,
  [from, to]: readonly [number, number],
  schema: Schema,
  outputs: readonly string[],
): Suggestion[] {
  const place = placeOf(text, from, to);
  if (!place) return [];
  const { path, isKey, data } = place;
  const schemas = schemasAt(schema, path, data);
  const given = recordOf(path.reduce(ownMember, data));
  const found = schemas.flatMap((each): Suggestion[] => {
    if (isKey) {
      return Object.entries(recordOf(each.properties))
        .filter(([label]) => !Object.hasOwn(given, label) && label !== "$schema")
        .map(([label, member]) => ({
          label,
          kind: "key",
          summary: ownMember(member, "description") as string,
        }));
    }
    const values = [each.enum ?? [], each.const ?? [], each.type === "boolean" ? [true, false] : []].flat();
    const summary = each.const === undefined ? undefined : (each.description as string);
    return values.map((value) => ({ label: String(value), kind: "value", summary }));
  });
  const names = (isKey ? [] : ownNames(path, data, outputs)).map(
    (label): Suggestion => ({ label, kind: "value" }),
  );
  return [...found, ...names].filter(
    ({ label }, index, all) => all.findIndex((other) => other.label === label) === index,
  );
}
