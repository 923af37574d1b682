import { copyPlain } from "../../core/plain-data.ts";
import { SensorTask } from "../sensors/sensor-task.ts";
import type { KeyChanges } from "../task/key-changes.ts";
import { KeyFeed, NO_KEYS } from "../task/key-changes.ts";
import type { Task } from "../task/processor-task.ts";

/** What has changed in the state that a node keeps over a restart. */
export interface StateChanges {
  readonly keys: KeyChanges;
  readonly held: unknown;
}

/** Reads the state of this peer's tasks for one saver, a slice or a change at a time. */
export class StateReader {
  private readonly feeds = new WeakMap<Task, { feed: KeyFeed; next: number }>();
  private isClosed = false;

  /** `next` is the serial that the saver's copy can take. Gives nothing for a task that has not opened. */
  async read(task: Task, next: number): Promise<StateChanges | undefined> {
    if (task instanceof SensorTask)
      return task.memory.state === undefined
        ? undefined
        : { keys: NO_KEYS, held: copyPlain(task.memory.state) };
    const reading = this.feeds.get(task) ?? { feed: new KeyFeed(), next: 0 };
    this.feeds.set(task, reading);
    return task.whenReadable(() => {
      if (this.isClosed) return undefined;
      if (next !== reading.next) reading.feed.restart();
      // If the copying throws, the next reading starts afresh.
      reading.next = -1;
      const keys = reading.feed.take(task.executor.keys);
      const held = keys.isWhole ? copyPlain(task.held) : undefined;
      reading.next = keys.serial + 1;
      return { keys, held };
    });
  }

  /** Stops these tasks from noting each key that changes, which they would else do for ever. */
  close(tasks: readonly Task[]): void {
    this.isClosed = true;
    for (const task of tasks) this.feeds.get(task)?.feed.restart();
  }
}
