import type { MessageDefinition, MessageDefinitionField } from "@foxglove/message-definition";
import { ros1, ros2humble, ros2jazzy } from "@foxglove/rosmsg-msgs-common";
import { suggest } from "../../../core/suggest.ts";
import { isRecord, ownMember } from "../../../core/value-path.ts";
import { shortTypeName } from "../values.ts";

// Rosbridge discards a message that does not fit its type, and tells only its own log.

type Types = Readonly<Record<string, MessageDefinition>>;

function fieldsOf(types: Types, type: string): MessageDefinitionField[] | undefined {
  return (ownMember(types, shortTypeName(type)) as MessageDefinition | undefined)?.definitions;
}

function wantedFor(type: string, value: unknown): string | undefined {
  if (type.startsWith("float")) return Number.isFinite(value) ? undefined : "a finite number";
  if (type === "string") return typeof value === "string" ? undefined : "text";
  if (type === "bool") return typeof value === "boolean" ? undefined : "true or false";
  const [, unsigned, bits] = /^(u?)int(\d+)$/.exec(type) ?? [];
  if (bits === undefined) return undefined;
  const end = 2 ** (Number(bits) - (unsigned ? 0 : 1));
  const number = typeof value === "bigint" ? Number(value) : (value as number);
  const fits = Number.isInteger(number) && number < end && number >= (unsigned ? 0 : -end);
  return fits ? undefined : `a whole number that fits ${type}`;
}

function misfitOfField(
  types: Types,
  field: MessageDefinitionField,
  value: unknown,
  path: string,
): string | undefined {
  const { type, isArray, isComplex, arrayLength } = field;
  if (!isArray) {
    if (isComplex) return misfitOfRecord(types, type, value, path);
    const wanted = wantedFor(type, value);
    return wanted && `${path} must be ${wanted}`;
  }
  const isBytes = type === "uint8" && (typeof value === "string" || value instanceof Uint8Array);
  if (isBytes) return undefined;
  if (!Array.isArray(value) && !ArrayBuffer.isView(value)) return `${path} must be a list`;
  const items = value as readonly unknown[];
  if (arrayLength !== undefined && items.length !== arrayLength)
    return `${path} must have ${arrayLength} items`;
  const itemField = { ...field, isArray: false };
  for (const item of items) {
    const misfit = misfitOfField(types, itemField, item, `each item of ${path}`);
    if (misfit) return misfit;
  }
  return undefined;
}

function misfitOfRecord(types: Types, type: string, value: unknown, path: string): string | undefined {
  const fields = fieldsOf(types, type)?.filter(({ isConstant }) => !isConstant);
  if (!fields) return undefined;
  if (!isRecord(value)) return `${path} must be a record`;
  for (const [name, member] of Object.entries(value)) {
    if (member === undefined) continue;
    const place = path ? `${path}.${name}` : name;
    const field = fields.find((each) => each.name === name);
    const names = (): string[] => fields.map((each) => each.name);
    const misfit = field
      ? misfitOfField(types, field, member, place)
      : `there is no member ${place}. ${suggest(name, names()).replace(/\.$/, "")}`;
    if (misfit) return misfit;
  }
  return undefined;
}

/** What is wrong with a message of a standard type, if it fits in no release of ROS that could be meant. */
export function misfitOf(message: object, type: string): string | undefined {
  const releases = [ros2jazzy, ros2humble, ...(type.includes("/msg/") ? [] : [ros1])] as unknown as Types[];
  const known = releases.filter((types) => fieldsOf(types, type));
  const misfitIn = (types: Types): string | undefined => misfitOfRecord(types, type, message, "");
  return known[0] && known.every(misfitIn) ? misfitIn(known[0]) : undefined;
}
