import type { Cancel } from "../../core/clock.ts";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { input } from "../../operators/input.ts";
import type { Plan } from "../../planner/report.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";

import { graphOf } from "../../workflow/public.ts";
import { iterateResults } from "../observe/results.ts";
import type { SampleSpec, Samples } from "../observe/sampler.ts";
import { Sampler } from "../observe/sampler.ts";
import type { RunStats } from "../observe/stats.ts";
import type { LiveFeed } from "../sensors/live-feed.ts";
import type { SensorTask } from "../sensors/sensor-task.ts";
import type { Mode } from "../task/environment.ts";
import type { Run, RunInput } from "./run.ts";
import type { RunController } from "./run-controller.ts";

/** `Run`, with what the command and the editor need besides. They know nothing else of the engine. */
export class RunHandle {
  readonly finished: Promise<RunStats>;
  readonly mode: Mode;
  private readonly run: RunController;

  constructor(run: RunController) {
    this.run = run;
    this.finished = run.finished;
    this.mode = run.mode;
  }

  /** As it runs now, after any edits and orders. */
  get workflow(): Workflow {
    return this.run.workflow;
  }

  get plan(): Plan {
    return this.run.planning.plan;
  }

  node(name: string): WorkflowNode | undefined {
    return this.run.graph.find(name);
  }

  /** The workflow with all that is known of its costs. */
  modelled(): Workflow {
    return this.run.planning.modelled();
  }

  /** False means that the edit cannot take over in place, and must be started afresh. */
  revise(workflow: Workflow): Promise<boolean> {
    return this.run.revise(workflow);
  }

  sampler<Kind extends keyof Samples>(
    kind: Kind,
    node: string,
    port = MAIN_PORT,
    bounds?: Pick<SampleSpec, "most" | "side">,
  ): Sampler<Kind> {
    return new Sampler(this.run, { ...bounds, kind, node, port });
  }

  subscribe(output: string, listener: (value: never, time: Micros, key: string | undefined) => void): Cancel {
    return this.run.taps.add(output, (value, header) => {
      try {
        listener(value as never, this.run.shownTimeOf(header), header.key);
      } catch (cause) {
        const message = `A listener to ${output} threw: ${messageOf(cause)}`;
        void this.abort(new FaultError("listener-failed", message, { cause }));
      }
    });
  }

  stats(): RunStats {
    return this.run.stats();
  }

  stop(): Promise<RunStats> {
    return this.run.stop();
  }

  abort(error?: Error): Promise<RunStats> {
    return this.run.abort(error);
  }

  /** All that a program may use. */
  offered(): Run {
    return {
      finished: this.finished,
      input: (node) => this.input(node),
      subscribe: (output, listener) => this.subscribe(output, listener),
      results: (output) => iterateResults(this.run, output) as never,
      revise: async (workflow) => {
        if (await this.revise(graphOf(workflow))) return;
        const why = "it has ended, or the edit changes recorded input or whether the run is live";
        throw new FaultError("needs-restart", `The run cannot take this edit in place: ${why}.`);
      },
      stats: () => this.stats(),
      stop: () => this.stop(),
      abort: () => this.abort(),
    };
  }

  private input(name: string): RunInput {
    const { graph, tasks } = this.run;
    const { task, group } = tasks.placed.get(name) ?? {};
    if (graph.node(name).operator !== input || !group)
      throw new MistakeError({
        message: `Nothing can be pushed into "${name}".`,
        hint: 'Give it "use: input".',
      });
    const feed = group.feedOf(task as SensorTask) as LiveFeed;
    return {
      push: (value, time) => {
        if (feed.finished) throw new FaultError("input-ended", `The input "${name}" has ended.`);
        // A caller that pushes has had its turn to subscribe.
        group.begin();
        return feed.emit(value, time);
      },
      ready: () => feed.ready(),
      end: () => feed.finish(),
    };
  }
}
