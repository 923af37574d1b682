import { describeNeed } from "../election/placement.ts";
import { generationOf } from "../routing/claims.ts";
import type { NodeStatus, WorkflowStatus } from "../run/status.ts";
import type { HostedWorkflow } from "./hosted-workflow.ts";

function describeNode(workflow: HostedWorkflow, node: number): NodeStatus {
  const { claims, residents, ledger, placement, shape } = workflow;
  const claim = claims.of(node);
  // A sensor has no sender to look for an owner, so in a deployed workflow it may be that no peer does.
  const isUnsought = !claim && shape.isSensor(node) && !workflow.offers(node);
  const waiting = isUnsought ? describeNeed(workflow, node) : placement.waiting.get(node);
  const outboxes = shape.inputs(node).map(({ input }) => residents.outboxTo(node, input));
  return {
    owner: waiting !== undefined || claim?.state === "vacated" ? undefined : claim?.peer,
    generation: generationOf(claim?.epoch ?? 0),
    behavior: workflow.behaviorOf(node).name,
    waiting,
    stats: residents.statsOf(node),
    rate: ledger.rateOf(node),
    served: residents.servers.get(node)?.served ?? 0,
    kept: outboxes.reduce((sum, outbox) => sum + (outbox?.keptCount ?? 0), 0),
    lost: ledger.lostBy(node),
  };
}

export function describeWorkflow(hosted: HostedWorkflow): WorkflowStatus {
  const { workflow, version } = hosted.deployment;
  return {
    name: workflow.name,
    version,
    finished: hosted.lifecycle.finished,
    clockSkew: hosted.timekeeping.clock.skew,
    nodes: Object.fromEntries(workflow.nodes.map(({ name }, node) => [name, describeNode(hosted, node)])),
  };
}
