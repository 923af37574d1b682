import { closeSync, constants, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import type { InputCable, OutputCable } from "./cable.ts";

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
  private reopenAtMs = 0;

  constructor(path: string, mode: number, context: NodeContext<unknown>) {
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
    if (this.descriptor === undefined && performance.now() < this.reopenAtMs) return undefined;
    try {
      return transfer(this.descriptor ?? this.open());
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return 0;
      if (this.descriptor !== undefined) this.context.warn(`lost ${this.path}: ${messageOf(error)}`);
      this.context.setStatus("offline");
      this.close();
      this.reopenAtMs = performance.now() + REOPEN_MS;
      return undefined;
    }
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }

  private open(): number {
    const descriptor = openSync(this.path, this.mode);
    const stats = fstatSync(descriptor);
    if (!stats.isCharacterDevice() && !stats.isFIFO()) {
      closeSync(descriptor);
      throw new Error("it is not a device or a named pipe");
    }
    this.context.setStatus();
    this.descriptor = descriptor;
    return descriptor;
  }
}

export function openRawInput(
  path: string,
  context: NodeContext<unknown>,
  onBytes: (bytes: Uint8Array) => void,
): InputCable {
  const device = new RawDevice(path, constants.O_RDONLY, context);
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

export function openRawOutput(path: string, context: NodeContext<unknown>): OutputCable {
  const device = new RawDevice(path, constants.O_WRONLY, context);
  let unsent = Buffer.alloc(0);
  let timer: NodeJS.Timeout | undefined;

  function flush(): boolean {
    const length = device.attempt((descriptor) => writeSync(descriptor, unsent));
    unsent = unsent.subarray(length ?? unsent.length);
    clearTimeout(timer);
    if (unsent.length > 0) timer = setTimeout(flush, POLL_MS);
    return length !== undefined;
  }

  return {
    send(bytes): void {
      if (unsent.length > MOST_UNSENT_BYTES)
        throw new Error(`${path} takes messages more slowly than they come`);
      unsent = Buffer.concat([unsent, Buffer.from(bytes)]);
      if (!flush()) throw new Error(`${path} is gone`);
    },
    async close(): Promise<void> {
      const deadlineMs = performance.now() + FLUSH_TIMEOUT_MS;
      while (unsent.length > 0 && performance.now() < deadlineMs) await sleep(POLL_MS);
      if (unsent.length > 0) context.warn(`${path} did not take the last ${unsent.length} bytes`);
      clearTimeout(timer);
      device.close();
    },
  };
}
