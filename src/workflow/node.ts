import type { Diagnostic } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import { isRecord, ownMember } from "../core/value-path.ts";
import { readBehaviors } from "./behaviors.ts";
import { DELIVERIES, THREADS } from "./definition.ts";
import type { WorkflowNode } from "./graph.ts";
import { type PlacedInput, readInputs } from "./inputs.ts";
import { BEHAVIOR_KEYS, NODE_KEYS } from "./keys.ts";
import { LIMITS } from "./limits.ts";
import { toOperator } from "./operator-shape.ts";
import { checkParallel } from "./parallel.ts";
import { type ParamScope, specOf } from "./params.ts";
import type { Place } from "./place.ts";
import { checkFailoverKeys, checkRouting, readNeeds, readQueue, readRouting } from "./placement.ts";
import {
  likelyName,
  present,
  readBoolean,
  readChoice,
  readCount,
  readDuration,
  readKeys,
  readText,
} from "./read.ts";

/**
 * What a node's `use` names. `"elsewhere"` means that it cannot be had here: the node then has no `operator`,
 * and its parameters stay as written, with no variable read.
 */
export type OperatorAnswer =
  | { readonly operator: Operator; readonly modulePath?: string }
  | { readonly mistake: Diagnostic }
  | "elsewhere";

export interface NodeScope extends ParamScope {
  readonly findOperator: (use: string, node: string) => OperatorAnswer;
}

/** A node as far as it could be read, with what the checks between nodes need. */
export interface DraftNode {
  readonly node: WorkflowNode;
  readonly place: Place;
  readonly inputs: readonly PlacedInput[];
  /** False where the operator is missing or its parameters are wrong, so that its ports are not known. */
  readonly understood: boolean;
}

interface Found {
  readonly operator?: Operator;
  readonly modulePath?: string;
  readonly elsewhere?: boolean;
}

function findOperator(use: unknown, name: string, place: Place, scope: NodeScope): Found {
  if (use === undefined) return {};
  if (typeof use === "string" && use !== "") {
    const answer = scope.findOperator(use, name);
    if (answer === "elsewhere") return { elsewhere: true };
    if ("operator" in answer) return answer;
    place.report(answer.mistake.message, answer.mistake.hint);
    return {};
  }
  const operator = toOperator(use);
  if (typeof operator !== "string") return { operator };
  place.report(`"use" names no operator: ${operator}.`, "Name a built-in operator, a module or a package.");
  return {};
}

function checkRole({ operator, use, thread }: WorkflowNode, inputCount: number, place: Place): void {
  if (!operator) return;
  if (operator.role === "sensor") {
    if (inputCount > 0) place.at("from").reportKey("A sensor takes no input.", 'Remove "from".');
    if (thread === "worker" && use === "input")
      place
        .at("thread")
        .report("A program pushes into this node, so it stays on the main thread.", 'Remove "thread".');
  } else if (inputCount === 0)
    place.reportKey(
      `The node ${place.label} has no input.`,
      'Add "from", naming the node that it reads from.',
    );
  if (thread === "worker" && use === undefined) {
    place
      .at("thread")
      .report(
        "A worker cannot load an operator that has no module.",
        'Put it in a file, and give "use" the path.',
      );
  }
}

/** A module may share memory with others, so it must say so. The heavy built-ins are the filters of pictures and sound. */
function allowsWorker(operator: Operator | undefined, use: unknown, modulePath: string | undefined): boolean {
  if (!operator || typeof use !== "string" || operator.role === "sensor") return false;
  const isHeavy = operator.role !== "actuator" && (operator.input === "video" || operator.input === "audio");
  // What it has learnt in its resource, such as a background, would not go along.
  const forgets = operator.open !== undefined && !operator.stateless;
  return (
    operator.mayUseWorker ??
    (modulePath === undefined && isHeavy && !forgets && !ownMember(operator, "thread"))
  );
}

/** A built-in that would block the main thread, such as a neural model, asks for a worker. */
function defaultThread(
  operator: Operator | undefined,
  use: unknown,
  modulePath: string | undefined,
): WorkflowNode["thread"] {
  const isBuiltIn = typeof use === "string" && modulePath === undefined;
  return isBuiltIn && ownMember(operator, "thread") === "worker" ? "worker" : "main";
}

export function readNode(name: string, value: unknown, place: Place, scope: NodeScope): DraftNode {
  const use = isRecord(value) ? value.use : undefined;
  const { operator, modulePath, elsewhere } = findOperator(use, name, place.at("use"), scope);
  const written =
    readKeys(value, place, NODE_KEYS, (key) => {
      if (specOf(operator?.params, key)) return 'It is a parameter: move it under "with".';
      return Object.hasOwn(BEHAVIOR_KEYS, key)
        ? `Put it in a behavior, like behaviors: { usual: { ${key}: … } }.`
        : undefined;
    }) ?? {};
  const known = operator !== undefined || use === undefined;
  const { behaviors, pin, sound } = readBehaviors(
    written,
    place,
    operator,
    known,
    elsewhere ? undefined : scope,
  );
  const { inputs, inputCount, fusion } = readInputs(written, place);
  const parallel = readCount(written.parallel, place.at("parallel"), LIMITS.parallel);
  const hasCopies = parallel !== undefined && typeof use === "string" && operator?.role !== "sensor";
  const thread =
    readChoice(written.thread, place.at("thread"), THREADS) ?? (hasCopies ? "worker" : undefined);
  const node = present<WorkflowNode>({
    name,
    use: typeof use === "string" ? use : undefined,
    operator,
    modulePath,
    inputs: inputs.map(({ input }) => input),
    fusion,
    key: readText(written.key, place.at("key")),
    queue: readQueue(written.queue, place.at("queue")),
    thread: use === undefined ? "main" : (thread ?? defaultThread(operator, use, modulePath)),
    mayUseWorker: (thread === undefined && allowsWorker(operator, use, modulePath)) || undefined,
    staysOnMain: (thread === "main" && modulePath !== undefined) || undefined,
    deadline: readDuration(written.deadline, place.at("deadline"), 1),
    concurrency: readCount(written.concurrency, place.at("concurrency"), LIMITS.concurrency) ?? 1,
    parallel,
    delivery: readChoice(written.delivery, place.at("delivery"), DELIVERIES),
    standby: readBoolean(written.standby, place.at("standby")),
    behaviors,
    pin,
    where: readText(written.where, place.at("where")),
    needs: readNeeds(written.needs, place.at("needs")),
    routing: readRouting(written.routing, place.at("routing"), scope),
    location: place.location,
  });

  // A misspelt key has been reported, and should not be reported again as a missing one.
  const misspelt = Object.keys(isRecord(value) ? value : {}).some(
    (key) => !Object.hasOwn(NODE_KEYS, key) && likelyName(key, ["use", "from"]),
  );
  if (!misspelt) checkRole(node, inputCount, place);
  if (!misspelt && use === undefined && written.with !== undefined && written.behaviors === undefined) {
    place
      .at("with")
      .reportKey("There is no operator to take these parameters.", 'Add "use", or remove "with".');
  }
  checkFailoverKeys(node, place);
  if (!misspelt && (operator || elsewhere || use === undefined)) checkParallel(node, place.at("parallel"));
  checkRouting(node, place.at("routing"));
  return { node, place, inputs, understood: known && sound && !misspelt };
}
