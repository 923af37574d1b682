import type { Cancel } from "../../core/clock.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import type { Inlet } from "../../core/stream.ts";
import { MAIN_PORT, UNMATCHED_PORT } from "../../core/stream.ts";
import { suggest } from "../../core/suggest.ts";
import { control } from "../../operators/control.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { Outlet } from "../channel/outlet.ts";
import { tapOf } from "../channel/outlet.ts";
import { portNamesOf } from "../channel/ports.ts";
import { Pressure } from "../channel/pressure.ts";
import type { HelperNode } from "../run/node-kinds.ts";
import { helperNode, isElsewhere, isHelper } from "../run/node-kinds.ts";
import type { RunController } from "../run/run-controller.ts";
import type { ProcessorTask, Task } from "../task/processor-task.ts";

/** Is given each object of one output. */
interface Tap {
  readonly node: string;
  readonly port: string;
  readonly inlet: Inlet;
  /** A hold on it is a hold on the output's node. */
  readonly pressure: Pressure;
  outlet?: Outlet;
}

/** Every port of a node, as `from` may name it. */
export function outputsOf(node: WorkflowNode): string[] {
  return [...portNamesOf(node), ...(node.fusion ? [UNMATCHED_PORT] : [])];
}

/** A peer cannot tell the ports of an operator that only others have. */
function mayHavePort(node: WorkflowNode, port: string): boolean {
  return isElsewhere(node) || outputsOf(node).includes(port);
}

/**
 * Lets programs read any node's objects, and the run read those of its `control` nodes. A movable node is read
 * through a helper node on the origin, so its objects come once each, as an actuator's do.
 */
export class Taps {
  private readonly run: RunController;
  private readonly taps = new Set<Tap>();
  private readonly obeyed = new WeakSet<Task>();

  constructor(run: RunController) {
    this.run = run;
  }

  /** `output` is `NODE` or `NODE.PORT`. The tap outlasts edits, for as long as that exists. */
  add(output: string, push: Inlet["push"], pressure = new Pressure()): Cancel {
    const [node = "", port = MAIN_PORT] = output.split(".");
    const known = this.run.graph.node(node);
    if (!mayHavePort(known, port))
      throw new MistakeError({
        message: `There is no port "${port}".`,
        hint: suggest(port, outputsOf(known)),
      });
    const tap: Tap = { node, port, inlet: tapOf(push), pressure };
    this.taps.add(tap);
    this.attachOne(tap);
    this.listReaders();
    return () => {
      tap.outlet?.disconnect(tap.inlet);
      this.taps.delete(tap);
      this.listReaders();
    };
  }

  /** The helper nodes that the run state asks for. */
  readers(): HelperNode[] {
    const { state, version } = this.run;
    return (state.get("readers")?.value ?? []).flatMap((output) => {
      const [node = "", port = MAIN_PORT] = output.split(".");
      const read = version.workflow.nodes.find(({ name }) => name === node);
      if (!read || !mayHavePort(read, port)) return [];
      const reader = helperNode(output, [{ name: node, node, port, optional: false, feedback: false }]);
      return { ...reader, behaviors: [{ params: {}, rules: {} }] };
    });
  }

  isReader(node: WorkflowNode): boolean {
    return isHelper(node) && !node.operator;
  }

  /** Follows the tasks. */
  attach(): void {
    for (const tap of this.taps) this.attachOne(tap);
    for (const task of this.run.tasks.processors()) if (!this.obeyed.has(task)) this.listenToOrders(task);
  }

  /** Tells the peers which outputs have to come here. */
  listReaders(): void {
    const { graph, state, isOrigin } = this.run;
    const movable = [...this.taps].filter(({ node }) => !graph.isFixed(node) && graph.find(node));
    const outputs = [...new Set(movable.map(({ node, port }) => `${node}.${port}`))];
    if (isOrigin && outputs.join() !== (state.get("readers")?.value.join() ?? ""))
      state.decide("readers", outputs);
  }

  private attachOne(tap: Tap): void {
    const { graph, tasks } = this.run;
    const isHere = graph.isFixed(tap.node);
    const task = tasks.find(isHere ? tap.node : `(${tap.node}.${tap.port})`);
    const port = isHere ? tap.port : MAIN_PORT;
    const outlet = task && outputsOf(task.node).includes(port) ? task.outlet(port) : undefined;
    if (outlet === tap.outlet) return;
    tap.outlet?.disconnect(tap.inlet);
    tap.outlet = outlet;
    outlet?.connect(tap.inlet);
    tap.pressure.setUpstream(task ? [task.environment.pressure] : []);
  }

  private listenToOrders(task: ProcessorTask): void {
    if (this.run.graph.find(task.node.name)?.operator !== control) return;
    this.obeyed.add(task);
    const obey = (order: unknown): void => {
      try {
        // An edit may have given the node another operator since.
        if (task.node.operator === control) this.run.planning.obey(order, task.node.name);
      } catch (error) {
        if (!(error instanceof MistakeError)) throw error;
        task.log.drop("refused", messageOf(error));
      }
    };
    task.outlet(MAIN_PORT).connect(tapOf(obey));
  }
}
