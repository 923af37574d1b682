import { type ReactNode, useMemo } from "react";
import type { Measure } from "../../src/core/behavior.ts";
import type { DelayPoint } from "../../src/editor/protocol.ts";
import { type ExplainedLimit, explainPlan, writtenBound } from "../../src/planner/explain.ts";
import type { Plan } from "../../src/planner/plan.ts";
import type { Workflow } from "../../src/workflow/graph.ts";
import { edit } from "../document/yaml-edit.ts";
import { figure, milliseconds } from "../format.ts";
import { Section, Tile } from "../shell/parts.tsx";
import { change } from "../state/draft.ts";
import { editor, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";

/** The measured delay is the median of so many points, which is about a second and a half. */
const RECENT_POINTS = 3;
const UNITS: Partial<Record<Measure, string>> = {
  delay: " ms",
  size: " bytes",
  frequency: " Hz",
  load: " cores",
};

function amount(measure: Measure, value: number): string {
  return `${Number(value.toPrecision(4))}${UNITS[measure] ?? ""}`;
}

function limitInWords({ measure, kind }: ExplainedLimit, bound: number): string {
  return `${measure} ${kind === "atMost" ? "at most" : "at least"} ${amount(measure, bound)}`;
}

function measuredDelay(delays: readonly DelayPoint[]): number | undefined {
  const recent = delays.slice(-RECENT_POINTS).flatMap(({ measuredMs }) => measuredMs ?? []);
  return recent.sort((a, b) => a - b)[recent.length >> 1];
}

function Obstacles({ model, plan, budget }: Props): ReactNode {
  const missed = useMemo(
    () => explainPlan(model, plan, budget).limits.filter(({ met }) => !met),
    [model, plan, budget],
  );
  // Only a limit that the goal states can be eased.
  const eased = missed
    .filter(({ kind, measure, bound }) => model.goal?.[kind]?.[measure] === bound)
    .map((limit) => ({ limit, bound: writtenBound(limit.kind, limit.value) }));
  const ease = (text: string): string =>
    eased.reduce(
      (edited, { limit: { kind, measure }, bound }) =>
        edit(edited, [["goal", kind, measure], measure === "delay" ? `${bound}ms` : bound]),
      text,
    );
  return (
    <Section title="What is in the way">
      {missed.map((limit, index) => (
        <p key={index}>
          The limit <b>{limitInWords(limit, limit.bound)}</b> is missed, at{" "}
          {amount(limit.measure, limit.value)}. The bottleneck is <b>{limit.bottleneck}</b>.
          {limit.bestAlone !== undefined &&
            limit.bestAlone !== limit.value &&
            ` With no other limits it can be ${amount(limit.measure, limit.bestAlone)}.`}
        </p>
      ))}
      {eased.length > 0 && (
        <div className="row wrap spread">
          <p>
            The nearest goal that can be met has{" "}
            {eased.map(({ limit, bound }) => limitInWords(limit, bound)).join(" and ")}.
          </p>
          <button type="button" onClick={() => change(ease)}>
            Use that goal
          </button>
        </div>
      )}
    </Section>
  );
}

interface Props {
  readonly model: Workflow;
  readonly plan: Plan;
  readonly budget: number;
}

/** While the workflow runs, what is measured outweighs what was planned. */
export function Verdict({ model, plan, budget }: Props): ReactNode {
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const measured = useStore(live, ({ delays }) => (isRunning ? measuredDelay(delays) : undefined));
  const slowest = useStore(live, ({ figures }) => {
    const nodes = Object.entries(figures?.nodes ?? {});
    return nodes.sort(([, a], [, b]) => (b.busyMs ?? 0) - (a.busyMs ?? 0))[0]?.[0];
  });
  const limit = model.goal?.atMost?.delay;
  const isLate = measured !== undefined && limit !== undefined && measured > limit;
  const isMet = plan.limits.every(({ met }) => met);
  const { precision, delay, load } = plan.outcome;
  const unmet = plan.status === "unknown" ? "Not found" : "Out of reach";
  const why = isMet
    ? isLate
      ? `the slowest node is ${slowest}`
      : `the plan is ${plan.status}`
    : "no plan meets the goal";
  return (
    <>
      <div className="tiles">
        <Tile
          label={why}
          value={isLate ? "Goal missed" : isMet ? "Goal met" : unmet}
          tone={isMet && !isLate ? "good" : "bad"}
        />
        <Tile label="precision" value={figure(precision)} />
        <Tile label="planned delay" value={milliseconds(delay)} />
        {measured !== undefined && (
          <Tile label="measured delay" value={milliseconds(measured)} tone={isLate ? "bad" : undefined} />
        )}
        <Tile label="cores" value={figure(load, 2)} />
      </div>
      {plan.unmeasured.length > 0 && (
        <p className="hint">
          The goal depends on{" "}
          {plan.unmeasured.map(({ node, measure }) => `the ${measure} of ${node}`).join(" and ")}, which a run
          measures. Until then, this plan takes a size as 1 byte and a frequency as 1 Hz.
        </p>
      )}
      {!isMet && <Obstacles model={model} plan={plan} budget={budget} />}
    </>
  );
}
