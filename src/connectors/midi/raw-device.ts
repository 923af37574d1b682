import { closeSync, constants, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { NodeContext } from "../../core/context.ts";
import { Deque } from "../../core/deque.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { type InputCable, type InputEvents, type OutputCable, reportBack, reportLost } from "./cable.ts";

/** Node cannot wait on a character device, and a read that blocks would keep the process from ending. */
const POLL_MS = 1;
const REOPEN_MS = 500;
const MOST_UNSENT_BYTES = 2 ** 17;
const FLUSH_TIMEOUT_MS = 1_000;

/** A device file that never blocks, and that is opened again when it comes back after being unplugged. */
class RawDevice {
  private readonly path: string;
  private readonly mode: number;
  private readonly context: NodeContext<unknown>;
  private descriptor: number | undefined;
  private reopenTimer: NodeJS.Timeout | undefined;
  private readonly onBack: () => void;

  constructor(path: string, mode: number, context: NodeContext<unknown>, onBack: () => void) {
    this.onBack = onBack;
    this.path = path;
    this.mode = mode | constants.O_NONBLOCK | constants.O_NOCTTY;
    this.context = context;
    try {
      this.open();
    } catch (error) {
      const isUnread = (error as NodeJS.ErrnoException).code === "ENXIO";
      const cause = isUnread ? "nothing is connected to it" : messageOf(error);
      throw new FaultError("device-failed", `cannot open the MIDI device ${path}: ${cause}`, {
        cause: error,
      });
    }
  }

  /** Gives the number of bytes that `transfer` moved, or nothing while the device is gone. */
  attempt(transfer: (descriptor: number) => number): number | undefined {
    if (this.descriptor === undefined) return undefined;
    try {
      return transfer(this.descriptor);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return 0;
      reportLost(this.context, this.path, messageOf(error));
      this.close();
      this.reopenTimer = setInterval(() => this.reopen(), REOPEN_MS);
      return undefined;
    }
  }

  close(): void {
    clearInterval(this.reopenTimer);
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private reopen(): void {
    try {
      this.open();
    } catch {
      return;
    }
    clearInterval(this.reopenTimer);
    reportBack(this.context, this.path);
    this.onBack();
  }

  private open(): void {
    const descriptor = openSync(this.path, this.mode);
    const stats = fstatSync(descriptor);
    if (!stats.isCharacterDevice() && !stats.isFIFO()) {
      closeSync(descriptor);
      throw new Error("it is not a device or a named pipe");
    }
    this.descriptor = descriptor;
  }
}

export function openRawInput(
  path: string,
  context: NodeContext<unknown>,
  { onBytes, onBack }: InputEvents,
): InputCable {
  const device = new RawDevice(path, constants.O_RDONLY, context, onBack);
  const buffer = new Uint8Array(4_096);
  const timer = setInterval(() => {
    const length = device.attempt((descriptor) => readSync(descriptor, buffer));
    if (length) onBytes(buffer.subarray(0, length));
  }, POLL_MS);
  return {
    close(): void {
      clearInterval(timer);
      device.close();
    },
  };
}

export function openRawOutput(path: string, context: NodeContext<unknown>, onBack: () => void): OutputCable {
  const device = new RawDevice(path, constants.O_WRONLY, context, onBack);
  const unsent = new Deque<{ bytes: Buffer; readonly onLost: () => void }>();
  let unsentBytes = 0;
  let timer: NodeJS.Timeout | undefined;

  function abandon(): void {
    while (unsent.length > 0) unsent.shift()?.onLost();
    unsentBytes = 0;
  }

  function flush(): void {
    clearTimeout(timer);
    while (unsent.length > 0) {
      const first = unsent.at(0) as { bytes: Buffer };
      const length = device.attempt((descriptor) => writeSync(descriptor, first.bytes));
      if (length === undefined) return void abandon();
      first.bytes = first.bytes.subarray(length);
      unsentBytes -= length;
      if (first.bytes.length > 0) break;
      unsent.shift();
    }
    if (unsent.length > 0) timer = setTimeout(flush, POLL_MS);
  }

  return {
    send(bytes, onLost): void {
      if (unsentBytes > MOST_UNSENT_BYTES)
        throw new Error(`${path} takes messages more slowly than they come`);
      unsent.push({ bytes: Buffer.from(bytes), onLost });
      unsentBytes += bytes.length;
      flush();
    },
    async close(): Promise<void> {
      const deadlineMs = performance.now() + FLUSH_TIMEOUT_MS;
      while (unsent.length > 0 && performance.now() < deadlineMs) await sleep(POLL_MS);
      if (unsent.length > 0) context.warn(`${path} did not take the last ${unsentBytes} bytes`);
      clearTimeout(timer);
      abandon();
      device.close();
    },
  };
}
