import { isRecord } from "../core/value-path.ts";
import { OVERFLOWS, ROUTING_SCHEMES } from "./definition.ts";
import { DEFAULT_QUEUE, type Needs, type QueueSettings, type Routing, type WorkflowNode } from "./graph.ts";
import { NEEDS_KEYS, QUEUE_KEYS } from "./keys.ts";
import { completeParams, type ParamScope, readParams } from "./params.ts";
import type { Place } from "./place.ts";
import { present, readAmount, readChoice, readCount, readDuration, readKeys } from "./read.ts";
import { ROUTING_OPTIONS } from "./routing-options.ts";

export function readQueue(value: unknown, place: Place): QueueSettings {
  const written = readKeys(value, place, QUEUE_KEYS);
  if (!written) return DEFAULT_QUEUE;
  return present({
    size: readCount(written.size, place.at("size")) ?? DEFAULT_QUEUE.size,
    bytes: readAmount(written.bytes, place.at("bytes"), "bytes") ?? DEFAULT_QUEUE.bytes,
    maxAge: readDuration(written.maxAge, place.at("maxAge"), 1),
    overflow: readChoice(written.overflow, place.at("overflow"), OVERFLOWS) ?? DEFAULT_QUEUE.overflow,
  });
}

export function readNeeds(value: unknown, place: Place): Needs | undefined {
  const written = readKeys(value, place, NEEDS_KEYS);
  if (!written) return undefined;
  return present({
    memory: readAmount(written.memory, place.at("memory"), "bytes"),
    cores: readAmount(written.cores, place.at("cores"), "plain"),
    bandwidth: readAmount(written.bandwidth, place.at("bandwidth"), "bytesPerSecond"),
  });
}

export function readRouting(value: unknown, place: Place, scope: ParamScope): Routing {
  const { scheme: named = "pinned", ...written } = isRecord(value) ? value : { scheme: value };
  const scheme = readChoice(named, isRecord(value) ? place.at("scheme") : place, ROUTING_SCHEMES);
  if (!scheme) return { scheme: "pinned", options: {} };
  const specs = ROUTING_OPTIONS[scheme];
  return { scheme, options: completeParams(readParams(written, specs, place, scope), specs, place, scope) };
}

/** Whether the operator is known to keep state. A user's that does not say is taken at the routing's word. */
function keepsState({ operator, use, modulePath }: WorkflowNode): boolean {
  if (!operator || operator.role === "sensor") return false;
  if (operator.stateless !== undefined) return !operator.stateless;
  const builtIn = use !== undefined && modulePath === undefined;
  return builtIn || operator.onTimer !== undefined || operator.onEnd !== undefined;
}

function obstacleTo(node: WorkflowNode): string | undefined {
  const role = node.operator?.role;
  if (role === "sensor" || role === "actuator")
    return `${role === "sensor" ? "a" : "an"} ${role}, which has one owner`;
  if (keepsState(node)) return "an operator that keeps state";
  if (!node.fusion) return undefined;
  if (node.fusion.match === "combine") return '"match: combine", which holds values';
  if (node.routing.scheme === "spread") {
    const rules = [node.fusion.match, ...node.inputs.map(({ match }) => match)];
    const rule = rules.find((match) => match === "unique" || match === "between");
    return rule && `"match: ${rule}", whose results depend on one another`;
  }
  if (node.fusion.match !== "all") return `"match: ${node.fusion.match}", but only "match: all"`;
  const apart = node.inputs.some(({ optional, match, window }) => optional || match || window);
  return apart ? "an input that is optional, or has its own match or window" : undefined;
}

/** Every scheme but `pinned` shares one key's objects among instances, which not every node can bear. */
export function checkRouting(node: WorkflowNode, place: Place): void {
  const { scheme } = node.routing;
  const obstacle = scheme === "pinned" ? undefined : obstacleTo(node);
  if (obstacle) place.report(`The routing "${scheme}" cannot serve ${obstacle}.`, 'Use "routing: pinned".');
}

export function checkFailoverKeys({ operator, inputs, delivery, standby }: WorkflowNode, place: Place): void {
  if (delivery !== undefined && operator && operator.role !== "actuator")
    place.at("delivery").report('"delivery" is for actuators.', "Other nodes get each object once anyway.");
  if (standby !== undefined && inputs.length > 0)
    place
      .at("standby")
      .report('"standby" is for sensors.', "Other nodes are taken over from their checkpoints.");
}
