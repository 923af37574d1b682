import type { Clock } from "../core/clock.ts";
import { FaultError, MistakeError } from "../core/errors.ts";
import { MAIN_PORT } from "../core/stream.ts";
import { suggest } from "../core/suggest.ts";
import type { Behavior, Workflow, WorkflowNode } from "../workflow/graph.ts";
import type { Environment, Mode } from "./environment.ts";
import type { RunEvent } from "./events.ts";
import { allOf, type Eventually, guarded } from "./eventually.ts";
import { NodeRuntime } from "./node/node-runtime.ts";
import { blameNode } from "./node-error.ts";
import { Pressure } from "./pressure.ts";
import { Sensor } from "./sensors/sensor.ts";
import { modeOf, SensorGroup } from "./sensors/sensor-group.ts";
import type { NodeStats } from "./stats.ts";

export interface EngineOptions {
  readonly clock: Clock;
  /** The plan: a behavior's name for each node that has several. */
  readonly behaviors: Readonly<Record<string, string>>;
  readonly pace?: number;
  readonly createExecutor?: Environment["createExecutor"];
  report(event: RunEvent): void;
}

export interface RunStats {
  readonly elapsedMs: number;
  /** The share of recorded input that has been read, where that is known. */
  readonly share?: number;
  readonly nodes: Readonly<Record<string, NodeStats>>;
}

export function behaviorOf(node: WorkflowNode, behaviors: Readonly<Record<string, string>>): Behavior {
  return node.behaviors.find(({ name }) => name === behaviors[node.name]) ?? (node.behaviors[0] as Behavior);
}

/** Runs a whole workflow in one place. */
export class Engine {
  readonly workflow: Workflow;
  readonly mode: Mode;
  readonly sensors: SensorGroup;
  /** Settles once every node has closed, and rejects with the first error that ended the run. */
  readonly finished: Promise<void>;
  private readonly options: EngineOptions;
  private readonly parts = new Map<string, Sensor | NodeRuntime>();
  private readonly pressures = new Map<string, Pressure>();
  private readonly processors: readonly NodeRuntime[];
  private readonly startedAt: number;
  private endedAt: number | undefined;
  private opening: Promise<void> | undefined;
  private failure: Error | undefined;
  private closing = false;
  private conclude: () => void = () => {};

  constructor(workflow: Workflow, options: EngineOptions) {
    refuseUnrunnable(workflow);
    this.workflow = workflow;
    this.options = options;
    this.mode = modeOf(workflow.nodes, options.pace);
    this.startedAt = options.clock.now();
    for (const node of workflow.nodes) this.parts.set(node.name, this.createPart(node));
    const parts = [...this.parts.values()];
    this.processors = parts.filter((part) => part instanceof NodeRuntime);
    this.sensors = new SensorGroup(
      parts.filter((part) => part instanceof Sensor),
      {
        clock: options.clock,
        mode: this.mode,
        pace: options.pace,
        neededProgress: () => this.processors.map((processor) => processor.neededProgress()),
        onFailure: (error, sensor) => this.noteFailure(error, sensor.node),
      },
    );
    this.wire();
    this.finished = new Promise((resolve, reject) => {
      this.conclude = () => (this.failure ? reject(this.failure) : resolve());
    });
    // Whoever started the run may learn of a failure from `start`, and never look here.
    this.finished.catch(() => {});
  }

  part(name: string): Sensor | NodeRuntime {
    const part = this.parts.get(name);
    if (part) return part;
    throw new MistakeError({
      message: `There is no node "${name}".`,
      hint: suggest(name, [...this.parts.keys()]),
    });
  }

  /** Holding this pauses the sensors that feed the node. */
  pressureOn(name: string): Pressure {
    return this.pressures.get(this.part(name).node.name) as Pressure;
  }

  /**
   * Opens the sensors, runs `prepare`, and opens the other nodes. Objects begin to flow after the caller has
   * had its turn to subscribe.
   */
  async start(prepare?: () => Promise<void>): Promise<void> {
    this.opening = this.open(prepare);
    await this.opening;
    if (this.failure) {
      this.abort();
      await this.finished;
    }
    this.options.clock.defer(() => this.sensors.begin());
  }

  setBehavior(name: string, behavior: Behavior): void {
    const part = this.part(name);
    if (part instanceof Sensor) this.sensors.feedOf(part).setBehavior(part, behavior);
    else part.setBehavior(behavior);
  }

  /** Takes no more input, and lets what is under way drain. */
  stop(): void {
    this.sensors.stop();
  }

  /** Ends at once. What was still waiting is counted as dropped. */
  abort(error?: Error): void {
    this.failure ??= error;
    if (this.closing) return;
    this.closing = true;
    void this.close();
  }

  stats(): RunStats {
    return {
      elapsedMs: ((this.endedAt ?? this.options.clock.now()) - this.startedAt) / 1_000,
      share: this.sensors.share,
      nodes: Object.fromEntries([...this.parts].map(([name, part]) => [name, part.stats()])),
    };
  }

  /** Sensors come first, so that a missing input is found before an output file has been emptied. */
  private async open(prepare: (() => Promise<void>) | undefined): Promise<void> {
    await this.sensors.open();
    if (!this.failure) await prepare?.().catch((error) => this.abort(error));
    if (!this.failure) await this.forEachProcessor((processor) => processor.open());
  }

  private async close(): Promise<void> {
    await this.opening;
    await Promise.all([this.sensors.close(), this.forEachProcessor((processor) => processor.close())]);
    this.endedAt = this.options.clock.now();
    this.conclude();
  }

  private forEachProcessor(work: (processor: NodeRuntime) => Eventually): Eventually {
    const attempt = (processor: NodeRuntime): Eventually =>
      guarded(
        () => work(processor),
        (error) => this.noteFailure(error, processor.node),
      );
    return allOf(this.processors.map(attempt));
  }

  private noteFailure(error: unknown, node: WorkflowNode): void {
    // Whoever reads the output has seen enough, as with `| head`.
    if (error instanceof FaultError && error.code === "output-closed") return;
    this.failure ??= blameNode(error, node);
  }

  private createPart(node: WorkflowNode): Sensor | NodeRuntime {
    const { clock, report, createExecutor, behaviors } = this.options;
    const isSensor = node.operator?.role === "sensor";
    const upstream = node.inputs.flatMap((input) =>
      input.feedback ? [] : (this.pressures.get(input.node) ?? []),
    );
    const pressure = new Pressure(upstream);
    this.pressures.set(node.name, pressure);
    const fail = (error: unknown): void => {
      this.noteFailure(error, node);
      if (isSensor) this.stop();
      else this.abort();
    };
    const wake = (): void => this.sensors.wake();
    const environment: Environment = { clock, mode: this.mode, pressure, report, fail, wake, createExecutor };
    const behavior = behaviorOf(node, behaviors);
    return isSensor ? new Sensor(node, behavior, environment) : new NodeRuntime(node, behavior, environment);
  }

  private wire(): void {
    for (const { node, inlets } of this.processors) {
      for (const [index, input] of node.inputs.entries()) {
        this.part(input.node)
          .outlet(input.port)
          .connect(inlets[index] as NodeRuntime["inlets"][number]);
      }
    }
    let running = this.parts.size;
    const end = (): void => (--running === 0 ? this.abort() : undefined);
    for (const part of this.parts.values()) part.outlet(MAIN_PORT).whenEnded(end);
  }
}

function refuseUnrunnable({ nodes }: Workflow): void {
  const idle = nodes.filter((node) => node.inputs.length === 0 && node.operator?.role !== "sensor");
  if (idle.length === 0) return;
  throw new MistakeError(
    ...idle.map(({ name, location }) => ({
      message: `"${name}" has neither a sensor in "use" nor a "from", so it can be planned but not run.`,
      hint: 'Give it a sensor, such as "use: log-in".',
      location,
    })),
  );
}
