import type { Socket } from "node:dgram";
import { CHANNEL_COUNT, type Look } from "./look.ts";
import type { Wire } from "./packets.ts";

/** A DMX line carries at most 44 frames a second. */
const FRAME_MS = 23;
const KEEP_ALIVE_MS = 800;
/** A change goes out this often in a row, so that one lost packet does not delay it until the keep-alive. */
const SENDS_OF_A_CHANGE = 3;

export interface Destination {
  readonly address: string;
  readonly port: number;
}

/** One universe's levels, sent on a clock of its own whatever the pace of the objects. */
export class Universe {
  private readonly levels = new Uint8Array(CHANNEL_COUNT);
  private readonly socket: Socket;
  private readonly destination: Destination;
  private readonly wire: Wire;
  private readonly onSent: (error: Error | null) => void;
  private highestChannel = 0;
  private sendsLeft = 0;
  private sentAtMs = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(socket: Socket, destination: Destination, wire: Wire, onSent: (error: Error | null) => void) {
    this.socket = socket;
    this.destination = destination;
    this.wire = wire;
    this.onSent = onSent;
  }

  set(look: Look): void {
    let isChanged = false;
    for (const [channel, level] of look) {
      isChanged ||= channel > this.highestChannel || this.levels[channel - 1] !== level;
      this.highestChannel = Math.max(this.highestChannel, channel);
      this.levels[channel - 1] = level;
    }
    if (!isChanged) return;
    const wasIdle = this.sendsLeft === 0;
    this.sendsLeft = SENDS_OF_A_CHANGE;
    if (wasIdle) this.refreshIn(this.sentAtMs + FRAME_MS - performance.now());
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    if (this.highestChannel > 0) {
      // Receivers ignore the levels in a packet that ends the stream, so the last look goes first.
      const lastLook = Array.from({ length: this.sendsLeft }, () => this.wire.packet(this.usedLevels()));
      for (const packet of [...lastLook, ...this.wire.farewell(this.usedLevels())]) await this.send(packet);
    }
    this.socket.close();
  }

  private usedLevels(): Uint8Array {
    return this.levels.subarray(0, this.highestChannel);
  }

  private refreshIn(delayMs: number): void {
    clearTimeout(this.timer);
    if (delayMs > 0) {
      this.timer = setTimeout(() => this.refreshIn(0), delayMs);
      return;
    }
    void this.send(this.wire.packet(this.usedLevels()));
    this.sentAtMs = performance.now();
    this.sendsLeft = Math.max(this.sendsLeft - 1, 0);
    this.refreshIn(this.sendsLeft > 0 ? FRAME_MS : KEEP_ALIVE_MS);
  }

  private send(packet: Buffer): Promise<void> {
    return new Promise((resolve) =>
      this.socket.send(packet, this.destination.port, this.destination.address, (error) =>
        resolve(this.onSent(error)),
      ),
    );
  }
}
