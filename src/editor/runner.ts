import { messageOf } from "../core/errors.ts";
import type { Stamp } from "../core/stream.ts";
import type { RunEvent } from "../engine/observe/events.ts";
import type { RunStats } from "../engine/observe/stats.ts";
import type { RunHandle } from "../engine/run/run-handle.ts";
import type { Workflow } from "../workflow/graph.ts";
import { digestOf } from "./edit/live-edit.ts";
import { Journal } from "./journal.ts";
import type { DelayPoint, Figures, LogEntry, RunState } from "./protocol.ts";
import { Addresses } from "./watch/addresses.ts";
import { delayPointOf, figuresOf } from "./watch/figures.ts";

const COUNT_EVERY_MS = 500;
/** Rates are taken over this many counts, so that they do not flicker. */
const RATE_COUNTS = 4;
const KEPT_ENTRIES = 300;
const LONGEST_MESSAGE = 2_000;

/** Runs a workflow to its end. */
export type Launch = (
  workflow: Workflow,
  pace: number | undefined,
  hooks: { onEvent(event: RunEvent): void; onStart(run: RunHandle): void },
) => Promise<void>;

/** Starts, edits and stops the editor's one run, and keeps what pages want to know of it. */
export class Runner {
  state: RunState;
  run: RunHandle | undefined;
  figures: Figures | undefined;
  /** What ended the last run, if it failed. */
  failure: unknown;
  readonly log = new Journal<LogEntry>(KEPT_ENTRIES);
  readonly delays = new Journal<DelayPoint>(KEPT_ENTRIES);
  /** The newest to reach each actuator. */
  readonly traces = new Map<string, readonly Stamp[]>();
  readonly addresses = new Addresses();
  private readonly launch: Launch;
  private readonly scrub: (text: string) => string;
  private onInputEnd = (): void => {};
  private ended = Promise.resolve();
  private pace: number | undefined;
  private recent: RunStats[] = [];
  private behaviors = new Map<string, string>();

  constructor(launch: Launch, scrub: (text: string) => string) {
    this.state = { phase: "stopped", serial: 0 };
    this.launch = launch;
    this.scrub = scrub;
  }

  /** Settles once the nodes have opened, or failed to. */
  start(workflow: Workflow, pace: number | undefined): Promise<void> {
    const { launch } = this;
    if (this.state.phase !== "stopped") return Promise.resolve();
    const serial = this.state.serial + 1;
    this.state = { phase: "starting", serial, digest: digestOf(workflow.definition) };
    this.pace = pace;
    this.failure = undefined;
    this.figures = undefined;
    this.behaviors = new Map();
    this.traces.clear();
    return new Promise((opened) => {
      let stopCounting = (): void => {};
      const onStart = (run: RunHandle): void => {
        this.run = run;
        this.addresses.follow(run);
        stopCounting = this.keepCounting(run);
        if (this.state.phase === "stopping") void run.stop();
        else this.state = { ...this.state, phase: "running" };
        opened();
      };
      this.ended = launch(workflow, pace, { onStart, onEvent: (event) => this.hear(event) })
        .catch((error) => {
          this.failure = error;
        })
        .then(() => {
          stopCounting();
          this.run = undefined;
          const error = this.failure === undefined ? undefined : this.scrub(messageOf(this.failure));
          this.say(error ? "warning" : "note", error ?? "The run has ended.");
          if (this.state.phase === "running") this.onInputEnd();
          this.state = { phase: "stopped", serial, error };
          opened();
        });
    });
  }

  /** Lets the run drain. Asked twice, it ends at once. */
  stop(): Promise<void> {
    if (this.state.phase === "stopping") void this.run?.abort();
    else if (this.state.phase === "starting" || this.state.phase === "running") {
      this.state = { ...this.state, phase: "stopping" };
      void this.run?.stop();
    }
    return this.ended;
  }

  /** Settles when a run ends that nobody has stopped. */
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
    const running = this.run?.workflow.nodes ?? [];
    return (
      digestOf(definition) === this.state.digest &&
      nodes.every(({ operator }, index) => running[index]?.operator === operator)
    );
  }

  /** False means that the running workflow cannot take this edit without starting over. */
  async revise(workflow: Workflow): Promise<boolean> {
    const { run } = this;
    if (!run || !(await run.revise(workflow))) return false;
    this.addresses.follow(run);
    this.state = { ...this.state, digest: digestOf(workflow.definition) };
    return true;
  }

  async restart(workflow: Workflow): Promise<void> {
    await this.stop();
    await this.start(workflow, this.pace);
  }

  say(kind: LogEntry["kind"], message: string, node?: string): void {
    this.log.add({ at: Date.now(), kind, node, message: this.scrub(message).slice(0, LONGEST_MESSAGE) });
  }

  /** Brings `figures` up to date. */
  private count(stats: RunStats): void {
    this.figures = figuresOf(stats, this.recent[0] ?? stats);
    if (this.recent.push(stats) > RATE_COUNTS) this.recent.shift();
  }

  private keepCounting(run: RunHandle): () => void {
    this.recent = [run.stats()];
    const timer = setInterval(() => {
      const stats = run.stats();
      this.count(stats);
      this.delays.add(delayPointOf(run, stats));
    }, COUNT_EVERY_MS).unref();
    return () => {
      clearInterval(timer);
      const last = run.stats();
      this.figures = figuresOf(last, last);
    };
  }

  private hear(event: RunEvent): void {
    if (event.type === "trace") this.traces.set(event.node, event.stamps);
    else if (event.type === "note" || event.type === "warning")
      this.say(event.type, event.message, event.node);
    else if (event.type === "status") this.say("note", event.status ?? "is well again", event.node);
    else if (event.type === "reload" && event.changed.length > 0) {
      this.say("note", `Applied the edit to ${event.changed.join(", ")}.`);
    } else if (event.type === "plan") {
      const changes = Object.entries(event.behaviors)
        .filter(([node, behavior]) => this.behaviors.get(node) !== behavior)
        .map(([node, behavior]) => `${node} → ${behavior}`);
      this.behaviors = new Map(Object.entries(event.behaviors));
      if (changes.length > 0) this.say("plan", `${changes.join(", ")}, ${event.reason}.`);
    }
  }
}
