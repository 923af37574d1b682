import { type ReactNode, useMemo } from "react";
import { messageOf } from "../../src/core/errors.ts";
import { parseDuration } from "../../src/core/time.ts";
import { ownMember } from "../../src/core/value-path.ts";
import { withLimit } from "../../src/planner/explain.ts";
import { frontierOf } from "../../src/planner/frontier.ts";
import { type Plan, planWorkflow } from "../../src/planner/plan.ts";
import type { Workflow } from "../../src/workflow/graph.ts";
import { GoalForm } from "../edit/goal-form.tsx";
import { figure, milliseconds } from "../format.ts";
import { Empty, Entries, Section, Tile } from "../shell/parts.tsx";
import { setAt } from "../state/draft.ts";
import { editor, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { DelayPlot, FrontierPlot } from "./plots.tsx";

/** The page plans for itself, so that dragging takes no time from the workflow. This keeps it nimble. */
const BUDGET = 5_000_000;
const LIMIT_PATH = ["goal", "atMost", "delay"];
const VERDICTS = {
  optimal: "Goal met",
  feasible: "Goal met",
  infeasible: "Out of reach",
  unknown: "Not found",
};

function orMessage<Result>(work: () => Result): Result | string {
  try {
    return work();
  } catch (error) {
    return messageOf(error);
  }
}

function Choices({ model, plan }: { model: Workflow; plan: Plan }): ReactNode {
  const figures = useStore(live, (state) => state.figures);
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const nodes = model.nodes.filter(({ behaviors }) => behaviors.length > 1);
  if (nodes.length === 0)
    return <p className="hint">No node has several behaviors. Select one in Edit, and add some.</p>;
  return nodes.map(({ name, behaviors, pin }) => (
    <fieldset className="choices" key={name} aria-label={name}>
      <b>{name}</b>
      {behaviors.map(({ name: behavior }) => (
        <button
          type="button"
          key={behavior}
          aria-current={behavior === (isRunning ? figures?.nodes[name]?.behavior : plan.behaviors[name])}
          aria-pressed={behavior === pin}
          title={behavior === pin ? "Pinned: click to let the plan choose" : "Click to pin"}
          onClick={() => setAt(["nodes", name, "pin"], behavior === pin ? undefined : behavior)}
        >
          {behavior}
        </button>
      ))}
    </fieldset>
  ));
}

function History(): ReactNode {
  const delays = useStore(live, (state) => state.delays);
  const changes = useStore(live, (state) => state.log).filter(({ kind }) => kind === "plan");
  const legend = (
    <span className="legend">
      <span className="s1">measured</span>
      <span className="s0">planned</span>
      <span className="s2">goal</span>
    </span>
  );
  return (
    <Section title="Delay over time" aside={legend}>
      {delays.length > 1 && <DelayPlot points={delays} changes={changes} />}
      <Entries
        entries={changes}
        otherwise={
          delays.length > 1
            ? "The plan has not changed."
            : "A run on this machine shows its delay against the goal here, and each change of plan."
        }
      />
    </Section>
  );
}

function Planning({ model }: { model: Workflow }): ReactNode {
  const written = useStore(editor, ({ outline }) => LIMIT_PATH.reduce(ownMember, outline.definition));
  const span = parseDuration(written);
  const limit = span === undefined ? undefined : span / 1_000;
  // As text, so that a new limit alone does not have the frontier searched again.
  const unlimited = JSON.stringify({
    ...model,
    goal: withLimit(model.goal ?? {}, "atMost", "delay", undefined),
  });
  const frontier = useMemo(
    () => orMessage(() => frontierOf(JSON.parse(unlimited), { against: "delay", budget: 8 * BUDGET })),
    [unlimited],
  );
  const plan = useMemo(() => {
    const goal = withLimit(model.goal ?? {}, "atMost", "delay", limit);
    return orMessage(() => planWorkflow({ ...model, goal }, { budget: BUDGET, tolerateLoops: true }));
  }, [model, limit]);
  const figures = useStore(live, (state) => state.figures);
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const running = useMemo(() => {
    const nodes = model.nodes.map((node) => ({ ...node, pin: figures?.nodes[node.name]?.behavior }));
    return (
      isRunning &&
      figures &&
      orMessage(() => planWorkflow({ ...model, nodes }, { budget: 0, tolerateLoops: true }))
    );
  }, [model, figures, isRunning]);
  if (typeof plan === "string") return <Empty title="This cannot be planned">{plan}</Empty>;
  const { precision, delay, load } = plan.outcome;
  return (
    <>
      <div className="page">
        <div className="tiles">
          <Tile
            label={
              plan.limits.every(({ met }) => met) ? `the plan is ${plan.status}` : "the closest plan runs"
            }
            value={VERDICTS[plan.status]}
            tone={plan.limits.every(({ met }) => met) ? "good" : "bad"}
          />
          <Tile label="precision" value={figure(precision)} />
          <Tile label="planned delay" value={milliseconds(delay)} />
          <Tile label="cores" value={figure(load, 2)} />
        </div>
        <Section
          title="The best precision for each delay"
          aside={
            <span className="legend">
              <span className="s0">best plan</span>
              <span className="s1">running</span>
              <span className="s2">drag the limit to plan again</span>
            </span>
          }
        >
          {typeof frontier === "string" ? (
            <p className="hint">{frontier}</p>
          ) : (
            <FrontierPlot
              points={frontier.points}
              chosen={plan.outcome}
              running={typeof running === "object" ? running.outcome : undefined}
              limit={limit}
              onLimit={(delayMs) => setAt(LIMIT_PATH, `${delayMs}ms`)}
            />
          )}
        </Section>
        <History />
      </div>
      <aside className="side" aria-label="Goal and behaviors">
        <Section title="Goal">
          <GoalForm />
        </Section>
        <Section title="Behaviors" aside="Click one to pin it">
          <Choices model={model} plan={plan} />
        </Section>
      </aside>
    </>
  );
}

export function PlanView(): ReactNode {
  const drafted = useStore(editor, ({ review }) => review?.model);
  const mistake = useStore(editor, ({ review }) => review?.mistakes[0]);
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const measured = useStore(live, ({ model }) => model);
  const model = (isRunning && measured) || drafted;
  if (model) return <Planning model={model} />;
  return (
    <Empty title="There is nothing to plan yet">
      {mistake?.message} Mend it in Edit, or undo the last change.
    </Empty>
  );
}
