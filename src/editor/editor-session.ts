import { dirname, resolve } from "node:path";
import { MistakeError, messageOf } from "../core/errors.ts";
import { FileWatcher } from "../platform/file-watcher.ts";
import { modulesSought } from "../platform/find-operator.ts";
import type { Workflow } from "../workflow/graph.ts";
import { Access, type AccessOptions, type Request } from "./edit/access.ts";
import type { DraftStore } from "./edit/draft-store.ts";
import { readExamples } from "./edit/examples.ts";
import { digestOf, withLiveEdits } from "./edit/live-edit.ts";
import type { OpenFile } from "./edit/open-file.ts";
import { OpenFiles } from "./edit/open-files.ts";
import { Reviewer, type ReviewerOptions, type Verdict } from "./edit/reviewer.ts";
import { Secrets } from "./edit/secrets.ts";
import { blamedParams } from "./edit/unapplied.ts";
import type { EditCommand, FileState, Notices, Results, SessionCommand } from "./protocol.ts";
import { type Launch, Runner, type Staging } from "./runner.ts";

interface SessionOptions extends ReviewerOptions, AccessOptions {
  readonly launch: Launch;
  /** For recorded input that is played by the clock. */
  readonly pace?: number;
  /** Whether a running workflow takes in edits made outside the editor, unasked. */
  readonly watch?: boolean;
  readonly drafts?: DraftStore;
  /** Absent where the command has no terminal. */
  askTerminal?(wishes: readonly string[]): Promise<boolean>;
}

/** One workflow, its drafts and its run, shared by every page that has it open. */
export class EditorSession {
  readonly secrets = new Secrets();
  readonly runner: Runner;
  readonly files: OpenFiles;
  notices: Notices;
  private readonly options: SessionOptions;
  private readonly access: Access;
  private readonly reviewer: Reviewer;
  private readonly watcher = new FileWatcher(() => this.noteChange());
  private queue: Promise<unknown> = Promise.resolve();
  private starting: Promise<unknown> | undefined;
  /** What the drafts last said. Only what an edit changes in this reaches the run at once. */
  private lastDefinition: unknown;

  constructor(options: SessionOptions) {
    this.options = options;
    this.notices = { hasTerminal: options.askTerminal !== undefined };
    this.access = new Access(options);
    this.reviewer = new Reviewer(options, this.access, this.secrets);
    this.runner = new Runner(options.launch, this.secrets.scrub);
    this.files = new OpenFiles(options.file, this.secrets, options.drafts, this.warn);
  }

  get file(): FileState {
    return this.files.main.state;
  }

  async open(): Promise<void> {
    this.watcher.add([this.options.file]);
    await this.inTurn(async () => {
      await this.refresh();
      await this.files.restore().catch(this.warn);
      if (this.files.all.some(({ state }) => state.draft))
        this.lastDefinition = (await this.judge()).definition;
    });
  }

  async close(): Promise<void> {
    this.watcher.close();
    await this.options.drafts?.whenWritten();
  }

  obey(command: SessionCommand): Promise<unknown> {
    switch (command.type) {
      case "edit":
        return this.inTurn(() => this.edit(command));
      case "save":
        return this.inTurn(() => this.save(this.files.get(command.file), command.text, command.base));
      case "open":
        return this.inTurn(() => this.openPart(this.files.get(command.file), command.use));
      case "create":
        return this.inTurn(
          async () =>
            (await this.files.create(this.files.get(command.file), command.name, command.text)).state,
        );
      case "grant":
        return this.inTurn(() => this.grant(command.ids));
      case "askTerminal":
        return this.askTerminal(command.ids);
      case "examples":
        return readExamples();
      case "start":
        return this.start(command.paced ? (this.options.pace ?? 1) : undefined);
      case "stop":
        return this.runner.stop();
    }
  }

  /** Runs what the file holds. Throws a `MistakeError` if that has mistakes. */
  async start(pace: number | undefined, staging?: Staging): Promise<void> {
    const started = this.inTurn(async () => {
      await this.refresh();
      return this.savedWorkflow();
    }).then(async (workflow) => {
      await this.runner.start(workflow, pace, staging);
      this.noteOutcome(workflow, this.runner.failure);
    });
    this.starting = started.catch(() => {});
    await started.finally(() => {
      this.starting = undefined;
    });
  }

  /** Nothing if the definition has mistakes here, or needs what has not been granted. */
  async workflowOf(definition: unknown): Promise<Workflow | undefined> {
    return (await this.reviewer.reviewDefinition(definition)).workflow;
  }

  private readonly warn = (error: unknown): void => this.runner.say("warning", messageOf(error));

  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  private async savedWorkflow(): Promise<Workflow> {
    const readAtMs = Date.now();
    const { workflow, diagnostics } = await this.reviewer.reviewText(this.files.main.saved);
    if (!workflow) throw new MistakeError(...diagnostics);
    if (this.options.watch) this.watcher.add(modulesSought(), readAtMs);
    return workflow;
  }

  /** Whoever can write the files decides what they may do, so a change from outside is trusted. */
  private async refresh(hasChanged = false): Promise<void> {
    const { main, all } = this.files;
    const looks = await Promise.all(all.map(async (file) => ({ file, contents: await file.look() })));
    if (!hasChanged && looks.every(({ contents }) => !contents)) return;
    const text = looks.find(({ file }) => file === main)?.contents?.text ?? main.saved;
    // This comes first, since it learns which of the modules' parameters are secret.
    const { definition, subWorkflows } = await this.reviewer.reviewText(text, { trusts: true });
    for (const { file, contents } of looks) if (contents) file.adopt(contents);
    if (all.every(({ state }) => !state.draft)) this.lastDefinition = definition;
    this.watcher.add([...subWorkflows]);
  }

  private noteChange(): void {
    this.inTurn(async () => {
      await this.refresh(true);
      this.tell({});
      if (this.options.watch && this.runner.state.phase === "running")
        await this.apply(await this.savedWorkflow());
    }).catch(this.warn);
  }

  /** Pages have their drafts reviewed again after each notice. */
  private tell(news: Partial<Notices>): void {
    this.notices = { ...this.notices, ...news };
  }

  /** Reviews all drafts together, as they look from one of the files. */
  private async judge(shown = this.files.main, hidden = shown.text, within = ""): Promise<Verdict> {
    const { main, all } = this.files;
    const textOf = (file: OpenFile): string => file.reveal(file === shown ? hidden : file.text);
    try {
      const parts = new Map(
        all.flatMap((file) => (file === main ? [] : [[file.path, textOf(file)] as const])),
      );
      const seenFrom = shown === main ? undefined : { path: shown.path, within };
      return await this.reviewer.reviewText(textOf(main), { parts, seenFrom });
    } catch (error) {
      return this.reviewer.unreadable(error);
    }
  }

  /** The other files that have something to save. A sub-workflow that is no longer used has not. */
  private othersEdited(shown: OpenFile, { subWorkflows }: Verdict): OpenFile[] {
    return this.files.all.filter(
      (file) =>
        file !== shown &&
        (file.state.draft || file.state.missing) &&
        (file === this.files.main || subWorkflows.has(file.path)),
    );
  }

  private async edit({
    file: name,
    within,
    serial,
    text,
    base,
    live,
  }: EditCommand): Promise<Results["edit"]> {
    const file = this.files.get(name);
    if (serial !== file.state.serial) return { file: file.state };
    file.setDraft({ text, base });
    const verdict = await this.judge(file, text, within);
    const [before, after] = [this.lastDefinition, verdict.definition];
    this.lastDefinition = after ?? before;
    if (live && after) {
      const tune = (): Promise<void> => this.tune(before, after).catch(this.warn);
      if (this.starting) void this.starting.then(() => this.inTurn(tune));
      else await tune();
    }
    const othersEdited = this.othersEdited(file, verdict).length > 0;
    return { file: file.state, review: { ...verdict.review, othersEdited } };
  }

  private async tune(before: unknown, after: unknown): Promise<void> {
    const running = this.runner.run?.workflow;
    if (!running) return;
    const tuned = withLiveEdits(running, before ?? running.definition, after);
    if (digestOf(tuned) === digestOf(running.definition)) return;
    const { workflow } = await this.reviewer.reviewDefinition(tuned);
    if (workflow) await this.runner.revise(workflow);
  }

  /** The drafts were reviewed together, so they are saved together. */
  private async save(file: OpenFile, hidden: string, base: string): Promise<FileState> {
    await this.refresh();
    const verdict = await this.judge(file, hidden);
    const { workflow, refusals, subWorkflows } = verdict;
    const edits = this.othersEdited(file, verdict).map((other) => ({
      file: other,
      hidden: other.text,
      base: (other.state.draft?.base ?? other.state).version,
    }));
    if (hidden !== file.state.text || file.state.missing) edits.unshift({ file, hidden, base });
    if (refusals.length > 0 && edits.length > 0) throw new MistakeError(...refusals);
    if (file !== this.files.main && !subWorkflows.has(file.path))
      throw new MistakeError({ message: `No node uses ${file.state.name} now, so nothing was saved.` });
    await this.files.write(edits);
    this.watcher.add([...subWorkflows]);
    if (workflow && this.runner.state.phase === "running") await this.apply(workflow);
    return file.state;
  }

  private async apply(workflow: Workflow): Promise<void> {
    const { runner } = this;
    try {
      if (!runner.isRunning(workflow) && !(await runner.revise(workflow))) await runner.restart(workflow);
      this.noteOutcome(workflow, runner.failure);
    } catch (error) {
      runner.say("warning", `The edit was saved, but could not be applied.\n${messageOf(error)}`);
      this.noteOutcome(workflow, error);
    }
  }

  private noteOutcome(workflow: Workflow, failure: unknown): void {
    const { run, state } = this.runner;
    const message = messageOf(failure);
    const unapplied = {
      message: this.secrets.scrub(message),
      paths: blamedParams(message, workflow, run?.workflow),
      digest: digestOf(workflow.definition),
      run: state.serial,
    };
    if (failure !== undefined || this.notices.unapplied)
      this.tell({ unapplied: failure === undefined ? undefined : unapplied });
  }

  private async openPart(user: OpenFile, use: string): Promise<FileState> {
    const path = resolve(dirname(user.path), use);
    if (!(await this.judge()).subWorkflows.has(path))
      throw new MistakeError({
        message: `${use} is not a sub-workflow in this folder that the workflow may use.`,
      });
    return (await this.files.open(path)).state;
  }

  /** Only what the drafts need now can be granted, so that nothing is granted that was not shown. */
  private async requested(ids: readonly string[]): Promise<Request[]> {
    const { requests } = await this.judge();
    return requests.filter(({ id }) => ids.includes(id));
  }

  private async grant(ids: readonly string[]): Promise<void> {
    const requests = await this.requested(ids);
    const beyond = requests.find(({ by }) => by !== "page");
    if (beyond) throw new MistakeError({ message: `A page cannot grant ${beyond.grant}.` });
    for (const { use, what } of requests) {
      this.access.grantInPage(use);
      this.runner.say("note", `The workflow may now ${what}.`);
    }
    this.tell({});
  }

  private async askTerminal(ids: readonly string[]): Promise<boolean> {
    const { askTerminal } = this.options;
    const requests = (await this.inTurn(() => this.requested(ids))).filter(({ by }) => by !== "nobody");
    if (!askTerminal) throw new Error("The command has no terminal to ask at. Start it again with --allow.");
    if (this.notices.isAsking) throw new Error("The terminal is still waiting for an answer.");
    if (requests.length === 0) return true;
    this.tell({ isAsking: true });
    try {
      const agrees = await askTerminal(requests.map(({ what }) => what));
      for (const { use } of agrees ? requests : []) this.access.trust(use);
      return agrees;
    } finally {
      this.tell({ isAsking: false });
    }
  }
}
