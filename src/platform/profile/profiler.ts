import type { CostRule, FlowRule } from "../../core/behavior.ts";
import { MistakeError } from "../../core/errors.ts";
import { SECOND } from "../../core/time.ts";
import { isSensor } from "../../engine/run/node-kinds.ts";
import { behaviorOf } from "../../engine/run/version.ts";
import type { Behavior, Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { measureAgreement } from "./agreement.ts";
import { AppliedProfile, fingerprintOf } from "./applied-profile.ts";
import { errorOf, fitLine, median, type Point, summarise } from "./fit.ts";
import type { BehaviorProfile, NodeProfile, Profile } from "./format.ts";
import { actingNodes, refuseInputThatPasses, withoutActing } from "./harmless.ts";
import { thisMachine } from "./profile-file.ts";
import { type NodeTrial, runTrial, type Trial, type TrialOptions } from "./trial.ts";

type Behaviors = Trial["behaviors"];

export interface ProfilerOptions extends Omit<TrialOptions, "keeps"> {
  /** The workflow with a recording in place of its sensors, and the behaviors that those were recorded with. */
  readonly replay?: { readonly workflow: Workflow; readonly behaviors: Behaviors };
  onTrial(number: number, count: number): void;
}

/**
 * The best plan, then each other behavior with all else at its best, then all nodes one step down, two steps down
 * and so on, which shows cheap behaviors on cheap inputs. So their number is a sum over nodes, and no product.
 */
export function trialPlans(varied: readonly WorkflowNode[], fixed: Behaviors): Behaviors[] {
  const stepsDown = (steps: number): Behaviors => ({
    ...fixed,
    ...Object.fromEntries(
      varied.map(({ name, behaviors }) => [name, (behaviors[steps] ?? behaviors.at(-1))?.name ?? ""]),
    ),
  });
  const singles = varied.flatMap(({ name, behaviors }) =>
    behaviors.slice(1).map((behavior) => ({ ...stepsDown(0), [name]: behavior.name ?? "" })),
  );
  const longest = varied.length > 1 ? Math.max(...varied.map(({ behaviors }) => behaviors.length)) : 1;
  const ladder = Array.from({ length: longest - 1 }, (_, index) => stepsDown(index + 1));
  const plans = [stepsDown(0), ...singles, ...ladder];
  return [...new Map(plans.map((plan) => [JSON.stringify(plan), plan])).values()];
}

function grows(rule: number | (CostRule & FlowRule) | undefined): boolean {
  return typeof rule === "object" && Boolean(rule.perInput || rule.gain || rule.curve);
}

function sumOver(trials: readonly NodeTrial[], term: (trial: NodeTrial) => number): number {
  return trials.reduce((sum, trial) => sum + term(trial), 0);
}

function fitSensor({ name }: Behavior, trials: readonly NodeTrial[]): BehaviorProfile {
  const sizes = trials.flatMap((trial) => trial.sizes);
  const size = { gain: 0, fixed: median(sizes.map(([, bytes]) => bytes)) };
  const seconds = sumOver(trials, ({ span: [first, last] = [0, 0] }) => last - first) / SECOND;
  const gaps = sumOver(trials, ({ results }) => Math.max(0, results - 1));
  return {
    name,
    samples: sumOver(trials, ({ results }) => results),
    size,
    frequency: seconds > 0 ? { gain: 0, fixed: gaps / seconds } : undefined,
    typical: { bytes: size.fixed },
    error: { size: errorOf(size, sizes) },
  };
}

function fitProcessor({ name, rules }: Behavior, trials: readonly NodeTrial[]): BehaviorProfile {
  const times = trials.flatMap((trial) => trial.times);
  const sizes = trials.flatMap((trial) => trial.sizes);
  const time = fitLine(summarise(times), grows(rules.delay));
  const size = sizes.length > 0 ? fitLine(summarise(sizes), grows(rules.size)) : undefined;
  const share = median(trials.map(({ processorShare }) => processorShare));
  return {
    name,
    samples: times.length,
    size,
    frequency: {
      gain: sumOver(trials, ({ results }) => results) / sumOver(trials, ({ calls }) => calls),
      fixed: 0,
    },
    delay: { perInput: time.gain, fixed: time.fixed },
    resource: { perInput: time.gain * share, fixed: time.fixed * share },
    typical: { ms: summarise(times).at(-1)?.[1], bytes: size && summarise(sizes).at(-1)?.[1] },
    error: { delay: errorOf(time, times), size: size && errorOf(size, sizes) },
  };
}

function fitNode(
  node: WorkflowNode,
  trials: readonly Trial[],
  agreements: readonly number[],
): BehaviorProfile[] {
  return node.behaviors.flatMap((behavior, rank) => {
    const own = trials
      .filter(({ behaviors }) => behaviorOf(node, behaviors) === behavior)
      .map(({ nodes }) => nodes.get(node.name) as NodeTrial)
      .filter(({ calls, results }) => calls + results > 0 && (isSensor(node) || calls > 0));
    if (own.length === 0) return [];
    return [{ ...(isSensor(node) ? fitSensor : fitProcessor)(behavior, own), agreement: agreements[rank] }];
  });
}

/**
 * Waits in fusions and the runtime's own work make a result's delay more than its operators' time. The runtime takes
 * many more objects to warm up than an operator's loops do, so only the later half of the trials counts.
 */
function fitDelay(profile: Profile, workflow: Workflow, trials: readonly Trial[]): Profile["delay"] {
  const applied = new AppliedProfile(profile, workflow);
  const points = trials
    .slice(trials.length >> 1)
    .flatMap(({ behaviors, delayMs }): Point[] =>
      delayMs === undefined ? [] : [[applied.workMs(workflow, behaviors), delayMs]],
    );
  if (points.length === 0) return undefined;
  const line = fitLine(points, true);
  return { ...line, error: errorOf(line, points) };
}

/** Measures each behavior on this machine. Nothing that acts on the world is opened. */
export async function profileWorkflow(workflow: Workflow, options: ProfilerOptions): Promise<Profile> {
  const { replay, onTrial } = options;
  if (!replay) refuseInputThatPasses(workflow);
  const acting = actingNodes(workflow);
  const harmless = withoutActing(replay?.workflow ?? workflow, acting);
  const measured = workflow.nodes.filter(({ name }) => !acting.has(name));
  const varied = measured.filter(
    (node) => node.behaviors.length > 1 && node.pin === undefined && !(replay && isSensor(node)),
  );
  const compared = varied.filter((node) => !isSensor(node));
  const pins = measured.flatMap(({ name, pin }) => (pin === undefined ? [] : [[name, pin]]));
  const isRecorded = ([name]: [string, string]): boolean =>
    measured.some((node) => node.name === name && isSensor(node));
  const recorded = Object.fromEntries(Object.entries(replay?.behaviors ?? {}).filter(isRecorded));
  const plans = trialPlans(varied, { ...Object.fromEntries(pins), ...recorded });

  const [best, cheapest] = [plans[0], plans.at(-1)] as [Behaviors, Behaviors];
  // The best and the cheapest plan weigh most in the fit of the delay, so they run again when the code is warmest.
  const timed = plans.length > 1 ? [...plans, best, cheapest] : plans;
  const warming = plans.length > 1 ? [cheapest] : [];
  const count = 1 + warming.length + timed.length;

  // This one warms the code up, and holding its inputs would disturb the times.
  onTrial(1, count);
  const keeps = new Set(compared.map(({ name }) => name));
  const rehearsal = await runTrial(harmless, best, { ...options, keeps });
  if (measured.every(({ name }) => rehearsal.nodes.get(name)?.results === 0)) {
    throw new MistakeError({
      message: "No input came, so there is nothing to measure.",
      hint: "Start whatever feeds the sensors, or give a recording with --recording.",
    });
  }
  const agreements = new Map<string, number[]>();
  for (const node of compared)
    agreements.set(
      node.name,
      await measureAgreement(node, rehearsal.nodes.get(node.name)?.inputs.splice(0) ?? []),
    );

  const trials: Trial[] = [];
  for (const plan of [...warming, ...timed]) {
    onTrial(trials.length + 2, count);
    trials.push(await runTrial(harmless, plan, options));
  }
  trials.splice(0, warming.length);
  const nodes = measured.map(
    (node): NodeProfile => ({
      name: node.name,
      fingerprint: fingerprintOf(workflow, node),
      worksApart: trials.some((trial) => trial.nodes.get(node.name)?.worksApart),
      behaviors: fitNode(node, trials, agreements.get(node.name) ?? []),
    }),
  );
  const profile = { machine: thisMachine(), measuredAt: new Date().toISOString(), nodes };
  return { ...profile, delay: fitDelay(profile, workflow, trials) };
}
