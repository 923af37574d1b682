import { performance } from "node:perf_hooks";
import type { WebSocket } from "ws";
import { messageOf } from "../core/errors.ts";
import { present } from "../workflow/read.ts";
import { builtInCards, modelOf } from "./edit/cards.ts";
import type { EditorSession } from "./editor-session.ts";
import type { MeshWatch } from "./mesh/mesh-watch.ts";
import { isMeshCommand, isRehearsalCommand, PAGE_MESSAGE } from "./page-messages.ts";
import { type Command, MOST_PEEKS, type PageMessage, type Reply, type Update } from "./protocol.ts";
import type { Rehearsals } from "./rehearsals.ts";
import { Peeks } from "./watch/peeks.ts";
import { Probe } from "./watch/probe.ts";

const UPDATE_EVERY_MS = 100;
/** A run that keeps this share of the thread busy has no time to spare, and a page is then updated less often. */
const BUSY_SHARE = 0.8;
const BUSY_UPDATE_EVERY_MS = 500;
/** Nodes show their values at every so many updates. */
const PEEK_EVERY = 2;
/** The measured costs are sent at every so many counts. */
const MODEL_EVERY = 2;
const MOST_COMMANDS = 16;
/** A page that asks and never reads is cut off. */
const MOST_UNSENT_BYTES = 32 * 2 ** 20;
const POLICY_VIOLATION = 1008;

/**
 * Serves one page. Nothing is queued for it: an update is put together only once the last has been seen, so a
 * stalled or hidden page costs the workflow neither memory nor time.
 */
export class Viewer {
  private readonly socket: WebSocket;
  private readonly session: EditorSession;
  private readonly mesh: MeshWatch | undefined;
  private readonly rehearsals: Rehearsals;
  private readonly peeks = new Peeks();
  private probe: Probe | undefined;
  private wantsPlan = false;
  private awaitsSeen = false;
  private updates = 0;
  private lastUpdate = { atMs: -Infinity, effort: performance.eventLoopUtilization() };
  private commands = 0;
  private readonly sent = new Map<string, unknown>();
  private logLength = 0;
  private delaysLength = 0;

  constructor(
    socket: WebSocket,
    session: EditorSession,
    mesh: MeshWatch | undefined,
    rehearsals: Rehearsals,
  ) {
    this.socket = socket;
    this.session = session;
    this.mesh = mesh;
    this.rehearsals = rehearsals;
    const timer = setInterval(() => this.guarded(() => this.update()), UPDATE_EVERY_MS);
    socket.on("message", (data) =>
      this.guarded(() => this.hear(PAGE_MESSAGE.parse(JSON.parse(String(data))))),
    );
    socket.on("close", () => {
      clearInterval(timer);
      this.probe?.release();
      this.peeks.release();
    });
    this.guarded(() => this.update());
  }

  /** No trouble with a page may end the show. */
  private guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.session.runner.say("warning", `A page was disconnected: ${messageOf(error)}`);
      this.socket.close(POLICY_VIOLATION);
    }
  }

  private hear(message: PageMessage): void {
    if (message.type === "seen") this.awaitsSeen = false;
    else if (message.type !== "watch") void this.answer(message);
    else {
      this.wantsPlan = message.plan;
      this.peeks.follow(message.peeks.slice(0, MOST_PEEKS), message.backdrop);
      if (message.output === this.probe?.output) return;
      this.probe?.release();
      this.probe = message.output === undefined ? undefined : new Probe(message.output);
    }
  }

  private async answer(command: Command & { id: number }): Promise<void> {
    const { id } = command;
    try {
      if (++this.commands > MOST_COMMANDS) throw new Error("The editor is busy. Try again.");
      this.send({ type: "reply", id, result: await this.obey(command) });
    } catch (error) {
      this.send({ type: "reply", id, error: this.session.secrets.scrub(messageOf(error)) });
    } finally {
      this.commands--;
    }
  }

  private obey(command: Command): Promise<unknown> {
    if (isRehearsalCommand(command)) return this.rehearsals.obey(command);
    if (!isMeshCommand(command)) return this.session.obey(command);
    if (!this.mesh) throw new Error("The editor has joined no mesh. Start it with --key and --join.");
    return this.mesh.obey(command);
  }

  private send(message: Update | Reply | Buffer): void {
    if (this.socket.bufferedAmount > MOST_UNSENT_BYTES) this.socket.terminate();
    else this.socket.send(Buffer.isBuffer(message) ? message : JSON.stringify(message));
  }

  private ifNew<Value>(name: string, value: Value): Value | undefined {
    if (this.sent.get(name) === value) return undefined;
    this.sent.set(name, value);
    return value;
  }

  private ifChanged<Value>(name: string, value: Value): Value | undefined {
    return this.ifNew(name, JSON.stringify(value)) === undefined ? undefined : value;
  }

  private update(): void {
    if (this.awaitsSeen) return;
    const isBusy = performance.eventLoopUtilization(this.lastUpdate.effort).utilization > BUSY_SHARE;
    if (isBusy && performance.now() - this.lastUpdate.atMs < BUSY_UPDATE_EVERY_MS) return;
    this.lastUpdate = { atMs: performance.now(), effort: performance.eventLoopUtilization() };
    const { runner, file, secrets } = this.session;
    const { run, log, delays } = runner;
    const probed = this.probe?.take(runner, secrets.scrub);
    const peeked = isBusy || this.updates % PEEK_EVERY === 0 ? this.peeks.take(runner) : undefined;
    const moment = `${runner.state.serial} ${runner.state.digest} ${Math.floor(delays.length / MODEL_EVERY)}`;
    const modelled = this.wantsPlan && run && this.ifNew("moment of model", moment) && run.modelled();
    const news: Omit<Update, "type"> = present({
      operators: this.updates++ === 0 ? builtInCards() : undefined,
      file: this.ifNew("file", file),
      parts: this.ifNew("parts", this.session.files.states),
      notices: this.ifNew("notices", this.session.notices),
      run: this.ifNew("run", runner.state),
      figures: this.ifNew("figures", runner.figures),
      model: modelled
        ? this.ifChanged("model", [runner.state.serial, modelOf(modelled)] as const)?.[1]
        : undefined,
      log: log.length > this.logLength ? log.since(this.logLength) : undefined,
      delays: delays.length > this.delaysLength ? delays.since(this.delaysLength) : undefined,
      peeks: peeked?.values.length ? Object.fromEntries(peeked.values) : undefined,
      reading: probed?.reading,
      rehearsal: this.ifChanged("rehearsal", this.rehearsals.state),
      mesh: this.ifNew("mesh", this.mesh?.picture),
    });
    this.logLength = log.length;
    this.delaysLength = delays.length;
    const pictures = [probed?.picture ?? [], peeked?.pictures ?? []].flat();
    if (Object.keys(news).length + pictures.length === 0) return;
    for (const picture of pictures) this.send(picture);
    this.send({ type: "update", ...news });
    this.awaitsSeen = true;
  }
}
