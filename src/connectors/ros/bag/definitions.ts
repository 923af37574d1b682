import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { MessageDefinition, MessageDefinitionField } from "@foxglove/message-definition";
import { parse } from "@foxglove/rosmsg";
import type { Channel } from "../../containers/contents.ts";
import { decodeText } from "../../text.ts";
import { shortTypeName } from "../values.ts";

const LARGEST_TEXT = 2 ** 20;
/** Of members in one message, counting those of nested types and the items of fixed lists. */
const MOST_MEMBERS = 1_000_000;
const DEEPEST = 50;
const TYPE_NAME = /^\w+\/\w+$/;
const FIELD_NAME = /^(?!__proto__$)[A-Za-z_]\w*$/;

type Fields = readonly MessageDefinitionField[];
export type FindType = (name: string) => Fields | undefined;

export class UnknownType extends Error {}

function checkedSize(text: string): string {
  if (text.length > LARGEST_TEXT) throw new Error("its definition is over 1 MB");
  return text;
}

function parsed(text: string, ros2: boolean): MessageDefinition[] {
  return parse(checkedSize(text), { ros2, skipTypeFixup: true });
}

/** The types that a channel's own schema defines. */
export async function typesOfChannel({ type, schema }: Channel): Promise<FindType> {
  if (schema?.encoding === "ros2idl") {
    const { parseRos2idl } = await import("@foxglove/ros2idl-parser");
    const types = parseRos2idl(checkedSize(schema.text));
    return (wanted) => types.find(({ name = "" }) => shortTypeName(name) === wanted)?.definitions;
  }
  const isRos1 = schema?.encoding === "ros1msg";
  if (!schema || (!isRos1 && schema.encoding !== "ros2msg")) return () => undefined;
  const types = parsed(schema.text, !isRos1);
  const entries = types.map(({ name, definitions }, index) => [
    shortTypeName(index ? (name ?? "") : type),
    definitions,
  ]);
  const byName = new Map(entries.reverse() as [string, Fields][]);
  return (name) => byName.get(name);
}

/** Each folder is a package with a `msg` folder, or holds such packages. */
export function typesInFolders(folders: readonly string[]): FindType {
  return (name) => {
    if (!TYPE_NAME.test(name)) return undefined;
    const [owner, type] = name.split("/") as [string, string];
    const homes = folders.map((folder) => (basename(folder) === owner ? folder : join(folder, owner)));
    const path = homes.map((home) => join(home, "msg", `${type}.msg`)).find((each) => existsSync(each));
    return path === undefined ? undefined : parsed(decodeText(readFileSync(path)), true)[0]?.definitions;
  };
}

/** ROS 2's standard types, for bags from before Iron, which hold no definitions. */
export async function standardTypes(distribution = "galactic"): Promise<FindType> {
  const { ros2galactic, ros2humble, ros2iron, ros2jazzy } = await import("@foxglove/rosmsg-msgs-common");
  const known = new Map<string, object>(
    Object.entries({ galactic: ros2galactic, humble: ros2humble, iron: ros2iron, jazzy: ros2jazzy }),
  );
  const types = new Map<string, MessageDefinition>(Object.entries(known.get(distribution) ?? ros2jazzy));
  return (name) => types.get(name)?.definitions;
}

function fullName(type: string, within: string): string {
  if (type.includes("/")) return shortTypeName(type);
  return type === "Header" ? "std_msgs/Header" : `${within.split("/")[0]}/${type}`;
}

/**
 * A type and all that it uses, the type first. The reader for ROS 1 compiles names into code and trusts sizes,
 * so the types get names of our own, and one that would make endless members from few bytes is refused.
 */
export function resolveType(root: string, find: FindType): MessageDefinition[] {
  const resolved = new Map<string, { definition: MessageDefinition; members: number; hasBytes: boolean }>();
  function visit(name: string, depth: number): NonNullable<ReturnType<typeof resolved.get>> {
    const known = resolved.get(name);
    if (known) return known;
    if (depth > DEEPEST) throw new Error(`${name} holds itself, or is nested more than ${DEEPEST} deep`);
    const fields = find(name)?.filter(({ isConstant }) => !isConstant);
    if (!fields) throw new UnknownType(name);
    let [members, hasBytes] = [1, false];
    const definitions = fields.map((field) => {
      if (!FIELD_NAME.test(field.name))
        throw new Error(`${name} has a member named ${JSON.stringify(field.name)}`);
      const inner = field.isComplex ? visit(fullName(field.type, name), depth + 1) : undefined;
      const isOpenList = field.isArray === true && field.arrayLength === undefined;
      if (isOpenList && inner?.hasBytes === false) throw new Error(`${name} has a list of empty messages`);
      members += inner ? inner.members * (field.arrayLength ?? 1) : 1;
      hasBytes ||= field.arrayLength !== 0 && (inner?.hasBytes ?? true);
      hasBytes ||= isOpenList;
      return inner ? { ...field, type: inner.definition.name as string } : field;
    });
    if (members > MOST_MEMBERS) throw new Error(`${name} has more than ${MOST_MEMBERS} members`);
    const result = { definition: { name: `types/T${resolved.size}`, definitions }, members, hasBytes };
    resolved.set(name, result);
    return result;
  }
  visit(shortTypeName(root), 0);
  return [...resolved.values()].map(({ definition }) => definition).reverse();
}
