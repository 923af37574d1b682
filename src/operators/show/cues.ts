import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamsOf } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { type Micros, parseDuration, SECOND } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { toText } from "../expression/values.ts";
import { aboveZero, openReader, PATH_PARAM, type Reader } from "../signal/input.ts";
import { type Cue, cueListOf, lookOf, overlay } from "./cue-list.ts";
import { endOf, type Fade, type FadeTiming, levelAt, startsWithJump, stepAfter } from "./fade.ts";
import { EVERY_PARAM } from "./params.ts";
import { type Timeline, timeOfObject, timeOfTimer, wakeAt } from "./timeline.ts";

const CUE_PORT = "cue";
const DONE_PORT = "done";

const PARAMS = {
  list: {
    type: "list",
    of: { type: "any" },
    required: true,
    adjustable: true,
    summary:
      "The cues in order, each with any of `name`, `look`, `fade`, `up`, `down`, `curve`, `wait`, `follow` and `next`.",
  },
  every: EVERY_PARAM,
  path: { ...PATH_PARAM, summary: "The member that holds the order, such as `args.0`." },
} as const;

/** What is still to happen for the standing cue. It holds all that it needs, since the list may be edited. */
interface Playback {
  readonly to: unknown;
  readonly timing: FadeTiming;
  readonly follow: Micros | undefined;
  /** What happens at `due`. */
  step: "start" | "finish" | "follow";
  due: Micros;
}

interface State {
  timeline: Timeline;
  standing: { readonly name: string; readonly index: number };
  playback: Playback | undefined;
  /** Only while one is under way. It may be an earlier cue's, while the standing one waits. */
  fade: Fade | undefined;
  /** The look last emitted. */
  look: unknown;
}
type CuesContext = Context<ParamsOf<typeof PARAMS>, State, Reader>;

/** The standing cue's place in the list, or -1 before the first GO. */
function placeOf({ state: { standing }, params }: CuesContext): number {
  if (!standing) return -1;
  const { cues } = cueListOf(params.list);
  const index = cues.findIndex(({ name }) => name === standing.name);
  // An edit may have renamed or removed it.
  return index >= 0 ? index : Math.min(standing.index, cues.length - 1);
}

function call(context: CuesContext, index: number, now: Micros, changes: Partial<Cue> = {}): void {
  const list = cueListOf(context.params.list);
  const { name, up, down, curve, wait, follow } = { ...(list.cues[index] as Cue), ...changes };
  const to = lookOf(list, index);
  context.state.standing = { name, index };
  context.state.playback = { to, timing: { up, down, curve }, follow, step: "start", due: now + wait };
  context.emit(name, CUE_PORT);
}

/** Returns whether there was a cue to go to. */
function go(context: CuesContext, now: Micros): boolean {
  const { cues } = cueListOf(context.params.list);
  const next = cues[placeOf(context)]?.next ?? 0;
  if (next < cues.length) call(context, next, now);
  return next < cues.length;
}

function show(context: CuesContext, fade: Fade, now: Micros): void {
  const { state } = context;
  state.look = levelAt(fade, now);
  if (now >= endOf(fade)) state.fade = undefined;
  context.emit(state.look);
}

function startFade(context: CuesContext, playback: Playback, now: Micros): void {
  const { state } = context;
  const { to, timing } = playback;
  const from = overlay(
    cueListOf(context.params.list).dark,
    state.fade ? levelAt(state.fade, now) : state.look,
  );
  const fade = { from, to, start: now, ...timing };
  state.fade = fade;
  if (startsWithJump(fade)) show(context, fade, now);
  playback.step = "finish";
  // A cue takes its whole time even if no level moves, so that what follows it keeps its place.
  playback.due = now + Math.max(timing.up, timing.down);
}

/** Does all that is due by `now`, and sets the timer for what comes next. */
function play(context: CuesContext, now: Micros): void {
  const { state, params } = context;
  for (let playback = state.playback; playback && playback.due <= now; playback = state.playback) {
    if (playback.step === "start") startFade(context, playback, now);
    else if (playback.step === "finish") {
      context.emit(state.standing?.name, DONE_PORT);
      const { follow } = playback;
      state.playback = follow === undefined ? undefined : { ...playback, step: "follow", due: now + follow };
    } else if (!go(context, now)) state.playback = undefined;
  }
  const step = state.fade ? stepAfter(state.fade, now, params.every) : Infinity;
  wakeAt(context, Math.min(step, state.playback?.due ?? Infinity));
}

function jump(context: CuesContext, order: Record<string, unknown>, now: Micros): void {
  const names = cueListOf(context.params.list).cues.map(({ name }) => name);
  const name = toText(order.cue);
  const index = names.indexOf(name);
  const fade = parseDuration(order.fade);
  if (index < 0)
    context.drop("no-such-cue", `There is no cue "${name.slice(0, 40)}". ${suggest(name, names)}`);
  else if (order.fade === undefined) call(context, index, now);
  else if (fade !== undefined && fade >= 0) call(context, index, now, { up: fade, down: fade, wait: 0 });
  else context.drop("not-an-order", 'The "fade" of an order must be a duration, such as "2s".');
}

function obey(context: CuesContext, order: unknown, now: Micros): void {
  const { state } = context;
  const word = typeof order === "string" ? order.trim().toLowerCase() : undefined;
  if (word === "go" || order === true) {
    if (!go(context, now)) context.warn(`There is no cue after "${state.standing?.name}".`);
  } else if (word === "back") {
    const place = placeOf(context);
    // A follow would lead straight back to the cue that was left.
    if (place > 0) call(context, place - 1, now, { wait: 0, follow: undefined });
    else context.warn("There is no cue to go back to.");
  } else if (word === "stop") {
    if (state.fade) show(context, state.fade, now);
    state.fade = state.playback = undefined;
  } else if (isRecord(order) && order.cue !== undefined) jump(context, order, now);
  else {
    const got = toText(order).slice(0, 60);
    context.drop("not-an-order", `Expected "go", "back", "stop" or { cue: NAME }, but got ${got}.`);
  }
}

export const cues = defineOperator({
  name: "cues",
  summary: "Plays a list of looks, and fades from one to the next at each GO.",
  description:
    'It takes `"go"`, `"back"`, `"stop"` or `{ cue: NAME }`, and emits the whole look as it fades. The port `cue` names the cue that stands, and `done` names it when its fade is over. See [Fades, cues and states](cues.md#cues).',
  example: {
    list: [
      { name: "dawn", look: { wash: 0.6, color: "#ff8800" }, fade: "5s" },
      { name: "blackout", look: { wash: 0 } },
    ],
  },
  params: PARAMS,
  ports: () => ({ [CUE_PORT]: "text", [DONE_PORT]: "text" }),
  check: (params) => [...cueListOf(params.list).mistakes, ...aboveZero(params, "every")],
  rules: ({ every }) => ({ frequency: SECOND / every }),
  open: openReader,
  process(value: unknown, context: CuesContext) {
    const order = context.resource(value, context);
    // A button sends false when it is let go.
    if (order === undefined || order === null || order === false) return;
    const now = timeOfObject(context);
    obey(context, order, now);
    play(context, now);
  },
  onTimer(context) {
    const now = timeOfTimer(context);
    const { fade } = context.state;
    if (fade && stepAfter(fade, now - 1, context.params.every) === now) show(context, fade, now);
    play(context, now);
  },
  onEnd(context) {
    const { state } = context;
    if (!state.timeline) return;
    if (state.fade) show(context, state.fade, Infinity);
    if (state.playback?.step === "finish") context.emit(state.standing?.name, DONE_PORT);
    state.playback = undefined;
    wakeAt(context, Infinity);
  },
});
