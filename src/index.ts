// All that `tuttiflow` offers, and so must keep. test/compatibility holds it to that.
import type { Run } from "./engine/run/run.ts";
import * as loading from "./platform/load-workflow.ts";
import * as running from "./platform/run.ts";
import * as testing from "./platform/test-run.ts";
import type { WorkflowDefinition } from "./workflow/definition.ts";
import { graphOf, type Workflow } from "./workflow/public.ts";

export type { MeshEvent } from "./cluster/deploy/types.ts";
export type { Context, LiveSensorContext, NodeContext, SensorContext } from "./core/context.ts";
export { type Diagnostic, FaultError, MistakeError } from "./core/errors.ts";
export type { AudioBlock, VideoFrame } from "./core/kinds.ts";
export { defineOperator, type Operator } from "./core/operator.ts";
export type { RunEvent } from "./engine/observe/events.ts";
export type { Result } from "./engine/observe/results.ts";
export type { NodeStats, RunStats } from "./engine/observe/stats.ts";
export type { Run, RunInput } from "./engine/run/run.ts";
export { createMeshKey, joinMesh } from "./platform/mesh/api.ts";
export type { Mesh, MeshOptions, MeshRun, MeshStatus } from "./platform/mesh/types.ts";
export type { RunOptions } from "./platform/run.ts";
export type { TestRun } from "./platform/test-run.ts";
export type { Workflow, WorkflowDefinition };

/** Reads and checks a workflow file, and loads its modules. Throws a `MistakeError` with all that is wrong. */
export function loadWorkflow(path: string, options?: loading.LoadOptions): Promise<Workflow> {
  return loading.loadWorkflow(path, options);
}

/** Checks a workflow that a program has put together. Throws a `MistakeError` with all that is wrong. */
export function buildWorkflow(
  definition: WorkflowDefinition,
  options?: loading.BuildOptions,
): Promise<Workflow> {
  return loading.buildWorkflow(definition, options);
}

/** Keeps a program from the options that only the command may give. */
function offered({ pace, state, adapt, onEvent }: running.RunOptions = {}): running.RunOptions {
  return { pace, state, adapt, onEvent };
}

/** Plans and starts a workflow. To see its first objects, subscribe before awaiting anything else. */
export async function startWorkflow(workflow: Workflow, options?: running.RunOptions): Promise<Run> {
  return running.startWorkflow(graphOf(workflow), offered(options));
}

/** Starts a workflow on a clock that moves only when told to. */
export async function testWorkflow(
  workflow: Workflow,
  options?: running.RunOptions,
): Promise<testing.TestRun> {
  return testing.testWorkflow(graphOf(workflow), offered(options));
}
