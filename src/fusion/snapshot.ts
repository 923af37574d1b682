import { FaultError } from "../core/errors.ts";
import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { Deadlines } from "./deadlines.ts";
import type { Entry } from "./entry.ts";
import type { Lane } from "./lanes.ts";
import type { LiveSchedule } from "./live.ts";
import type { InputCounts, Side } from "./side.ts";
import type { FusionState } from "./state.ts";

const VERSION = 1;

/** JSON has no infinities, so those are written as text. */
type SavedTime = Micros | string;

interface SavedEntry {
  readonly value: unknown;
  readonly header: Header;
  readonly order: number;
  readonly flags: number;
  readonly partners?: readonly SavedEntry[];
}

interface SavedSide {
  readonly name: string;
  readonly counts: InputCounts;
  readonly progress: SavedTime;
  readonly doubtedProgress: Micros | null;
  readonly earliestTime: SavedTime;
  readonly latestTime: SavedTime;
  readonly isAway: boolean;
  readonly matches: number;
  readonly keptByThinning: number;
  readonly entries: readonly SavedEntry[];
}

/** Clock times are counted from the moment of saving, since another peer has another clock. */
interface SavedSchedule {
  readonly lanes: readonly {
    readonly key?: string;
    readonly alarms: readonly SavedTime[];
    readonly listens: readonly boolean[];
    readonly optionalOverdue: SavedTime;
    readonly overdue: SavedTime;
  }[];
  readonly doubtEndsWithin: SavedTime;
  readonly deadlines: readonly SavedDeadline[];
  readonly optionalDeadlines: readonly SavedDeadline[];
  readonly comebacks: readonly ({ readonly progress: Micros; readonly within: Micros } | null)[];
}

type SavedDeadline = readonly [leadOrder: number, within: Micros];

interface Snapshot {
  readonly version: number;
  readonly sides: readonly SavedSide[];
  readonly totals: { readonly fused: number; readonly unmatched: number; readonly cutShort: number };
  readonly previousLeads: readonly (readonly [key: string | null, time: Micros])[];
  readonly warned: readonly string[];
  readonly announced: SavedTime;
  readonly schedule?: SavedSchedule;
}

export function save({ sides, counts, matcher, waiting, live, warned, announced }: FusionState): Snapshot {
  return {
    version: VERSION,
    sides: sides.map((side) => ({
      name: side.name,
      counts: { ...side.counts },
      progress: saveTime(side.progress),
      doubtedProgress: side.doubtedProgress ?? null,
      earliestTime: saveTime(side.earliestTime),
      latestTime: saveTime(side.latestTime),
      isAway: side.isAway,
      matches: side.matches,
      keptByThinning: side.keptByThinning,
      entries: (side === matcher.leadSide ? waiting : side.pool.everything)
        .allIn(-Infinity, Infinity)
        .map(saveEntry),
    })),
    totals: { fused: counts.fused, unmatched: counts.unmatched, cutShort: counts.cutShort },
    previousLeads: [...(matcher.previousLeads?.times ?? [])].map(([key, time]) => [key ?? null, time]),
    warned: [...warned],
    announced: saveTime(announced),
    ...(live && { schedule: saveSchedule(live) }),
  };
}

/** Throws unless `saved` was made by a fusion of the same inputs. */
export function checkSnapshot(saved: unknown, { sides, live }: FusionState): asserts saved is Snapshot {
  const snapshot = saved as Partial<Snapshot> | null | undefined;
  if (snapshot?.version !== VERSION || !Array.isArray(snapshot.sides)) {
    throw new FaultError("bad-snapshot", `This is not a fusion's saved state of version ${VERSION}.`);
  }
  const describe = (inputs: readonly { name: string }[], isLive: boolean): string =>
    `${isLive ? "live" : "recorded"} inputs ${inputs.map(({ name }) => name).join(", ")}`;
  const theirs = describe(snapshot.sides, Boolean(snapshot.schedule));
  const ours = describe(sides, live !== undefined);
  if (theirs !== ours) {
    throw new FaultError("bad-snapshot", `The saved state is of a fusion with ${theirs}, not ${ours}.`);
  }
}

/** Fills a state that has had no input. */
export function load(snapshot: Snapshot, state: FusionState): void {
  const { sides, matcher, waiting, live } = state;
  const loadEntry = ({ value, header, order, flags, partners }: SavedEntry, side: Side): Entry => {
    const entry = side.hold(value, header, order);
    entry.flags = flags;
    entry.partners = partners?.map((partner, place) => loadEntry(partner, matcher.joint[place] as Side));
    return entry;
  };
  for (const side of sides) {
    const saved = snapshot.sides[side.index] as SavedSide;
    Object.assign(side.counts, saved.counts);
    side.progress = Number(saved.progress);
    side.doubtedProgress = saved.doubtedProgress ?? undefined;
    side.earliestTime = Number(saved.earliestTime);
    side.latestTime = Number(saved.latestTime);
    side.isAway = saved.isAway;
    side.matches = saved.matches;
    side.keptByThinning = saved.keptByThinning;
    for (const entry of saved.entries.map((savedEntry) => loadEntry(savedEntry, side))) {
      if (side !== matcher.leadSide) {
        side.pool.add(entry);
        continue;
      }
      waiting.insert(entry);
      live?.lanes.add(entry);
      if (entry.partners === undefined) matcher.admit(entry);
    }
  }
  Object.assign(state.counts, snapshot.totals);
  for (const [key, time] of snapshot.previousLeads) matcher.previousLeads?.times.set(key ?? undefined, time);
  for (const warning of snapshot.warned) state.warned.add(warning);
  state.announced = Number(snapshot.announced);
  if (live && snapshot.schedule) loadSchedule(snapshot.schedule, live, waiting.allIn(-Infinity, Infinity));
}

function saveTime(time: Micros): SavedTime {
  return Number.isFinite(time) ? time : String(time);
}

function saveEntry({ value, header, order, flags, partners }: Entry): SavedEntry {
  return { value, header, order, flags, ...(partners && { partners: partners.map(saveEntry) }) };
}

function saveSchedule(live: LiveSchedule): SavedSchedule {
  const now = live.clock.now();
  const saveDeadlines = (deadlines: Deadlines): SavedDeadline[] =>
    deadlines.pending().map(({ lead, time }) => [lead.order, time - now]);
  return {
    lanes: [...live.lanes.byKey.values()].map((lane) => ({
      ...(lane.key !== undefined && { key: lane.key }),
      alarms: lane.alarms.map(saveTime),
      listens: [...lane.listens],
      optionalOverdue: saveTime(lane.optionalOverdue),
      overdue: saveTime(lane.overdue),
    })),
    doubtEndsWithin: saveTime(live.doubtEndsAt - now),
    deadlines: saveDeadlines(live.deadlines),
    optionalDeadlines: saveDeadlines(live.optionalDeadlines),
    comebacks: live.comebacks.map((comeback) =>
      comeback ? { progress: comeback.progress, within: comeback.by - now } : null,
    ),
  };
}

function loadSchedule(saved: SavedSchedule, live: LiveSchedule, leads: readonly Entry[]): void {
  const now = live.clock.now();
  for (const { key, alarms, listens, optionalOverdue, overdue } of saved.lanes) {
    const lane = live.lanes.byKey.get(key) as Lane;
    lane.optionalOverdue = Number(optionalOverdue);
    lane.overdue = Number(overdue);
    for (const [index, time] of alarms.entries()) {
      live.lanes.setAlarm(lane, index, Number(time), listens[index] as boolean);
    }
  }
  live.doubtEndsAt = now + Number(saved.doubtEndsWithin);
  const byOrder = new Map(leads.map((lead) => [lead.order, lead]));
  for (const kind of ["deadlines", "optionalDeadlines"] as const) {
    for (const [order, within] of saved[kind]) {
      live[kind].add(byOrder.get(order) as Entry, now + within, leads.length);
    }
  }
  for (const [index, comeback] of saved.comebacks.entries()) {
    live.comebacks[index] = comeback ? { progress: comeback.progress, by: now + comeback.within } : undefined;
  }
}
