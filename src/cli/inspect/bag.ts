import { GAP_FACTOR } from "../../connectors/logs/inspect/pace.ts";
import type { BagReport, TopicReport } from "../../connectors/ros/bag/inspect-bag.ts";
import { isBag } from "../../connectors/ros/bag/is-bag.ts";
import { MistakeError } from "../../core/errors.ts";
import { formatDuration, MILLISECOND, SECOND } from "../../core/time.ts";
import { formatTable, print, printJson, say } from "../output.ts";

const FORMAT_NAMES = { ros1: "ROS 1 bag", mcap: "MCAP", db3: "ROS 2 bag in SQLite" };

function topicRow({ topic, type, messages, timedBy, time }: TopicReport): string[] {
  const rate = time?.rateHz ? `${Number(time.rateHz.toPrecision(4))} Hz` : "";
  return [topic, type, String(messages), rate, time ? String(time.gaps.count) : "", time ? timedBy : ""];
}

function remarksOn({ topic, time, outOfOrder, problem }: TopicReport): string[] {
  const [gap] = time?.gaps.longest ?? [];
  return [
    gap &&
      `${topic}: the longest gap is ${formatDuration(gap.length)}, after the message at ${gap.after / SECOND} s.`,
    outOfOrder > 0 && `${topic}: ${outOfOrder} out of order, which bag-in sorts.`,
    problem,
  ].filter((remark) => typeof remark === "string");
}

function formatBagReport({ format, files, messages, logged, topics }: BagReport): string {
  const facts = [
    ["Format", `${FORMAT_NAMES[format]}${files.length > 1 ? `, in ${files.length} files` : ""}`],
    ["Messages", String(messages)],
  ];
  if (logged) {
    const { start, end } = logged;
    facts.push([
      "Logged",
      `for ${formatDuration(end - start)}, from ${new Date(start / MILLISECOND).toISOString()}`,
    ]);
  }
  const head = ["Topic", "Type", "Messages", "Rate", "Gaps", "Time"];
  const remarks = topics.flatMap(remarksOn);
  if (topics.some(({ time }) => time?.gaps.count))
    remarks.unshift(`A gap is over ${GAP_FACTOR} times the topic's median interval.`);
  const table = formatTable([head, ...topics.map(topicRow)], [2, 3, 4]);
  return [formatTable(facts), table, remarks.join("\n")].filter(Boolean).join("\n\n");
}

/** Describes `path` if it is a bag, and says whether it was. `logFlags` are those that only a log takes. */
export async function inspectIfBag(
  path: string,
  { json, ...logFlags }: { readonly json?: boolean },
): Promise<boolean> {
  if (!isBag(path)) return false;
  const location = { file: path };
  const [flag] = Object.keys(logFlags);
  if (flag) throw new MistakeError({ message: `This is a bag, and --${flag} is for logs.`, location });
  const report = await (await import("../../connectors/ros/bag/inspect-bag.ts")).inspectBag(path);
  if (json) printJson(report);
  else print(formatBagReport(report));
  for (const problem of report.problems) say(`warning: ${problem}`);
  if (report.isDamaged) throw new MistakeError({ message: "This bag is damaged.", location });
  return true;
}
