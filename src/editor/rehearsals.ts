import { mkdirSync, readdirSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { dirname, join, parse } from "node:path";
import type { Recorder } from "../connectors/recording/recorder.ts";
import type { Recording } from "../connectors/recording/scan.ts";
import type { Cancel } from "../core/clock.ts";
import { MistakeError, messageOf } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import { MILLISECOND, type Micros } from "../core/time.ts";
import { portNamesOf } from "../engine/channel/ports.ts";
import { isHelper, isStandIn } from "../engine/run/node-kinds.ts";
import type { Workflow } from "../workflow/graph.ts";
import type { EditorSession } from "./editor-session.ts";
import type { RecordingCard, RehearsalCommand, RehearsalState, ReplaySettings } from "./protocol.ts";
import type { Launch, Staging } from "./runner.ts";
import type { WatchedRun } from "./watch/watched-run.ts";

const FOLDER = "rehearsals";
const JPEG_QUALITY = 85;
const MOST_LISTED = 200;

/** Follows the time of a run's sensors, which goes on by the clock between their objects. */
class SensorTime {
  private last: { time: Micros; atMs: number } | undefined;
  private readonly cancels: Cancel[];

  constructor(
    run: WatchedRun,
    onObject?: (sensor: string, port: string, value: unknown, time: Micros) => void,
  ) {
    const sensors = run.workflow.nodes.filter((node) => node.operator?.role === "sensor" && !isHelper(node));
    this.cancels = sensors.flatMap((node) =>
      portNamesOf(node).flatMap(
        (port) =>
          run.subscribe?.(`${node.name}.${port}`, (value, time) => {
            if (!this.last || time >= this.last.time) this.last = { time, atMs: performance.now() };
            onObject?.(node.name, port, value, time);
          }) ?? [],
      ),
    );
  }

  get now(): Micros | undefined {
    return this.last && this.last.time + Math.round((performance.now() - this.last.atMs) * MILLISECOND);
  }

  close(): void {
    for (const cancel of this.cancels) cancel();
  }
}

interface Take {
  readonly name: string;
  readonly recorder: Recorder;
  readonly time: SensorTime;
  readonly beganAtMs: number;
}

interface Replay {
  readonly settings: ReplaySettings;
  readonly lengthMs: number;
  positionMs(): number;
}

function timeForName(): string {
  const now = new Date();
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "");
}

/** Records the editor's run as it goes, and plays a recording in place of the workflow's sensors. */
export class Rehearsals {
  private readonly session: EditorSession;
  private readonly file: string;
  private readonly launch: Launch;
  private take: Take | undefined;
  private replay: Replay | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  /** `launch` runs on this machine alone, and must leave the show's saved state as it is. */
  constructor(session: EditorSession, file: string, launch: Launch) {
    this.session = session;
    this.file = file;
    this.launch = launch;
  }

  get state(): RehearsalState {
    const { take, replay } = this;
    const inTenths = (ms: number): number => 100 * Math.round(ms / 100);
    return {
      recording: take && { name: take.name, lengthMs: inTenths(performance.now() - take.beganAtMs) },
      replay: replay && {
        ...replay.settings,
        lengthMs: replay.lengthMs,
        positionMs: inTenths(replay.positionMs()),
      },
    };
  }

  obey(command: RehearsalCommand): Promise<unknown> {
    const work = async (): Promise<unknown> => {
      if (command.type === "recordings") return this.list();
      if (command.type === "record") return this.record(command.lossy);
      return command.type === "replay" ? this.play(command) : this.endTake();
    };
    const done = this.queue.then(work);
    this.queue = done.catch(() => {});
    return done;
  }

  /** The recordings beside the workflow and in its folder for them, newest first. */
  private async list(): Promise<RecordingCard[]> {
    const folder = dirname(this.file);
    const within = async (prefix: string): Promise<string[]> =>
      (await readdir(join(folder, prefix), { withFileTypes: true }).catch(() => []))
        .filter((entry) => entry.isFile() && entry.name.toLowerCase().endsWith(".mcap"))
        .map(({ name }) => prefix + name);
    const names = [...(await within("")), ...(await within(`${FOLDER}/`))].filter(
      (name) => name !== this.take?.name,
    );
    const cards = await Promise.all(
      names.map(async (name) => {
        const { size: bytes, mtimeMs: at } = await stat(join(folder, name));
        return { name, bytes, at };
      }),
    );
    return cards.sort((a, b) => b.at - a.at).slice(0, MOST_LISTED);
  }

  private async record(isLossy: boolean): Promise<void> {
    const { runner } = this.session;
    const { createRecorder } = await import("../connectors/recording/recorder.ts");
    const jpeg = isLossy ? await (await import("../connectors/containers/jpeg.ts")).loadJpeg() : undefined;
    const { run, state, figures } = runner;
    if (this.take) return;
    if (!run || state.phase !== "running" || state.staging)
      throw new MistakeError({ message: "Only a run that was started with Run can be recorded." });
    const folder = dirname(this.file);
    mkdirSync(join(folder, FOLDER), { recursive: true });
    const taken = readdirSync(join(folder, FOLDER));
    const stem = `${parse(this.file).name}-${timeForName()}`;
    const twins = taken.filter((other) => other.startsWith(stem)).length;
    const name = `${FOLDER}/${stem}${twins > 0 ? `-${twins + 1}` : ""}.mcap`;
    const recorder = createRecorder(
      join(folder, name),
      run.workflow,
      false,
      jpeg && ((frame) => jpeg.encode(frame, JPEG_QUALITY)),
    );
    const behaviors = Object.entries(figures?.nodes ?? {}).flatMap(([node, { behavior }]) =>
      behavior ? [[node, behavior]] : [],
    );
    recorder.setPlan(Object.fromEntries(behaviors));
    // A full disk ends the recording, and not the show.
    const fail = (error: unknown): void => void (this.take === take && this.endTake(error));
    const time = new SensorTime(run, (sensor, port, value, at) => {
      try {
        recorder.take(sensor, port, value, { time: at, fail });
      } catch (error) {
        fail(error);
      }
    });
    const take: Take = { name, recorder, time, beganAtMs: performance.now() };
    this.take = take;
    void runner.whenEnded().then(() => this.take === take && this.endTake());
  }

  private endTake(failure?: unknown): void {
    const { take } = this;
    if (!take) return;
    const { runner } = this.session;
    const { name, recorder, time } = take;
    this.take = undefined;
    time.close();
    try {
      if (failure !== undefined || time.now === undefined) recorder.abandon();
      if (failure !== undefined) throw failure;
      if (time.now === undefined)
        return void runner.say("warning", "No sensor sent anything, so nothing was recorded.");
      recorder.reach(time.now);
      runner.say("note", `Recorded ${recorder.finish().objects} objects in ${name}.`);
    } catch (error) {
      runner.say("warning", `The recording in ${name} has stopped early: ${messageOf(error)}`);
    }
  }

  private async play({ name, startMs, loops, isArmed }: ReplaySettings): Promise<void> {
    const { session } = this;
    const { runner } = session;
    if (!(await this.list()).some((card) => card.name === name))
      throw new MistakeError({ message: `There is no recording ${name} beside the workflow.` });
    const { scanRecording } = await import("../connectors/recording/scan.ts");
    const recording = scanRecording(join(dirname(this.file), name));
    if (recording.objects === 0) throw new MistakeError({ message: `${name} holds no objects.` });
    const start = Math.min(Math.round(startMs * MILLISECOND), recording.latest - recording.earliest);
    const staging = await this.staging(recording, { name, startMs: start / MILLISECOND, loops, isArmed });
    if (runner.state.phase !== "stopped" && runner.state.staging !== "replay")
      throw new MistakeError({ message: "A replay would end the present run. Stop that first." });
    await runner.stop();
    if (recording.flaw)
      runner.say(
        "warning",
        `${name} is ${recording.flaw.kind} at byte ${recording.flaw.offset}, and plays up to there.`,
      );
    await session.start(1, staging);
  }

  private async staging(recording: Recording, settings: ReplaySettings): Promise<Staging> {
    const { disarm, replaySensors } = await import("../connectors/recording/replay.ts");
    const { spanToPlay } = await import("../connectors/recording/span.ts");
    const { checkRecordingIsApart } = await import("../connectors/recording/taps.ts");
    const options = {
      start: Math.round(settings.startMs * MILLISECOND),
      passes: settings.loops ? Infinity : 1,
    };
    const { from, period } = spanToPlay(recording, options);
    const lengthMs = (from + period - recording.earliest) / MILLISECOND;
    const standIns = new Map<string, Operator | undefined>();
    const dress = (written: Workflow): Workflow => {
      const replayed = replaySensors(written, recording, options);
      checkRecordingIsApart(replayed, "read", recording.file);
      const workflow = settings.isArmed ? replayed : disarm(replayed);
      // With the very operators that play already, an edit takes over in place, and the replay goes on.
      const nodes = workflow.nodes.map((node) => {
        if (!isStandIn(node) && !isHelper(node)) return node;
        const key = `${node.name} ${node.use}`;
        if (!standIns.has(key)) standIns.set(key, node.operator);
        return { ...node, operator: standIns.get(key) };
      });
      return { ...workflow, nodes };
    };
    const launch: Launch = async (workflow, pace, hooks) => {
      const onStart = (run: WatchedRun): void => {
        const time = new SensorTime(run);
        const played = (): Micros => Math.max(0, (time.now ?? from) - from);
        const positionMs = (): number =>
          settings.startMs + (settings.loops ? played() % period : Math.min(played(), period)) / MILLISECOND;
        this.replay = { settings, lengthMs, positionMs };
        hooks.onStart(run);
      };
      try {
        await this.launch(workflow, pace, { ...hooks, onStart });
        return "The replay has ended.";
      } finally {
        // It stays on show, so that it can be played again from any place.
        const positionMs = this.replay?.positionMs() ?? 0;
        this.replay &&= { ...this.replay, positionMs: () => positionMs };
      }
    };
    return { kind: "replay", launch, dress };
  }
}
