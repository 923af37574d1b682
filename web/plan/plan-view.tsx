import { type ReactNode, useMemo, useRef } from "react";
import { messageOf } from "../../src/core/errors.ts";
import { parseDuration } from "../../src/core/time.ts";
import { ownMember } from "../../src/core/value-path.ts";
import { withLimit } from "../../src/planner/explain.ts";
import { frontierOf } from "../../src/planner/frontier.ts";
import { type Plan, planWorkflow } from "../../src/planner/plan.ts";
import type { Workflow } from "../../src/workflow/graph.ts";
import { GoalForm } from "../edit/goal-form.tsx";
import { Empty, Entries, Section } from "../shell/parts.tsx";
import { complain } from "../state/act.ts";
import { setAt } from "../state/draft.ts";
import { editor, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { DelayPlot, FrontierPlot } from "./plots.tsx";
import { Verdict } from "./verdict.tsx";

/** The page plans for itself, so that dragging takes no time from the workflow. A small budget keeps the drag smooth. */
const BUDGET = 5_000_000;
const LIMIT_PATH = ["goal", "atMost", "delay"];

function orMessage<Result>(work: () => Result): Result | string {
  try {
    return work();
  } catch (error) {
    return messageOf(error);
  }
}

function Choices({ model, plan }: { model: Workflow; plan: Plan | undefined }): ReactNode {
  const figures = useStore(live, (state) => state.figures);
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const written = useStore(editor, ({ outline }) => outline.nodes);
  // A pin for a name that the file lacks, as `front/n` of a sub-workflow, would add a node of that name.
  const setPin = (node: string, behavior: string | undefined): void =>
    written.some(({ name }) => name === node)
      ? setAt(["nodes", node, "pin"], behavior)
      : complain(`${node} is not a node of this file. Pin a sub-workflow's node by opening that in Edit.`);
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
          aria-current={behavior === (isRunning ? figures?.nodes[name]?.behavior : plan?.behaviors[name])}
          aria-pressed={behavior === pin}
          title={behavior === pin ? "Pinned: click to let the plan choose" : "Click to pin"}
          onClick={() => setPin(name, behavior === pin ? undefined : behavior)}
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
  return (
    <Section title="Delay over time">
      {delays.length > 1 && <DelayPlot points={delays} changes={changes} />}
      <Entries
        entries={changes}
        otherwise={
          delays.length > 1
            ? "The plan has not changed."
            : "A run shows its delay against the goal here, and each change of plan."
        }
      />
    </Section>
  );
}

function Frontier({ model, plan }: { model: Workflow; plan: Plan }): ReactNode {
  // As text, so that a new limit alone does not have the frontier searched again.
  const unlimited = JSON.stringify({
    ...model,
    goal: withLimit(model.goal ?? {}, "atMost", "delay", undefined),
  });
  const frontier = useMemo(
    () => orMessage(() => frontierOf(JSON.parse(unlimited), { against: "delay", budget: 8 * BUDGET })),
    [unlimited],
  );
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const pins = useStore(
    live,
    ({ figures }) => figures && JSON.stringify(model.nodes.map(({ name }) => figures.nodes[name]?.behavior)),
  );
  const running = useMemo(() => {
    if (!isRunning || !pins) return undefined;
    const nodes = model.nodes.map((node, index) => ({ ...node, pin: JSON.parse(pins)[index] ?? undefined }));
    return orMessage(() => planWorkflow({ ...model, nodes }, { budget: 0, tolerateLoops: true }));
  }, [model, pins, isRunning]);
  const legend = (
    <span className="legend">
      <span className="s0">best plan</span>
      <span className="s1">running</span>
      <span className="s2">drag the limit to plan again</span>
    </span>
  );
  return (
    <Section title="The best precision for each delay" aside={legend}>
      {typeof frontier === "string" ? (
        <p className="hint">{frontier}</p>
      ) : (
        <FrontierPlot
          points={frontier.points}
          chosen={plan.outcome}
          running={typeof running === "object" ? running.outcome : undefined}
          limit={model.goal?.atMost?.delay}
          onLimit={(delayMs) => setAt(LIMIT_PATH, `${delayMs}ms`)}
        />
      )}
    </Section>
  );
}

/** The running workflow with its measured costs, or else the draft. While that has a mistake, the last sound one stands. */
function useModel(): Workflow | undefined {
  const drafted = useStore(editor, ({ review }) => review?.model);
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  const measured = useStore(live, ({ model }) => model);
  const written = useStore(editor, ({ outline }) => LIMIT_PATH.reduce(ownMember, outline.definition));
  const last = useRef<Workflow>(undefined);
  const model = (isRunning && measured) || drafted || last.current;
  last.current = model;
  return useMemo(() => {
    const span = parseDuration(written);
    // The limit under the pointer is planned for at once, before the server has heard of it.
    return model && span !== undefined
      ? { ...model, goal: withLimit(model.goal ?? {}, "atMost", "delay", span / 1_000) }
      : model;
  }, [model, written]);
}

export function PlanView(): ReactNode {
  const model = useModel();
  const mistake = useStore(editor, ({ review }) => review?.mistakes[0]);
  const plan = useMemo(
    () => model && orMessage(() => planWorkflow(model, { budget: BUDGET, tolerateLoops: true })),
    [model],
  );
  const isPlanned = model !== undefined && typeof plan === "object";
  return (
    <>
      <div className="page">
        {mistake && isPlanned && (
          <div className="banner warning">This is the plan from before the mistake: {mistake.message}</div>
        )}
        {isPlanned ? (
          <>
            <Verdict model={model} plan={plan} budget={BUDGET} />
            <Frontier model={model} plan={plan} />
            <History />
          </>
        ) : (
          <Empty title={model ? "This cannot be planned" : "There is nothing to plan yet"}>
            {typeof plan === "string" ? plan : mistake?.message}
          </Empty>
        )}
      </div>
      <aside className="side" aria-label="Goal and behaviors">
        <Section title="Goal">
          <GoalForm />
        </Section>
        {model && (
          <Section title="Behaviors" aside="Click one to pin it">
            <Choices model={model} plan={isPlanned ? plan : undefined} />
          </Section>
        )}
      </aside>
    </>
  );
}
