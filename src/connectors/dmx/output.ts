import type { NodeContext } from "../../core/context.ts";
import { formatDuration } from "../../core/time.ts";
import { type Share, Sharing } from "../sharing.ts";
import { timerMs } from "../timer-span.ts";
import { FrameClock } from "./frame-clock.ts";
import { failsafeOf, type Look, lookOf, setsLevels } from "./look.ts";
import { CHANNEL_COUNT } from "./packets.ts";
import type { PatchParams } from "./params.ts";
import type { Patch } from "./patch.ts";
import { Playback, type PlaybackState } from "./playback.ts";
import { type Line, type Source, Universe } from "./universe.ts";

/** When a run is cut short, a node's channels are released this late, so that its other nodes close on the whole look. */
const RELEASE_AFTER_MS = 300;

/** The way that one universe takes out of the process. */
export interface Route {
  /** Nodes whose routes have one name share a stream, because two streams would flicker. */
  readonly name: string;
  /** `report` hears how each send went. */
  open(report: (trouble: string | undefined) => void): Promise<Line>;
}

const frameClock = new FrameClock();
const universes = new Sharing<Output, Universe>();
const openOutputs = new Set<Output>();

/** One node that sets levels, in one or more universes. */
export class Output {
  private readonly context: NodeContext<PatchParams>;
  private readonly name: string;
  private readonly patch: Patch;
  private readonly playback: Playback;
  private readonly failsafe: Look | undefined;
  private readonly streams: { name: string; share: Share<Universe>; source: Source }[] = [];
  private readonly troubles = new Set<string>();
  /** The same node as it was before an edit, which keeps the stage until it closes. */
  private predecessor: Output | undefined;
  private watchdog: NodeJS.Timeout | undefined;
  private hasShown = false;

  private constructor(context: NodeContext<PatchParams>, patch: Patch) {
    this.context = context;
    this.name = JSON.stringify([context.workflow, context.node]);
    this.patch = patch;
    this.playback = new Playback(patch, (message) => context.warn(message));
    this.failsafe = failsafeOf(patch);
  }

  /** There is a route for each of the patch's universes. */
  static async open(
    context: NodeContext<PatchParams>,
    patch: Patch,
    routes: readonly Route[],
  ): Promise<Output> {
    const output = new Output(context, patch);
    try {
      for (const [index, route] of routes.entries()) await output.join(route, index * CHANNEL_COUNT);
    } catch (error) {
      await output.leave();
      throw error;
    }
    output.predecessor = [...openOutputs].findLast(({ name }) => name === output.name);
    openOutputs.add(output);
    if (output.failsafe) output.playback.showFailsafe(output.failsafe);
    // Not at once, or the failsafe look would flash before the levels that an earlier process hands over.
    if (!output.predecessor?.streams.some(({ name }) => output.usesStream(name)))
      setImmediate(() => openOutputs.has(output) && output.enter());
    return output;
  }

  /** Gives the key's new state. */
  show(value: unknown, key: string | undefined, state: Partial<PlaybackState>): PlaybackState {
    const look = lookOf(value, this.patch);
    if (!this.hasShown || key !== undefined) this.resume(key, state);
    this.hasShown = true;
    const sets = setsLevels(look);
    if (sets) this.watchForSilence();
    const newState = this.playback.set(look, key, sets ? this.context.clock.now() : undefined);
    this.enter();
    return newState;
  }

  /** Shows the levels that a key's state brings from an earlier process. */
  resume(key: string | undefined, state: Partial<PlaybackState>): void {
    const since = this.context.clock.now() - (this.patch.params.failsafeAfter ?? Infinity);
    const wasUsed = this.playback.isUsed;
    if (!this.playback.resume(state, key, since)) return;
    if (!wasUsed) for (const { share } of this.streams) share.resource.takeOver();
    this.watchForSilence();
    this.enter();
  }

  /** With `goesOn`, another peer has the node now. */
  close(ended: boolean, goesOn = false): Promise<void> {
    openOutputs.delete(this);
    clearTimeout(this.watchdog);
    for (const { share } of this.streams) share.resource.isHandedOver = goesOn;
    const successor = [...openOutputs].find(({ predecessor }) => predecessor === this);
    const isReplaced = successor !== undefined && !ended;
    // An edit that is undone closes the new node, and the old one goes on.
    const isUndone = !ended && !this.hasShown && openOutputs.has(this.predecessor as Output);
    if (isReplaced && !successor.hasShown) {
      successor.playback.inherit(this.playback);
      if (successor.playback.isUsed) successor.watchForSilence();
    }
    if (successor) successor.predecessor = undefined;
    successor?.enter();
    if (isReplaced || isUndone) this.releaseChannels();
    else if (this.failsafe && !goesOn) {
      this.playback.resetMasters(this.failsafe);
      this.playback.showFailsafe(this.failsafe);
      this.enter();
    } else if (!ended) setTimeout(() => this.releaseChannels(), RELEASE_AFTER_MS).unref();
    return this.leave();
  }

  private usesStream(name: string): boolean {
    return this.streams.some((stream) => stream.name === name);
  }

  private async join({ name, open }: Route, start: number): Promise<void> {
    const share = await universes.join(name, this, async (outputs) => {
      const line = await open((trouble) => {
        for (const output of outputs) output.report(name, trouble);
      });
      return new Universe(line, frameClock, () => [...outputs].some(({ context }) => context.mayAct()));
    });
    this.streams.push({
      name,
      share,
      source: () => this.playback.painted().map((layer) => ({ layer, start })),
    });
  }

  private report(stream: string, trouble: string | undefined): void {
    if (trouble) this.troubles.add(stream);
    else if (!this.troubles.delete(stream)) return;
    this.context.setStatus(this.troubles.size > 0 ? "offline" : undefined);
    if (trouble) this.context.warn(trouble);
  }

  /** Makes its levels count in each of its universes. */
  private enter(): void {
    for (const { share, source } of this.streams) {
      share.resource.sources.add(source);
      share.resource.refresh();
    }
  }

  private releaseChannels(): void {
    for (const { share, source } of this.streams) {
      if (share.resource.sources.delete(source)) share.resource.refresh();
    }
  }

  private async leave(): Promise<void> {
    await Promise.all(this.streams.map(({ share }) => share.leave()));
  }

  private watchForSilence(): void {
    const { failsafe } = this;
    const { failsafeAfter } = this.patch.params;
    if (!failsafe || failsafeAfter === undefined) return;
    this.watchdog ??= setTimeout(() => {
      this.context.warn(`no value for ${formatDuration(failsafeAfter)}: showing the failsafe look`);
      this.playback.showFailsafe(failsafe);
      this.enter();
    }, timerMs(failsafeAfter));
    this.watchdog.refresh();
  }
}
