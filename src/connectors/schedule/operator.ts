import { messageOf } from "../../core/errors.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { checkRowParams } from "../logs/row-params.ts";
import { isSunTime, parseTime } from "./times.ts";

const MOST_TIMES = 1_000;
const DATE =
  /^((?:19[7-9]|2[01]\d)\d-\d\d-\d\d)(?:[T ](?:[01]\d|2[0-3])(?::[0-5]\d){1,2}(?:Z|[+-][01]\d:[0-5]\d)?)?$/;
const TIMES = { type: "list", of: { type: "string" } } as const;

const PARAMS = {
  at: {
    ...TIMES,
    summary: "Times at which to emit, such as `07:30`, `sunset-30min` or the cron pattern `0 * * * *`.",
  },
  between: { ...TIMES, summary: "Two times. It emits true from the first, and false from the second." },
  values: { type: "map", of: { type: "any" }, summary: "A value for each time, which holds until the next." },
  zone: { type: "string", summary: "The time zone, as `Europe/Paris`. The machine's if absent." },
  latitude: { type: "number", min: -90, max: 90, summary: "In degrees north, for the sun's times." },
  longitude: { type: "number", min: -180, max: 180, summary: "In degrees east, for the sun's times." },
  start: {
    type: "string",
    summary: "For trying it out: the date at which it starts, as `2026-03-29T01:30`.",
  },
  duration: { type: "duration", summary: "Ends after this long." },
  live: {
    type: "boolean",
    default: true,
    summary: "Whether it runs by the clock. If not, it is recorded input, and needs `start` and `duration`.",
  },
} as const;

type Params = ParamsOf<typeof PARAMS>;

function isDate(written: string): boolean {
  const day = DATE.exec(written)?.[1];
  return day !== undefined && new Date(day).toJSON()?.startsWith(day);
}

function timeMistakes(param: string, written: string, { latitude, longitude }: Params): ParamMistake[] {
  try {
    if (!isSunTime(parseTime(written)) || (latitude !== undefined && longitude !== undefined)) return [];
    return [{ param, message: `"${written}" needs a place.`, hint: "Add `latitude` and `longitude`." }];
  } catch (error) {
    const message = `"${written.slice(0, 80)}" is not a time: ${messageOf(error)}.`;
    const hint =
      'Write one such as "07:30", "mon-fri 18:00", "sunset-30min" or the cron pattern "*/5 * * * *".';
    return [{ param, message, hint }];
  }
}

function check(params: Params): ParamMistake[] {
  const { at, between, values, zone, start, duration, live } = params;
  const given = Object.entries({ at, between, values: values && Object.keys(values) }).filter(
    ([, times]) => times,
  );
  const [param = "at", times = []] = given.at(-1) ?? [];
  if (given.length !== 1) return [{ param, message: "Give one of `at`, `between` and `values`." }];
  if (between && between.length !== 2)
    return [{ param, message: "`between` takes two times: a start and an end." }];
  if (times.length === 0 || times.length > MOST_TIMES)
    return [{ param, message: `A schedule has from 1 to ${MOST_TIMES} times.` }];
  const mistakes = [
    ...times.flatMap((time) => timeMistakes(param, time, params)),
    ...checkRowParams({ zone }),
  ];
  if (start !== undefined && !isDate(start)) {
    const hint = "Write it as 2026-03-29 or 2026-03-29T01:30.";
    mistakes.push({ param: "start", message: `"${start}" is not a date from 1970 to 2199.`, hint });
  }
  if (!live && (start === undefined || duration === undefined))
    mistakes.push({ param: "live", message: "Recorded input needs a `start` and a `duration`." });
  return mistakes;
}

export const schedule = defineOperator({
  name: "schedule",
  role: "sensor",
  standby: () => true,
  summary: "Emits at times of day, by cron patterns, or at sunrise and sunset.",
  description:
    "With `at` it emits each time's text as it comes. With `between` or `values` it also emits, at the start, the " +
    "value that holds now. See [Schedules](schedules.md).",
  example: { between: ["sunset-30min", "23:00"], zone: "Europe/Paris", latitude: 48.86, longitude: 2.35 },
  params: PARAMS,
  check,
  timing: ({ live }) => (live ? "arrival" : "recorded"),
  async *read(context) {
    yield* (await import("./player.ts")).readSchedule(context);
  },
  listen: async (context) => (await import("./player.ts")).playSchedule(context),
});
