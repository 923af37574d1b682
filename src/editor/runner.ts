import { messageOf } from "../core/errors.ts";
import type { Stamp } from "../core/stream.ts";
import type { RunEvent } from "../engine/observe/events.ts";
import type { Workflow } from "../workflow/graph.ts";
import { digestOf } from "./edit/live-edit.ts";
import { Journal } from "./journal.ts";
import type { DelayPoint, Figures, LogEntry, RunState } from "./protocol.ts";
import { Addresses } from "./watch/addresses.ts";
import { COUNT_EVERY_MS, delayPointOf, Tally } from "./watch/figures.ts";
import { Latest } from "./watch/latest.ts";
import type { Scrub } from "./watch/previews.ts";
import type { WatchedRun } from "./watch/watched-run.ts";

/** With no page open, the newest values are fetched at every so many counts. */
const KEEP_EVERY = 4;
const KEPT_ENTRIES = 300;
const KEPT_REMARKS = 4;
const LONGEST_MESSAGE = 2_000;

interface LaunchHooks {
  /** `at` is given for what was told some time ago. */
  onEvent(event: RunEvent, at?: number): void;
  onStart(run: WatchedRun): void;
}

/** Runs a workflow to its end. It may give the words for how it ended. */
export type Launch = (workflow: Workflow, pace: number | undefined, hooks: LaunchHooks) => Promise<unknown>;

/** Another way to run a workflow than the command's own. */
export interface Staging {
  readonly kind: NonNullable<RunState["staging"]>;
  readonly launch: Launch;
  /** What runs in place of the workflow as it is written. */
  dress?(workflow: Workflow): Workflow;
}

/** Starts, edits and stops the editor's one run, and keeps what pages want to know of it. */
export class Runner {
  state: RunState;
  run: WatchedRun | undefined;
  figures: Figures | undefined;
  /** What ended the last run, if it failed. */
  failure: unknown;
  readonly log = new Journal<LogEntry>(KEPT_ENTRIES);
  readonly delays = new Journal<DelayPoint>(KEPT_ENTRIES);
  /** The newest to reach each actuator. */
  readonly traces = new Map<string, readonly Stamp[]>();
  /** What each node has lately said, however much the others say. */
  readonly remarks = new Map<string, readonly LogEntry[]>();
  readonly addresses = new Addresses();
  readonly latest: Latest;
  private readonly launch: Launch;
  private readonly scrub: Scrub;
  private onInputEnd = (): void => {};
  private ended = Promise.resolve();
  private pace: number | undefined;
  private staging: Staging | undefined;
  private written: Workflow | undefined;
  private behaviors = new Map<string, string>();

  constructor(launch: Launch, scrub: Scrub) {
    this.state = { phase: "stopped", serial: 0 };
    this.launch = launch;
    this.scrub = scrub;
    this.latest = new Latest(scrub);
  }

  /** Settles once the nodes have opened, or failed to. */
  start(workflow: Workflow, pace: number | undefined, staging?: Staging): Promise<void> {
    if (this.state.phase !== "stopped") return Promise.resolve();
    const serial = this.state.serial + 1;
    this.state = { phase: "starting", serial, digest: digestOf(workflow.definition), staging: staging?.kind };
    this.pace = pace;
    this.staging = staging;
    this.written = workflow;
    this.failure = undefined;
    this.figures = undefined;
    this.behaviors = new Map();
    this.traces.clear();
    this.remarks.clear();
    this.latest.clear();
    return new Promise((opened) => {
      let stopCounting = (): void => {};
      const onStart = (run: WatchedRun): void => {
        this.run = run;
        this.follow(run);
        stopCounting = this.keepCounting(run);
        if (this.state.phase === "stopping") this.end(run);
        else this.state = { ...this.state, phase: "running" };
        opened();
      };
      const hooks: LaunchHooks = { onStart, onEvent: (event, at) => this.hear(event, at) };
      const launched = async (): Promise<unknown> =>
        (staging?.launch ?? this.launch)(staging?.dress?.(workflow) ?? workflow, pace, hooks);
      this.ended = launched()
        .catch((error) => {
          this.failure = error;
        })
        .then((ending) => {
          stopCounting();
          this.run = undefined;
          const error = this.failure === undefined ? undefined : this.scrub(messageOf(this.failure));
          this.say(
            error ? "warning" : "note",
            error ?? (typeof ending === "string" ? ending : "The run has ended."),
          );
          if (this.state.phase === "running" && !staging) this.onInputEnd();
          this.state = { phase: "stopped", serial, error };
          opened();
        });
    });
  }

  /** Lets the run drain. Asked twice, it ends at once. */
  stop(): Promise<void> {
    if (this.state.phase === "stopping") this.run?.abort().catch(() => {});
    else if (this.state.phase === "starting" || this.state.phase === "running") {
      this.state = { ...this.state, phase: "stopping" };
      if (this.run) this.end(this.run);
    }
    return this.ended;
  }

  /** Settles when the command's own run ends, and nobody has stopped it. */
  async whenInputEnds(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.onInputEnd = resolve;
    });
  }

  whenEnded(): Promise<void> {
    return this.ended;
  }

  /** Whether this very workflow runs, with the same code in its modules. */
  isRunning({ definition, nodes }: Workflow): boolean {
    const running = (this.run && this.written?.nodes) ?? [];
    return (
      digestOf(definition) === this.state.digest &&
      nodes.every(({ operator }, index) => running[index]?.operator === operator)
    );
  }

  /** False means that the running workflow cannot take this edit without starting over. */
  async revise(workflow: Workflow): Promise<boolean> {
    const { run } = this;
    if (!run || !(await run.revise(this.staging?.dress?.(workflow) ?? workflow))) return false;
    this.written = workflow;
    if (run === this.run) this.follow(run);
    return true;
  }

  async restart(workflow: Workflow): Promise<void> {
    await this.stop();
    await this.start(workflow, this.pace, this.staging);
  }

  say(kind: LogEntry["kind"], message: string, node?: string, at = Date.now()): void {
    const entry = { at, kind, node, message: this.scrub(message).slice(0, LONGEST_MESSAGE) };
    this.log.add(entry);
    if (node !== undefined)
      this.remarks.set(node, [...(this.remarks.get(node) ?? []), entry].slice(-KEPT_REMARKS));
  }

  private end(run: WatchedRun): void {
    run.stop().catch((error) => {
      // A run of this process tells of its failure as it ends. A deployed one that cannot be reached goes on.
      if (this.state.staging !== "deployed" || run !== this.run) return;
      this.say("warning", `It could not be stopped: ${messageOf(error)}`);
      this.state = { ...this.state, phase: "running" };
    });
  }

  private follow(run: WatchedRun): void {
    if (this.state.staging === "deployed") this.written = run.workflow;
    this.addresses.follow(run);
    this.latest.follow(run);
    this.state = { ...this.state, digest: digestOf(run.workflow.definition) };
  }

  private keepCounting(run: WatchedRun): () => void {
    const tally = new Tally(this.scrub);
    let counts = 0;
    tally.count(run.stats());
    const timer = setInterval(() => {
      const stats = run.stats();
      this.figures = tally.count(stats);
      this.delays.add(delayPointOf(run, stats));
      if (++counts % KEEP_EVERY === 0) this.latest.follow(run);
    }, COUNT_EVERY_MS).unref();
    return () => {
      clearInterval(timer);
      this.latest.close();
      this.figures = tally.close(run.stats());
    };
  }

  private hear(event: RunEvent, at: number | undefined): void {
    if (event.type === "trace") this.traces.set(event.node, event.stamps);
    else if (event.type === "note" || event.type === "warning")
      this.say(event.type, event.message, event.node, at);
    else if (event.type === "status") this.say("note", event.status ?? "is well again", event.node, at);
    else if (event.type === "reload") {
      if (event.changed.length > 0) this.say("note", `Applied the edit to ${event.changed.join(", ")}.`);
      // Anyone may deploy a new version.
      if (this.run && this.state.staging === "deployed") this.follow(this.run);
    } else if (event.type === "plan") {
      const changes = Object.entries(event.behaviors)
        .filter(([node, behavior]) => this.behaviors.get(node) !== behavior)
        .map(([node, behavior]) => `${node} → ${behavior}`);
      this.behaviors = new Map(Object.entries(event.behaviors));
      if (changes.length > 0) this.say("plan", `${changes.join(", ")}, ${event.reason}.`, undefined, at);
    }
  }
}
