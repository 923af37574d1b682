import type { Environment } from "../runtime/environment.ts";
import type { Workflow } from "../workflow/graph.ts";

/** What gives `thread: worker` its threads. It is loaded only for a workflow that asks for one. */
export async function executorFactoryFor({ nodes }: Workflow): Promise<Environment["createExecutor"]> {
  if (!nodes.some(({ thread }) => thread === "worker")) return undefined;
  const { WorkerExecutor } = await import("./worker/worker-executor.ts");
  return (setup) => (setup.thread === "worker" ? new WorkerExecutor(setup) : undefined);
}
