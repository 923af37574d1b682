import { messageOf } from "../../core/errors.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import { FileWatcher } from "../../platform/file-watcher.ts";
import { modulesSought } from "../../platform/find-operator.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { printEvent } from "../events.ts";
import type { RunFlags } from "./options.ts";
import { type RunHooks, runInTerminal } from "./run-in-terminal.ts";
import { STOP_SIGNALS } from "./signals.ts";

/** One `run --watch`: a live run takes edits in as it goes, and a recorded one runs again for each. */
class Watch {
  private readonly load: () => Promise<Workflow>;
  private readonly flags: RunFlags;
  private readonly hooks: RunHooks;
  private readonly files = new FileWatcher(() => this.noteEdit());
  private current: RunHandle | undefined;
  /** Edits are taken one at a time, and not while a run is opening. */
  private edits = Promise.resolve();
  private next: Workflow | undefined;
  private interrupted = false;
  private wake = (): void => {};

  constructor(load: () => Promise<Workflow>, flags: RunFlags, hooks: RunHooks) {
    this.load = load;
    this.flags = flags;
    this.hooks = hooks;
  }

  async run(file: string): Promise<void> {
    this.files.add([file]);
    this.next = await this.loadAndWatch();
    for (const signal of STOP_SIGNALS) process.on(signal, this.interrupt);
    try {
      while (this.next && !this.interrupted) {
        await this.runOnce(this.next);
        await this.edits;
        if (!this.next && this.current?.mode !== "live") await this.awaitEdit(file);
      }
    } finally {
      this.files.close();
    }
  }

  private readonly interrupt = (): void => {
    this.interrupted = true;
    this.wake();
  };

  private loadAndWatch(): Promise<Workflow> {
    const readAtMs = Date.now();
    // Writing or mending a module for which an edit was refused must bring that edit in.
    return this.load().finally(() => this.files.add(modulesSought(), readAtMs));
  }

  private async runOnce(workflow: Workflow): Promise<void> {
    const previous = this.current;
    let opened = (): void => {};
    this.edits = new Promise((resolve) => {
      opened = resolve;
    });
    this.next = undefined;
    const onStart = (run: RunHandle): void => {
      this.current = run;
      this.hooks.onStart?.(run);
      opened();
    };
    try {
      await runInTerminal(workflow, this.flags, { ...this.hooks, onStart });
    } catch (error) {
      const neverStarted = this.current === previous;
      const wasLive = this.current?.mode === "live";
      if (!this.current || this.interrupted || (wasLive && !neverStarted)) throw error;
      this.warn(messageOf(error));
      if (wasLive && workflow !== previous?.workflow) this.next = previous?.workflow;
    } finally {
      opened();
    }
  }

  private async awaitEdit(file: string): Promise<void> {
    if (this.interrupted) return;
    printEvent({ type: "note", message: `Waiting for an edit to ${file}.` }, this.flags);
    await new Promise<void>((resolve) => {
      this.wake = resolve;
    });
  }

  private noteEdit(): void {
    this.edits = this.edits.then(() =>
      this.takeEdit().catch((error) =>
        this.warn(`The edit was refused, and nothing has changed.\n${messageOf(error)}`),
      ),
    );
  }

  private async takeEdit(): Promise<void> {
    const workflow = await this.loadAndWatch();
    if (!this.next && (await this.current?.revise(workflow))) return;
    this.next = workflow;
    void this.current?.stop();
    this.wake();
  }

  private warn(message: string): void {
    printEvent({ type: "warning", message }, this.flags);
    this.hooks.onEvent?.({ type: "warning", message });
  }
}

export function runWatching(
  file: string,
  load: () => Promise<Workflow>,
  flags: RunFlags,
  hooks: RunHooks = {},
): Promise<void> {
  return new Watch(load, flags, hooks).run(file);
}
