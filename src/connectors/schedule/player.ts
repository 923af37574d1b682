import type { Cancel } from "../../core/clock.ts";
import type { Batch, LiveSensorContext, SensorContext } from "../../core/context.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import { describeTime, HOUR_MS, parseDate } from "./occurrences.ts";
import { type Timetable, type TimetableParams, timetableOf } from "./timetable.ts";

/** A bell that is later than this, because the machine slept, is no longer wanted. */
const LATEST_MS = 60_000;
/** A clock that is set back by less than this does not bring the same times again. */
const LARGEST_CORRECTION_MS = 3 * HOUR_MS;
const CLOCK_CHECK_MS = 2_000;
const BATCH_SIZE = 256;

export interface ScheduleParams extends TimetableParams {
  readonly zone: string | undefined;
  readonly latitude: number | undefined;
  readonly longitude: number | undefined;
  readonly start: string | undefined;
  readonly duration: Micros | undefined;
}

function prepare(params: ScheduleParams): { zone: string; timetable: Timetable; start: number | undefined } {
  const { latitude = 0, longitude = 0 } = params;
  // A machine with no zone set may give none, or one named "Etc/Unknown".
  const own = new Intl.DateTimeFormat().resolvedOptions().timeZone?.replace("Etc/Unknown", "UTC") ?? "UTC";
  const zone = (params.zone ?? own).replace(/^(?:UTC|GMT)(?=[+-])/i, "").replace(/^Z$/i, "UTC");
  const start = params.start === undefined ? undefined : parseDate(params.start, zone);
  return { zone, start, timetable: timetableOf(params, { zone, latitude, longitude }) };
}

export function* readSchedule({ params }: SensorContext<ScheduleParams>): Iterable<Batch> {
  const { timetable, start = 0 } = prepare(params);
  const span = (params.duration ?? 0) / MILLISECOND;
  let values = timetable.holdingAt?.(start) ?? [];
  let times = values.map(() => start * MILLISECOND);
  let time = timetable.next(timetable.holdingAt ? start + 1 : start);
  for (; time !== undefined && time < start + span; time = timetable.next(time + 1)) {
    for (const value of timetable.dueAt(time)) {
      times.push(time * MILLISECOND);
      values.push(value);
    }
    if (times.length < BATCH_SIZE) continue;
    yield { times, values, share: (time - start) / span };
    [times, values] = [[], []];
  }
  if (times.length > 0) yield { times, values, share: 1 };
}

/**
 * Whether the machine's clock has jumped since this process began. The workflow's clock may know nothing of a
 * laptop's sleep, or of a board with no battery that learns the date after it has booted.
 */
function hasClockJumped(): boolean {
  return Math.abs(Date.now() - performance.timeOrigin - performance.now()) >= 1_000;
}

export function playSchedule(context: LiveSensorContext<ScheduleParams>): void {
  const { clock, params } = context;
  const { zone, timetable, start } = prepare(params);
  const clockMs = (): number => Math.floor(clock.now() / MILLISECOND);
  /** What is added to the workflow's clock to give the date. */
  let shift = start === undefined ? 0 : start - clockMs();
  /** All times before this one have been dealt with. */
  let from = clockMs() + shift;
  let held: unknown[] = [];
  let cancel: Cancel | undefined;

  function emit(values: readonly unknown[]): void {
    for (const value of values) context.emit(value);
    if (values.length > 0) held = values.slice(-1);
  }

  /** Goes on from `now`, and leaves out what lies between. */
  function skipTo(now: number): void {
    const holding = timetable.holdingAt?.(now);
    if (holding && holding[0] !== held[0]) emit(holding);
    from = holding ? now + 1 : now;
  }

  function play(): void {
    cancel?.();
    const now = clockMs() + shift;
    let due = timetable.next(from);
    if (due !== undefined && now - due > LATEST_MS) {
      const missed = `missed what was due from ${describeTime(due, zone)} to ${describeTime(now, zone)}`;
      if (!timetable.holdingAt) context.drop("missed", `${missed}: the machine slept, or its clock was set`);
      skipTo(timetable.holdingAt ? now : now - LATEST_MS);
      due = timetable.next(from);
    }
    for (; due !== undefined && due <= now; due = timetable.next(from)) {
      emit(timetable.dueAt(due));
      from = due + 1;
    }
    // The workflow's clock may be too far from a later date to count to it.
    if (due !== undefined) cancel = clock.at(Math.min((due - shift) * MILLISECOND, 2 ** 53 - 1), play);
  }

  /** Says whether the machine's clock has jumped since the last look. */
  function followMachine(): boolean {
    const jump = hasClockJumped() ? Date.now() - clockMs() : 0;
    if (start !== undefined || Math.abs(jump - shift) < 1_000) return false;
    shift = jump;
    return true;
  }

  if (followMachine()) from += shift;
  const first = timetable.next(from + 1);
  const upcoming =
    first === undefined ? "none of its times is to come" : `next at ${describeTime(first, zone)}`;
  context.note(`${upcoming} (${zone})`);
  cancel = clock.at(clock.now(), () => {
    skipTo(from);
    play();
  });
  const watch = setInterval(() => {
    if (!followMachine()) return;
    const now = clockMs() + shift;
    if (now < from - (timetable.holdingAt ? LATEST_MS : LARGEST_CORRECTION_MS)) skipTo(now);
    play();
  }, CLOCK_CHECK_MS).unref();
  const { duration } = params;
  const cancelEnd =
    duration === undefined ? undefined : clock.at(clock.now() + duration, () => context.end());
  context.onClose(() => {
    clearInterval(watch);
    cancel?.();
    cancelEnd?.();
  });
}
