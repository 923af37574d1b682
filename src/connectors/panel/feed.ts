import type { NodeContext } from "../../core/context.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord, setMember } from "../../core/value-path.ts";
import { viewOf } from "../monitor/view.ts";

/** The panel may open a little after the node that feeds it. */
const WARN_AFTER_MS = 3_000;
const MOST_NAMES = 200;

/** A running panel, as the nodes that feed it see it. */
export interface Display {
  /** Throws if the control cannot take the value. */
  show(control: string, value: unknown): void;
  /** Fills a read-out or a list again, and leaves alone what a hand may have moved since. */
  recall(control: string, value: unknown): void;
}

export interface FeedState {
  /** The newest value for each control, as a number or text. */
  shown: Record<string, unknown>;
  at: Micros;
}

/** Panels and their feeds meet within a thread, by the names of the workflow and the panel's node. */
const displays = new Map<string, Display>();
const feeds = new Set<Feed>();

function meetingName(context: NodeContext<unknown>, panel: string): string {
  return JSON.stringify([context.workflow, panel]);
}

export function splitTarget(to: string): [panel: string, control: string | undefined] {
  const dot = to.indexOf(".");
  return dot < 0 ? [to, undefined] : [to.slice(0, dot), to.slice(dot + 1)];
}

/** Gives the function that takes it away again. */
export function offerDisplay(context: NodeContext<unknown>, display: Display): () => void {
  const name = meetingName(context, context.node);
  const tellFeeds = (): void => {
    for (const feed of feeds) if (feed.name === name) feed.review();
  };
  displays.set(name, display);
  tellFeeds();
  return () => {
    if (displays.get(name) === display) displays.delete(name);
    tellFeeds();
  };
}

/** A `panel-out` node. */
export class Feed {
  readonly name: string;
  private readonly context: NodeContext<{ to: string }>;
  private state: FeedState = { shown: {}, at: -Infinity };
  private absence: NodeJS.Timeout | undefined;

  constructor(context: NodeContext<{ to: string }>) {
    this.context = context;
    this.name = meetingName(context, splitTarget(context.params.to)[0]);
    feeds.add(this);
    this.review();
  }

  show(value: unknown): FeedState {
    const [, control] = splitTarget(this.context.params.to);
    if (control === undefined && !isRecord(value)) {
      throw new Error("expected a record by control: for one control, write to: PANEL.CONTROL");
    }
    const { shown } = this.state;
    for (const [name, member] of control === undefined
      ? Object.entries(value as object)
      : [[control, value] as const]) {
      displays.get(this.name)?.show(name, member);
      if (!Object.hasOwn(shown, name) && Object.keys(shown).length >= MOST_NAMES) continue;
      setMember(shown, name, typeof member === "number" || member === null ? member : viewOf(member).text);
    }
    this.state = { shown, at: this.context.clock.now() };
    return this.state;
  }

  resume({ shown, at = -Infinity }: Partial<FeedState>): void {
    if (!shown || at < this.state.at) return;
    this.state = { shown: { ...shown }, at };
    this.review();
  }

  /** Catches up with a panel that has come, or starts to miss one that has gone. */
  review(): void {
    const { context } = this;
    const display = displays.get(this.name);
    clearTimeout(this.absence);
    if (display) {
      context.setStatus();
      for (const [name, value] of Object.entries(this.state.shown)) display.recall(name, value);
      return;
    }
    this.absence = setTimeout(() => {
      context.setStatus("offline");
      const [panel] = splitTarget(context.params.to);
      context.warn(
        `no panel named "${panel}" runs on this peer and thread, so phones do not see these values`,
      );
    }, WARN_AFTER_MS).unref();
  }

  close(): void {
    clearTimeout(this.absence);
    feeds.delete(this);
  }
}
