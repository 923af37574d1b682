import type { LiveSensorContext } from "../../core/context.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import type { Board } from "./board.ts";
import { type Control, holdsValue, valueFor, wrapped } from "./controls.ts";

/** A press that took longer to come is no longer what the hand meant. */
const LATEST_INPUT: Micros = SECOND;
const MOST_MESSAGES_A_SECOND = 1_000;
const PHONE_NAME = /^[^\p{C}]{1,40}$/u;

export interface PhoneHost {
  readonly board: Board;
  readonly title: string;
  readonly takesOffers: boolean;
  readonly context: Pick<LiveSensorContext, "emit" | "clock" | "drop">;
  send(message: object): void;
}

/**
 * One connection's side of the page's protocol. Messages are JSON, and times are milliseconds.
 *
 * - `hello { phone, entries }` offers what the page remembers, and gets `welcome { title, controls, entries }`.
 * - `ping { sent }` gets `pong { sent, now }`, from which the page learns the run's clock.
 * - `input { control, value, at, id }` has its time on that clock. With an `id` it gets `done { id, taken }`.
 * - `entries { entries }` tells the page of changes.
 *
 * The page never sends an input twice, and keeps none for later.
 */
export class Phone {
  /** Set once it has said hello. */
  name: string | undefined;
  private readonly host: PhoneHost;
  private readonly touched = new Set<string>();
  private newest: Micros = -Infinity;
  private second = 0;
  private messagesThisSecond = 0;

  constructor(host: PhoneHost) {
    this.host = host;
  }

  /** Throws the reason why the connection must end, for a message that no page would send. */
  hear(text: string): void {
    const now = this.host.context.clock.now();
    const second = Math.floor(now / SECOND);
    this.messagesThisSecond = second === this.second ? this.messagesThisSecond + 1 : 1;
    this.second = second;
    if (this.messagesThisSecond > MOST_MESSAGES_A_SECOND) {
      throw new Error(`it sent over ${MOST_MESSAGES_A_SECOND} messages a second`);
    }
    const message = parseMessage(text);
    if (message.type === "ping" && typeof message.sent === "number") {
      this.host.send({ type: "pong", sent: message.sent, now: now / MILLISECOND });
    } else if (message.type === "hello" && this.name === undefined) this.greet(message);
    else if (message.type === "input" && this.name !== undefined) this.take(message, now);
    else throw new Error("a message was not one that a page sends");
  }

  /** Fingers that were down when the link broke are lifted. */
  leave(): void {
    for (const control of this.touched)
      this.host.context.emit({ phone: this.name, touches: [] }, undefined, control);
    this.touched.clear();
  }

  private greet({ phone, entries }: Record<string, unknown>): void {
    if (typeof phone !== "string" || !PHONE_NAME.test(phone))
      throw new Error("a phone's name is 1 to 40 characters");
    const { board, title, takesOffers, send } = this.host;
    if (takesOffers) board.merge(entries);
    board.announce();
    this.name = phone;
    const controls = [...board.controls.values()].map(
      ({ send: _send, as: _as, value: _value, ...shown }) => shown,
    );
    send({ type: "welcome", title, controls, entries: board.entriesOf() });
  }

  private take({ control: name, value: sent, at, id }: Record<string, unknown>, now: Micros): void {
    const { board, context, send } = this.host;
    const control = board.controls.get(name as string);
    const value = control && valueFor(control, sent);
    if (!control || value === undefined || typeof at !== "number")
      throw new Error("an input suited no control");
    const time = at * MILLISECOND;
    // A time far ahead says that the page has lost the clock, and so nothing of how old the input is.
    const taken = Math.abs(now - time) <= LATEST_INPUT;
    if (!taken)
      context.drop("late", `an input to "${control.name}" took over a second to come, and was not acted on`);
    if (control.type === "touch" || control.type === "motion") {
      this.sense(control, value as object, taken ? Math.min(time, now) : undefined);
    } else if (taken && holdsValue(control)) board.move(control, value);
    else if (taken) context.emit(wrapped(control, value), undefined, control.name);
    if (typeof id === "number") send({ type: "done", id, taken, entries: board.entriesOf([control.name]) });
  }

  private sense({ name }: Control, value: { touches?: unknown[] }, time: Micros | undefined): void {
    const isLifted = value.touches?.length === 0 && this.touched.delete(name);
    if (time === undefined && !isLifted) return;
    if (value.touches?.length) this.touched.add(name);
    // The page's idea of the clock is corrected as it goes, which must not turn its time back.
    this.newest = Math.max(this.newest, time ?? this.host.context.clock.now());
    this.host.context.emit({ phone: this.name, ...value }, this.newest, name);
  }
}

function parseMessage(text: string): Record<string, unknown> {
  try {
    const message: unknown = JSON.parse(text);
    if (isRecord(message)) return message;
  } catch {
    // The parser's own words would quote the sender.
  }
  throw new Error("a message was not a JSON record");
}
