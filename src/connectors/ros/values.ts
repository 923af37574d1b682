import { type Micros, SECOND } from "../../core/time.ts";
import { isRecord, ownMember, setMember } from "../../core/value-path.ts";
import { jsonForm } from "../json.ts";

/** Enough for a covariance or a laser scan. Longer arrays of numbers stay typed arrays. */
const LONGEST_LIST = 4_096;
const DEEPEST = 100;

/** What ROS 1's readers and its rosbridge call the two parts of a time. */
const TIME_NAMES = [
  ["sec", "nsec"],
  ["secs", "nsecs"],
] as const;

/** A message as a workflow gets it, which is the same from ROS 1 and ROS 2, and from a bag and a live robot. */
export function plainValue(value: unknown, depth = 0): unknown {
  if (typeof value === "bigint") return jsonForm(value);
  if (typeof value !== "object" || value === null) return value;
  if (depth > DEEPEST) throw new Error(`it is nested more than ${DEEPEST} deep`);
  if (Array.isArray(value)) return value.map((item) => plainValue(item, depth + 1));
  if (ArrayBuffer.isView(value)) {
    const numbers = value as Uint8Array;
    return numbers.length > LONGEST_LIST ? numbers : Array.from(numbers, jsonForm);
  }
  const members = value as Record<string, unknown>;
  const names = Object.keys(members);
  if (names.length === 2) {
    const time = TIME_NAMES.find((pair) => pair.every((name) => typeof members[name] === "number"));
    if (time) return { sec: members[time[0]], nanosec: members[time[1]] };
  }
  const record: Record<string, unknown> = {};
  for (const name of names) setMember(record, name, plainValue(members[name], depth + 1));
  return record;
}

export function timeOf(sec: number, nanosec: number): Micros {
  return sec * SECOND + Math.floor(nanosec / 1_000);
}

/** The stamp in a message's header, if it has one. */
export function stampOf(message: unknown): Micros | undefined {
  const stamp = plainValue(ownMember(ownMember(message, "header"), "stamp"));
  if (!isRecord(stamp) || typeof stamp.sec !== "number" || typeof stamp.nanosec !== "number")
    return undefined;
  const time = timeOf(stamp.sec, stamp.nanosec);
  return Number.isSafeInteger(time) ? time : undefined;
}

/** `sensor_msgs/msg/Imu` and `sensor_msgs/Imu` are one type. */
export function shortTypeName(type: string): string {
  return type.replace("/msg/", "/");
}
