import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { MAIN_PORT, UNMATCHED_PORT } from "../../core/stream.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { pointsIn } from "../media/positions/points.ts";
import { type Timeline, timeOfObject, timeOfTimer, wakeAt } from "../show/timeline.ts";
import { type Outline, readOutline } from "./outline.ts";
import { mayHoldPositions } from "./positions.ts";

const ENTER_PORT = "enter";
const LEAVE_PORT = "leave";
const TAKEN_NAMES = [MAIN_PORT, UNMATCHED_PORT, ENTER_PORT, LEAVE_PORT];
const MOST_ZONES = 1_000;
/** Of a zone's breadth, so that it suits metres and fractions of a frame alike. */
const USUAL_MARGIN = 0.2;

const PARAMS = {
  zones: {
    type: "map",
    of: { type: "any" },
    required: true,
    summary:
      "Each zone by name: a polygon's corners as `[x, y]`, two corners of a rectangle, or `{ x, y, radius }`.",
  },
  margin: {
    type: "number",
    min: 0,
    adjustable: true,
    summary: "How far outside a zone someone must go to leave it. If absent, about a tenth of its width.",
  },
  settle: {
    type: "duration",
    default: 0,
    adjustable: true,
    summary: "How long someone must stay before they have entered.",
  },
  linger: {
    type: "duration",
    default: "500ms",
    adjustable: true,
    summary: "How long someone must be away, or unseen, before they have left.",
  },
} as const;
type Params = ParamsOf<typeof PARAMS>;

type Positions = ReturnType<typeof pointsIn>;
type Id = string | number | null;

interface Visit {
  readonly id: Id;
  readonly since: Micros;
  /** False until they have settled. */
  entered: boolean;
  /** When they were first missed, if they have not come back since. */
  missedAt: Micros | undefined;
}

interface ZoneState {
  /** Oldest first. */
  visits: Visit[];
  /** What the zone's port last said. */
  count?: number;
}

interface State {
  timeline: Timeline;
  /** By the zone's name. */
  zones: Map<string, ZoneState>;
}

interface Zone {
  readonly name: string;
  readonly outline: Outline;
}
type ZonesContext = Context<Params, State, readonly Zone[]>;

function check({ zones }: Params): ParamMistake[] {
  const hint = "Write it like [[0, 0], [4, 0], [2, 3]], or like { x: 2, y: 3, radius: 1 }.";
  const { length } = Object.keys(zones);
  if (length === 0 || length > MOST_ZONES) {
    const message = `There must be from 1 to ${MOST_ZONES} zones, but there are ${length}.`;
    return [{ param: "zones", message, hint: "Write them like { front: [[0, 0], [8, 2]] }." }];
  }
  return Object.entries(zones).flatMap(([name, written]) => {
    const param = `zones.${name}`;
    if (!/^\p{L}[^.]*$/u.test(name) || TAKEN_NAMES.includes(name)) {
      const rule = `A name starts with a letter, has no dot, and is none of ${TAKEN_NAMES.join(", ")}.`;
      return [{ param, message: `"${name}" cannot be the name of a zone.`, hint: rule }];
    }
    const outline = readOutline(written);
    return typeof outline === "string" ? [{ param, message: `The zone "${name}" ${outline}.`, hint }] : [];
  });
}

/** Brings a zone's visits up to date with the positions of one object. */
function observe(visits: Visit[], outline: Outline, positions: Positions, margin: number, now: Micros): void {
  const inside = new Set<Id>();
  const near = new Set<Id>();
  let [namelessInside, namelessNear] = [0, 0];
  for (const position of positions) {
    const gap = outline.distanceTo(position);
    if (gap > margin) continue;
    const { id } = position;
    if (typeof id === "string" || typeof id === "number") {
      near.add(id);
      if (gap === 0) inside.add(id);
    } else {
      namelessNear++;
      if (gap === 0) namelessInside++;
    }
  }
  // Positions with no id cannot be told apart, so they stand for the oldest visits that have none.
  for (const visit of visits) {
    const isThere = visit.id === null ? namelessNear-- > 0 : near.has(visit.id);
    visit.missedAt = isThere ? undefined : (visit.missedAt ?? now);
    if (visit.id === null) namelessInside--;
    else inside.delete(visit.id);
  }
  for (const id of [...inside, ...Array<null>(Math.max(0, namelessInside)).fill(null)])
    visits.push({ id, since: now, entered: false, missedAt: undefined });
}

/** When the visitor will have entered or left, if nothing changes. */
function dueOf({ since, entered, missedAt }: Visit, { settle, linger }: Params): Micros {
  if (entered) return (missedAt ?? Infinity) + linger;
  return missedAt ?? since + settle;
}

/** Lets in and out those who are due, and emits how the zones then stand. */
function report(context: ZonesContext, now: Micros): void {
  const { params, resource: zones } = context;
  const stateOf = (zone: string): ZoneState => context.state.zones?.get(zone) as ZoneState;
  const secondsOf = ({ since, missedAt = now }: Visit): number => (missedAt - since) / SECOND;
  const entering: object[] = [];
  let due = Infinity;
  const summaries = zones.map(({ name: zone }) => {
    const staying = stateOf(zone).visits.filter((visit) => {
      if (dueOf(visit, params) > now) return true;
      const event = { zone, id: visit.id, dwell: secondsOf(visit) };
      if (visit.missedAt !== undefined) {
        if (visit.entered) context.emit(event, LEAVE_PORT);
        return false;
      }
      visit.entered = true;
      entering.push(event);
      return true;
    });
    stateOf(zone).visits = staying;
    for (const visit of staying) due = Math.min(due, dueOf(visit, params));
    const present = staying.filter(({ entered }) => entered);
    const ids = present.flatMap(({ id }) => id ?? []);
    const dwell = present.reduce((longest, visit) => Math.max(longest, secondsOf(visit)), 0);
    return [zone, { count: present.length, occupied: present.length > 0, ids, dwell }] as const;
  });
  for (const event of entering) context.emit(event, ENTER_PORT);
  for (const [zone, { count }] of summaries) {
    if (count !== stateOf(zone).count) context.emit(count, zone);
    stateOf(zone).count = count;
  }
  wakeAt(context, due);
  context.emit(Object.fromEntries(summaries));
}

export const zones = defineOperator({
  name: "zones",
  summary: "Tells who is in each named part of the floor or the picture, and when they enter and leave.",
  description:
    "Takes any value that lists positions, best with the ids that `track` gives. Emits `{ count, occupied, ids, dwell }` for each zone. The ports `enter` and `leave` carry `{ zone, id, dwell }`, and a port named after each zone carries its count when that changes. See [The floor](floor.md#zones).",
  example: {
    zones: {
      front: [
        [0, 0],
        [8, 2],
      ],
      spot: { x: 4, y: 3, radius: 1 },
    },
  },
  params: PARAMS,
  input: "record",
  output: "record",
  ports: ({ zones }) => ({
    [ENTER_PORT]: "record",
    [LEAVE_PORT]: "record",
    ...Object.fromEntries(Object.keys(zones).map((name) => [name, "number"])),
  }),
  check,
  open: ({ params }): readonly Zone[] =>
    Object.entries(params.zones).map(([name, written]) => ({
      name,
      outline: readOutline(written) as Outline,
    })),
  process(value: unknown, context: ZonesContext) {
    if (!mayHoldPositions(value, context)) return;
    const { state, params, resource } = context;
    const now = timeOfObject(context);
    state.zones ??= new Map(resource.map(({ name }) => [name, { visits: [] }]));
    const positions = pointsIn(value);
    for (const { name, outline } of resource) {
      const { visits } = state.zones.get(name) as ZoneState;
      observe(visits, outline, positions, params.margin ?? USUAL_MARGIN * outline.breadth, now);
    }
    report(context, now);
  },
  onTimer: (context) => report(context, timeOfTimer(context)),
});
