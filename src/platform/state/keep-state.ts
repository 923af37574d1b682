import { FaultError, messageOf } from "../../core/errors.ts";
import type { Conductor } from "../../engine/conductor.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import type { ProcessorTask } from "../../engine/task/processor-task.ts";
import { StateStore } from "./state-store.ts";

const LEAST_INTERVAL_MS = 200;
/** Large state is saved less often, so that saving takes no more than a twentieth of the time. */
const INTERVAL_PER_WORK = 20;

/** Gives a run that has yet to start the state that was saved in `folder`, and saves it from then on. */
export async function keepState(
  conductor: Conductor,
  folder: string,
  report: (event: RunEvent) => void,
): Promise<void> {
  const { engine, workflow } = conductor;
  const store = await StateStore.open(folder, workflow.name);
  for (const part of engine.graph.processors) {
    const saved = store.recall(workflow, part.node, engine.clock.now());
    if (saved !== "changed") part.resumeFrom(saved);
    else
      part.log.warn(
        "Its operator or parameters have changed since its state was saved, so it starts afresh.",
      );
  }

  const asked = new Set<ProcessorTask>();
  const remember = (part: ProcessorTask): void => {
    asked.delete(part);
    try {
      store.remember(conductor.workflow, part.node, part.keys());
    } catch (error) {
      part.log.warn(`Its state is not plain data, and cannot be saved: ${messageOf(error)}`);
    }
  };
  const explain = (error: unknown): string => `State cannot be saved in ${store.file}: ${messageOf(error)}`;
  let saving = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  let failing = false;
  let over = false;

  const tick = (): void => {
    const start = performance.now();
    for (const part of engine.graph.processors) {
      // Waiting for an async operator's calls to end holds up its queue, so one with no state is left alone.
      if (asked.has(part) || part.keys().length === 0) continue;
      asked.add(part);
      part.whenQuiet(() => remember(part));
    }
    const written = store.save();
    const intervalMs = Math.max(LEAST_INTERVAL_MS, INTERVAL_PER_WORK * (performance.now() - start));
    saving = written
      .then(
        () => false,
        (error) => {
          if (!failing) report({ type: "warning", message: explain(error) });
          return true;
        },
      )
      .then((failed) => {
        failing = failed;
        if (!over) timer = setTimeout(tick, intervalMs).unref();
      });
  };
  timer = setTimeout(tick, LEAST_INTERVAL_MS).unref();

  conductor.afterwards(async () => {
    over = true;
    clearTimeout(timer);
    await saving;
    for (const part of engine.graph.processors) remember(part);
    await store.save().catch((error) => Promise.reject(new FaultError("state-unsaved", explain(error))));
  });
}
