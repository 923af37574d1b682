import type { Context } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { checkExpression, compileExpression, type Expression } from "../expression/compile.ts";
import { EntryReader } from "./params.ts";

const STATE_PORT = "state";
const SETTINGS = ["value", "when", "after", "next"];

const PARAMS = {
  states: {
    type: "map",
    of: { type: "any" },
    required: true,
    summary:
      "Each state by name, with any of: the `value` to emit; `when`, an expression for each state that it can lead to; and `after` and `next`, a timeout.",
  },
  initial: { type: "string", summary: "The state that each key starts in. The first if absent." },
  always: {
    type: "map",
    of: { type: "string" },
    summary: "An expression for each state that any state can lead to. These are tried first.",
  },
} as const;
type Params = ParamsOf<typeof PARAMS>;

interface Transition {
  readonly to: string;
  readonly holds: Expression;
}

interface MachineState {
  readonly value: unknown;
  readonly transitions: readonly Transition[];
  readonly after: Micros | undefined;
  readonly next: string | undefined;
}

interface Machine {
  readonly initial: string;
  readonly states: ReadonlyMap<string, MachineState>;
  readonly mistakes: readonly ParamMistake[];
}
type StatesContext = Context<Params, { name: string }, Machine>;

function readMachine(params: Params): Machine {
  const names = Object.keys(params.states);
  const mistakes: ParamMistake[] = [];
  const report = (param: string, message: string, hint: string): [] => {
    mistakes.push({ param, message, hint });
    return [];
  };
  const readTransitions = (written: unknown, path: string): Transition[] => {
    if (written === undefined) return [];
    if (!isRecord(written))
      return report(
        path,
        '"when" must be a map from states to expressions.',
        "Write it like { lit: motion }.",
      );
    return Object.entries(written).flatMap(([to, source]) => {
      const param = `${path}.${to}`;
      if (!names.includes(to)) return report(param, `There is no state "${to}".`, suggest(to, names));
      if (typeof source === "object")
        return report(param, "This must be an expression.", "Put it in quotes.");
      const wrong = checkExpression(String(source), param);
      mistakes.push(...wrong);
      return wrong.length > 0 ? [] : [{ to, holds: compileExpression(String(source)) }];
    });
  };

  const always = readTransitions(params.always, "always");
  const states = new Map<string, MachineState>();
  for (const [name, written] of Object.entries(params.states)) {
    const path = `states.${name}`;
    // A map puts names that are numbers first, and the order of states and transitions matters.
    if (!/^\p{L}[^.]*$/u.test(name))
      report(
        path,
        `"${name}" cannot be the name of a state.`,
        "A name starts with a letter, and has no dot.",
      );
    if (written !== null && !isRecord(written))
      report(path, "A state must be a map.", "Write it like { value: 1, after: 5min, next: empty }.");
    const entry = isRecord(written) ? written : {};
    const reader = new EntryReader(entry, path, SETTINGS, mistakes);
    const after = reader.duration("after");
    if (after === 0) reader.report("after", '"after" must be above zero.', "Write it like 20ms.");
    if ((entry.after === undefined) !== (entry.next === undefined))
      report(path, 'A timeout takes both "after" and "next".', "Write it like { after: 5min, next: empty }.");
    states.set(name, {
      value: entry.value === undefined ? name : entry.value,
      transitions: [...always, ...readTransitions(entry.when, `${path}.when`)],
      after,
      next: reader.choice("next", names, "state"),
    });
  }
  const initial = params.initial ?? names[0] ?? "";
  if (names.length === 0) report("states", "There are no states.", "Write them like { empty: {}, lit: {} }.");
  else if (!states.has(initial))
    report("initial", `There is no state "${initial}".`, suggest(initial, names));
  return { initial, states, mistakes };
}

function enter(context: StatesContext, name: string): void {
  const { value, after } = context.resource.states.get(name) as MachineState;
  context.setTimer(after === undefined ? undefined : context.time + after);
  if (name === context.state.name) return;
  context.state.name = name;
  context.emit(value);
  context.emit(name, STATE_PORT);
}

export const states = defineOperator({
  name: "states",
  summary: "A state machine, which moves on when an expression holds or a time has passed.",
  description:
    "At a key's first object, and at each change of state, it emits the state's `value`, or else its name. The port `state` carries the name. See [Fades, cues and states](cues.md#states).",
  example: {
    states: {
      empty: { value: 0, when: { lit: "motion" } },
      lit: { value: 1, when: { lit: "motion" }, after: "5min", next: "empty" },
    },
  },
  params: PARAMS,
  ports: () => ({ [STATE_PORT]: "text" }),
  check: (params) => readMachine(params).mistakes,
  open: ({ params }) => readMachine(params),
  process(value: unknown, context: StatesContext) {
    const { name } = context.state;
    const { initial, states } = context.resource;
    const taken = states.get(name ?? initial)?.transitions.find(({ holds }) => holds(value, context));
    if (taken || name === undefined) enter(context, taken?.to ?? initial);
  },
  onTimer(context) {
    const next = context.resource.states.get(context.state.name as string)?.next;
    if (next !== undefined) enter(context, next);
  },
});
