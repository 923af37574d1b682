import { isRecord, ownMember } from "../../core/value-path.ts";

const DEEPEST = 8;
const MOST_MEMBERS = 256;

/** The part of JSON Schema that Foxglove reads. A member with no one type is left undescribed. */
export type JsonSchema =
  | { readonly type: "number" | "string" | "boolean" }
  | { readonly type: "array"; readonly items: JsonSchema }
  | { readonly type: "object"; readonly properties: Readonly<Record<string, JsonSchema>> };

function objectSchema(members: readonly [string, JsonSchema | undefined][]): JsonSchema {
  const described = members.filter((member): member is [string, JsonSchema] => member[1] !== undefined);
  return { type: "object", properties: Object.fromEntries(described) };
}

export function schemaOf(json: unknown, depth = 0): JsonSchema | undefined {
  const type = typeof json;
  if (type === "number" || type === "string" || type === "boolean") return { type };
  if (depth >= DEEPEST) return undefined;
  if (Array.isArray(json)) {
    // Foxglove refuses a schema with a list of lists.
    const items = Array.isArray(json[0]) ? undefined : schemaOf(json[0], depth + 1);
    return items && narrowed({ type: "array", items }, json);
  }
  if (!isRecord(json)) return undefined;
  const members = Object.entries(json).slice(0, MOST_MEMBERS);
  return objectSchema(members.map(([name, member]) => [name, schemaOf(member, depth + 1)]));
}

/** The same schema if the value fits it, and otherwise one without the members that do not fit. */
export function narrowed(schema: JsonSchema, json: unknown): JsonSchema | undefined {
  if (schema.type === "array") {
    if (!Array.isArray(json)) return undefined;
    let items: JsonSchema | undefined = schema.items;
    for (const item of json) items &&= narrowed(items, item);
    return items === schema.items ? schema : items && { type: "array", items };
  }
  if (schema.type !== "object") return typeof json === schema.type ? schema : undefined;
  if (!isRecord(json)) return undefined;
  let result: JsonSchema = schema;
  for (const [name, before] of Object.entries(schema.properties)) {
    const member = ownMember(json, name);
    const after = member === undefined ? before : narrowed(before, member);
    if (after === before) continue;
    const members = Object.entries((result as typeof schema).properties);
    result = objectSchema(members.map(([each, kept]) => [each, each === name ? after : kept]));
  }
  return result;
}
