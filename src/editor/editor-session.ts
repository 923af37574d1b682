import { basename } from "node:path";
import { MistakeError, messageOf } from "../core/errors.ts";
import { FileWatcher } from "../platform/file-watcher.ts";
import { modulesSought } from "../platform/find-operator.ts";
import type { Workflow } from "../workflow/graph.ts";
import { withLiveEdits } from "./edit/live-edit.ts";
import { Reviewer, type ReviewerOptions, type Verdict } from "./edit/reviewer.ts";
import { Secrets } from "./edit/secrets.ts";
import { type Contents, readContents, writeContents } from "./edit/workflow-file.ts";
import type { Command, FileState, Review } from "./protocol.ts";
import { type Launch, Runner } from "./runner.ts";

export interface SessionOptions extends ReviewerOptions {
  readonly launch: Launch;
  /** For recorded input that is played by the clock. */
  readonly pace?: number;
  /** Whether a running workflow takes in edits made outside the editor, unasked. */
  readonly watch?: boolean;
}

/** One workflow file and its run, shared by every page that has it open. */
export class EditorSession {
  readonly secrets = new Secrets();
  readonly runner: Runner;
  file: FileState = { name: "", text: "", version: "" };
  private text = "";
  private readonly options: SessionOptions;
  private readonly reviewer: Reviewer;
  private readonly watcher = new FileWatcher(() => this.noteChange());
  private queue: Promise<unknown> = Promise.resolve();

  constructor(options: SessionOptions) {
    this.options = options;
    this.reviewer = new Reviewer(options, this.secrets);
    this.runner = new Runner(options.launch, this.secrets.scrub);
  }

  async open(): Promise<void> {
    this.watcher.add([this.options.file]);
    await this.inTurn(() => this.refresh());
  }

  close(): void {
    this.watcher.close();
  }

  obey(command: Command): Promise<unknown> {
    switch (command.type) {
      case "review":
        return this.inTurn(() => this.review(command.text, command.live));
      case "save":
        return this.inTurn(() => this.save(command.text, command.base));
      case "start":
        return this.start(command.paced ? (this.options.pace ?? 1) : undefined);
      case "stop":
        return this.runner.stop();
    }
  }

  /** Runs what the file holds. Throws a `MistakeError` if that has mistakes. */
  async start(pace: number | undefined): Promise<void> {
    const workflow = await this.inTurn(async () => {
      await this.refresh();
      return this.savedWorkflow();
    });
    await this.runner.start(workflow, pace);
  }

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  private async savedWorkflow(): Promise<Workflow> {
    const readAtMs = Date.now();
    const { workflow, diagnostics } = await this.reviewer.reviewText(this.text);
    if (!workflow) throw new MistakeError(...diagnostics);
    if (this.options.watch) this.watcher.add(modulesSought(), readAtMs);
    return workflow;
  }

  private adopt({ text, version }: Contents): void {
    this.text = text;
    this.file = { name: basename(this.options.file), text: this.secrets.hide(text), version };
  }

  /** Whoever can write the file decides what it may do, so a change from outside is trusted. */
  private async refresh(): Promise<void> {
    const contents = await readContents(this.options.file);
    if (contents.version === this.file.version) return;
    await this.reviewer.reviewText(contents.text, true);
    this.adopt(contents);
  }

  private noteChange(): void {
    this.inTurn(async () => {
      await this.refresh();
      if (this.options.watch && this.runner.state.phase === "running")
        await this.apply(await this.savedWorkflow());
    }).catch((error) => this.runner.say("warning", messageOf(error)));
  }

  private async judge(hidden: string): Promise<Verdict & { text: string }> {
    let text: string;
    try {
      text = hidden === this.file.text ? this.text : this.secrets.reveal(hidden);
    } catch (error) {
      return { ...this.reviewer.unreadable(error), text: hidden };
    }
    return { ...(await this.reviewer.reviewText(text)), text };
  }

  private async review(hidden: string, live: boolean): Promise<Review> {
    const { review, definition } = await this.judge(hidden);
    const running = this.runner.run?.workflow;
    if (live && running && definition) {
      const tuned = await this.reviewer.reviewDefinition(withLiveEdits(running, definition));
      if (tuned.workflow && tuned.review.digest !== this.runner.state.digest) {
        await this.runner
          .revise(tuned.workflow)
          .catch((error) => this.runner.say("warning", messageOf(error)));
      }
    }
    return review;
  }

  private async save(hidden: string, base: string): Promise<FileState> {
    await this.refresh();
    const { text, workflow, refusals } = await this.judge(hidden);
    if (refusals.length > 0 && text !== this.text) throw new MistakeError(...refusals);
    if (text !== this.text) this.adopt(await writeContents(this.options.file, text, base));
    if (workflow && this.runner.state.phase === "running") {
      await this.apply(workflow).catch((error) =>
        this.runner.say("warning", `The edit was saved, but could not be applied.\n${messageOf(error)}`),
      );
    }

    return this.file;
  }

  private async apply(workflow: Workflow): Promise<void> {
    if (!this.runner.isRunning(workflow) && !(await this.runner.revise(workflow))) {
      await this.runner.restart(workflow);
    }
  }
}
