import { timingOf } from "../../core/operator.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Placed } from "../../engine/run/local-tasks.ts";
import { isHelper } from "../../engine/run/node-kinds.ts";
import { generationOf } from "../../engine/run/run-state.ts";
import { SensorTask } from "../../engine/sensors/sensor-task.ts";
import type { Task } from "../../engine/task/processor-task.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { Collector } from "../dans/collector.ts";
import { describeNeed } from "../election/placement.ts";
import { mayStandBy } from "../sources/standbys.ts";
import type { ClusterRun } from "./cluster-run.ts";
import type { NodeStatus, WorkflowStatus } from "./status.ts";

export function describeNode(share: ClusterRun, node: WorkflowNode): NodeStatus {
  const { state, graph, run, ledger, placement } = share;
  const { name } = node;
  const owner = state.ownerOf(name);
  // A sensor has no sender to look for an owner, so in a deployed workflow it may be that no peer does.
  const isUnsought = !owner && graph.isSensor(name) && !share.offers(name);
  const waiting = isUnsought ? describeNeed(node) : placement.waiting.get(name);
  return {
    owner: waiting !== undefined || owner?.state === "vacated" ? undefined : owner?.peer,
    generation: generationOf(owner?.epoch ?? 0),
    behavior: run.planning.behaviorOf(name).name,
    waiting,
    stats: statsOf(run.tasks.find(name)),
    isOpening: isOpening(run.tasks.placed.get(name)),
    rate: ledger.rateOf(name),
    served: share.offered.servedFor(name),
    kept: graph.inputs(name).reduce((sum, channel) => sum + (share.outboxOf(channel)?.keptCount ?? 0), 0),
    isMovable: !graph.isFixed(name),
    standby: standbyOf(share, node),
    doubtful: ledger.doubts.get(name) ?? 0,
    gaps: state.get("gaps", name)?.value ?? [],
    lost: ledger.lostBy(name),
  };
}

function standbyOf({ graph, run, standbys }: ClusterRun, node: WorkflowNode): NodeStatus["standby"] {
  const { name, operator } = node;
  const behavior = run.planning.behaviorOf(name);
  if (
    operator?.role !== "sensor" ||
    graph.isFixed(name) ||
    timingOf(operator, behavior.params) === "recorded"
  )
    return undefined;
  // One that knows its position needs none.
  const task = run.tasks.find(name);
  if (task instanceof SensorTask && task.memory.position !== undefined) return undefined;
  const may = mayStandBy(node, behavior);
  return standbys.ready.has(name) || (may === true ? (standbys.troubleOf(name) ?? "") : may);
}

function isOpening(placed: Placed | undefined): boolean {
  const { task, group } = placed ?? {};
  return task instanceof ProcessorTask ? task.phase === "opening" : group?.isOpen === false;
}

/** The objects of a node that DANS routes do not pass through its owner, which sees only their outcomes. */
function statsOf(task: Task | undefined): NodeStats | undefined {
  const isGathering = task instanceof ProcessorTask && task.executor instanceof Collector;
  return isGathering ? { ...task.stats(), received: task.executor.calls } : task?.stats();
}

export function describeRun(share: ClusterRun): WorkflowStatus {
  const { name, nodes } = share.version.workflow;
  return {
    name,
    id: share.deployment.id,
    finished: share.run.isComplete,
    clockSkew: share.timekeeping.clock.skew,
    nodes: Object.fromEntries(
      nodes.flatMap((node) => (isHelper(node) ? [] : [[node.name, describeNode(share, node)]])),
    ),
  };
}
