import type { WebSocket } from "ws";
import type { LiveSensorContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import type { Board } from "./board.ts";
import { PHONES_PORT } from "./controls.ts";
import { Phone } from "./phone.ts";

const UPDATE_EVERY_MS = 30;
/** A page pings twice a second, so one that has missed this many rounds is asleep or out of reach. */
const SILENT_ROUNDS = 5;
const ROUND_MS = 1_000;
const MOST_UNSENT_BYTES = 2 ** 20;
const POLICY_VIOLATION = 1008;

interface Link {
  readonly socket: WebSocket;
  readonly phone: Phone;
  /** The controls whose newest values it has yet to be sent. */
  readonly stale: Set<string>;
  silentRounds: number;
}

/** The open connections of a panel. */
export class Phones {
  private readonly links = new Set<Link>();
  private readonly context: LiveSensorContext<{ title: string | undefined; remember: boolean }>;
  private readonly board: Board;
  private readonly rounds: NodeJS.Timeout;
  private update: NodeJS.Timeout | undefined;
  private count: number | undefined;

  constructor(context: Phones["context"], board: Board) {
    this.context = context;
    this.board = board;
    // Rounds are counted, and not time, so that a stall of this process does not count against a phone.
    this.rounds = setInterval(() => {
      for (const link of this.links) if (++link.silentRounds > SILENT_ROUNDS) link.socket.terminate();
    }, ROUND_MS).unref();
  }

  add(socket: WebSocket): void {
    const { context, board } = this;
    const send = (message: object): void => {
      if (socket.bufferedAmount > MOST_UNSENT_BYTES) socket.terminate();
      else socket.send(JSON.stringify(message));
    };
    const { title = context.node, remember: takesOffers } = context.params;
    const phone = new Phone({ board, title, takesOffers, context, send });
    const link: Link = { socket, phone, stale: new Set(), silentRounds: 0 };
    this.links.add(link);
    socket.on("message", (bytes) => {
      if (socket.readyState !== socket.OPEN) return;
      link.silentRounds = 0;
      const { name } = phone;
      try {
        phone.hear(String(bytes));
      } catch (error) {
        context.drop("unreadable", `closed a connection: ${messageOf(error)}`);
        socket.close(POLICY_VIOLATION);
      }
      if (phone.name !== name) this.emitCount();
    });
    socket.on("close", () => {
      this.links.delete(link);
      phone.leave();
      this.emitCount();
    });
  }

  emitCount(): void {
    const count = [...this.links].filter(({ phone }) => phone.name !== undefined).length;
    if (count !== this.count) this.context.emit(count, undefined, PHONES_PORT);
    this.count = count;
  }

  /** Has each phone sent the control's value. One that is behind gets only the newest. */
  tell(control: string): void {
    for (const { phone, stale } of this.links) if (phone.name !== undefined) stale.add(control);
    this.update ??= setTimeout(() => this.sendUpdates(), UPDATE_EVERY_MS);
  }

  close(): void {
    clearInterval(this.rounds);
    this.sendUpdates();
    clearTimeout(this.update);
  }

  private sendUpdates(): void {
    clearTimeout(this.update);
    this.update = undefined;
    for (const { socket, stale } of this.links) {
      if (stale.size === 0) continue;
      if (socket.bufferedAmount > 0) {
        this.update ??= setTimeout(() => this.sendUpdates(), UPDATE_EVERY_MS);
        continue;
      }
      socket.send(JSON.stringify({ type: "entries", entries: this.board.entriesOf(stale) }));
      stale.clear();
    }
  }
}
