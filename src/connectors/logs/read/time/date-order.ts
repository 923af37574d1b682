import { type DateOrder, type DateParts, dateParts } from "../dates.ts";
import { quoted } from "../reporter.ts";
import type { Sample } from "./sample.ts";

/**
 * `24/03/20` may start with its year. Then its last number moves on while the first stands still, and a date that
 * starts with its day does the opposite. Says which was seen.
 */
async function placeShortYear({ cells, survey }: Sample): Promise<"first" | "last" | undefined> {
  let start: DateParts | undefined;
  let place: "first" | "last" | undefined;
  const look = (written: string): boolean => {
    const parts = dateParts(written);
    if (!parts?.first) return false;
    start ??= parts;
    if (Number(parts.first) > 31) place = "first";
    else if (parts.first !== start.first || Number(parts.year) > 31) place = "last";
    else if (parts.year !== start.year) place = "first";
    return place !== undefined;
  };
  if (!cells.some(look)) await survey?.(look);
  return place;
}

async function confirmDayFirst(sample: Sample, example: string): Promise<void> {
  if (dateParts(example)?.year?.length !== 2) return;
  const place = await placeShortYear(sample);
  if (place === "last") return;
  const hint = "Set `format` to DD/MM/YY or YY/MM/DD.";
  if (place === "first" || example.slice(0, 3).includes("-"))
    throw sample.mistake(
      `It is not clear whether the day or the year comes first in ${quoted(example)}.`,
      hint,
    );
  if (example.slice(0, 3).includes("/"))
    sample.warn(`Dates such as ${quoted(example)} are read with the day first. ${hint}`);
}

/** A number over 12 is a day. Dates with dots put the day first wherever they are used. */
export async function findDateOrder(sample: Sample, stated: DateOrder | undefined): Promise<DateOrder> {
  const { cells, survey, mistake } = sample;
  const first = cells.find((cell) => dateParts(cell)?.first);
  if (first === undefined) return "ymd";
  const orders = new Set<DateOrder>();
  let unclear: string | undefined;
  const look = (written: string): boolean => {
    const parts = dateParts(written);
    const [first, second] = [Number(parts?.first), Number(parts?.second)];
    if (first > 12 !== second > 12) orders.add(first > 12 ? "dmy" : "mdy");
    else if (parts?.first && (first !== second || parts.year?.length === 2)) unclear ??= written;
    return orders.size > 0;
  };
  for (const cell of cells) look(cell);
  if (orders.size === 0) await survey?.(look);
  if (stated && [...orders].every((order) => order === stated)) return stated;
  const example = unclear ?? first;
  if (orders.size === 0 && unclear === undefined && survey) return "dmy";
  if (orders.size === 0 && /^\d+\./.test(example)) {
    sample.note(`Dates such as ${quoted(example)} are read with the day first. Set \`format\` if it is not.`);
    orders.add("dmy");
  }
  if (orders.size !== 1) {
    const year = "Y".repeat(dateParts(example)?.year?.length ?? 4);
    throw mistake(
      `It is not clear whether the day or the month comes first in ${quoted(example)}.`,
      `Set \`format\` to DD/MM/${year} or MM/DD/${year}.`,
      Math.max(0, cells.indexOf(example)),
    );
  }
  if (orders.has("mdy")) return "mdy";
  await confirmDayFirst(sample, first);
  return "dmy";
}
