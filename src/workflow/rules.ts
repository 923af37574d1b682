import {
  COMBINES,
  type CostRule,
  type Curve,
  type FlowRule,
  type Goal,
  MEASURES,
  type Measure,
  type Outcome,
  type Rules,
} from "../core/behavior.ts";
import { suggest } from "../core/suggest.ts";
import { isRecord } from "../core/value-path.ts";
import { COST_RULE_KEYS, FLOW_RULE_KEYS, GOAL_KEYS } from "./keys.ts";
import { Mistakes, Place } from "./place.ts";
import {
  describe,
  present,
  readAmount,
  readChoice,
  readKeys,
  readText,
  reportType,
  type Unit,
} from "./read.ts";

const UNIT_OF: Readonly<Record<Measure, Unit>> = {
  precision: "plain",
  delay: "milliseconds",
  resource: "plain",
  size: "bytes",
  frequency: "hertz",
  load: "plain",
};
const CURVE_HINT = "Write it like [[0, 1], [100, 5]].";

function readCurve(value: unknown, place: Place, unit: Unit): Curve | undefined {
  if (value === undefined) return undefined;
  if (!Array.isArray(value) || value.length < 2) {
    return place.report("A curve must be a list of two or more points.", CURVE_HINT);
  }
  const curve: [number, number][] = [];
  for (const [index, point] of value.entries()) {
    const at = place.at(index);
    if (!Array.isArray(point) || point.length !== 2 || !Number.isFinite(point[0])) {
      reportType(at, "a pair of finite numbers [x, y]", point, CURVE_HINT);
      continue;
    }
    const [x, y] = [point[0] as number, readAmount(point[1], at.at(1), unit)];
    if (y === undefined) continue;
    const [lastX, lastY] = curve.at(-1) ?? [-Infinity, -Infinity];
    if (x <= lastX)
      at.report(`The curve's x goes from ${lastX} to ${x}.`, "List the points by rising x, each once.");
    else if (y < lastY)
      at.report(`The curve falls from ${lastY} to ${y}.`, "Make each y at least the one before it.");
    curve.push([x, y]);
  }
  return curve;
}

function readRule(
  value: unknown,
  place: Place,
  measure: keyof Rules,
): number | FlowRule | CostRule | undefined {
  const unit = UNIT_OF[measure];
  if (!isRecord(value)) return readAmount(value, place, unit);
  const table = measure === "resource" || measure === "delay" ? COST_RULE_KEYS : FLOW_RULE_KEYS;
  const written: Record<string, unknown> = readKeys<string>(value, place, table) ?? {};
  const weights = present({
    gain: readAmount(written.gain, place.at("gain"), "plain"),
    perInput: readAmount(written.perInput, place.at("perInput"), "plain"),
    perOutput: readAmount(written.perOutput, place.at("perOutput"), "plain"),
    fixed: readAmount(written.fixed, place.at("fixed"), unit),
  });
  const curve = readCurve(written.curve, place.at("curve"), unit);
  for (const weight of curve ? Object.keys(weights) : []) {
    place.at(weight).reportKey(`A rule with a curve cannot also have "${weight}".`, "Remove one of the two.");
  }
  return present({ ...weights, curve, combine: readChoice(written.combine, place.at("combine"), COMBINES) });
}

export function readRules(written: Partial<Record<keyof Rules, unknown>>, place: Place): Rules {
  const names = ["precision", "size", "frequency", "resource", "delay"] as const;
  return present(
    Object.fromEntries(names.map((name) => [name, readRule(written[name], place.at(name), name)])),
  );
}

function readLimits(value: unknown, place: Place): Partial<Outcome> | undefined {
  const written = readKeys(value, place, UNIT_OF);
  if (!written) return undefined;
  return present(
    Object.fromEntries(
      MEASURES.map((name) => [name, readAmount(written[name], place.at(name), UNIT_OF[name])]),
    ),
  );
}

function readGoalNodes(value: unknown, place: Place, nodeNames: readonly string[]): string[] | undefined {
  if (value === undefined) return undefined;
  const items: unknown[] = [value].flat();
  if (items.length === 0) place.report('"at" lists no node.', "Name a node, or remove it.");
  const known = new Set(nodeNames);
  return items.flatMap((item, index) => {
    const at = Array.isArray(value) ? place.at(index) : place;
    const name = readText(item, at);
    if (name !== undefined && !known.has(name))
      at.report(`Unknown node ${describe(name)}.`, suggest(name, nodeNames));
    return name ?? [];
  });
}

export function readGoal(value: unknown, place: Place, nodeNames: readonly string[]): Goal | undefined {
  const written = readKeys(value, place, GOAL_KEYS, (key) =>
    Object.hasOwn(UNIT_OF, key) ? `Put it under "atMost" or "atLeast".` : undefined,
  );
  if (!written) return undefined;
  if (written.maximize !== undefined && written.minimize !== undefined) {
    place
      .at("minimize")
      .reportKey(
        'A goal cannot have both "maximize" and "minimize".',
        'Keep one, and limit the other with "atMost" or "atLeast".',
      );
  }
  return present({
    maximize: readChoice(written.maximize, place.at("maximize"), MEASURES),
    minimize: readChoice(written.minimize, place.at("minimize"), MEASURES),
    atMost: readLimits(written.atMost, place.at("atMost")),
    atLeast: readLimits(written.atLeast, place.at("atLeast")),
    at: readGoalNodes(written.at, place.at("at"), nodeNames),
  });
}

/** Turns a goal as a user writes it into a checked one, or throws a `MistakeError`. */
export function checkGoal(written: unknown, nodeNames: readonly string[]): Goal {
  const place = new Place(new Mistakes()).at("goal");
  const goal = readGoal(written, place, nodeNames);
  place.mistakes.throwIfAny();
  return goal ?? {};
}
