import { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { FaultError, messageOf } from "../../core/errors.ts";
import { keepConnected } from "../reconnection.ts";
import type { Connection, WireAddress } from "../wire/wire.ts";
import { type Binding, findDevice, listPorts, loadBinding, type OpenPort } from "./ports.ts";

const READ_BYTES = 4_096;
/** About what a driver holds that is yet to be sent. */
const DRIVER_BYTES = 4_096;
const MOST_BITS_PER_BYTE = 12;
/** Bytes that come this soon after opening were on their way already. A USB adapter holds them for 16 ms. */
const MID_LINE_MS = 30;
const PULSE_MS = 200;
const READABLE_OR_WRITABLE = 0b11;

export interface SerialParams {
  readonly path: string | undefined;
  readonly device: string | undefined;
  readonly baud: number;
  readonly dataBits: number;
  readonly parity: string;
  readonly stopBits: number;
  readonly flowControl: string;
}

/** The package's own stream hides the port's fate from writers, and queues for a port that is gone. */
function streamOf(port: OpenPort): Duplex {
  const unplugged = (): Error => new Error("it was unplugged");
  const buffer = Buffer.alloc(READ_BYTES);
  const stream = new Duplex({
    read(): void {
      port.read(buffer, 0, READ_BYTES).then(
        ({ bytesRead }) => stream.push(Buffer.from(buffer.subarray(0, bytesRead))),
        () => stream.destroy(unplugged()),
      );
    },
    write(bytes, _encoding, done): void {
      port.write(bytes).then(
        () => done(),
        () => done(unplugged()),
      );
    },
    destroy(error, done): void {
      clearInterval(pulse);
      port.close().then(
        () => done(error),
        () => done(error),
      );
    },
  });
  const pulse = setInterval(() => {
    if (!port.poller || port.fd === null) return;
    // A port that has hung up reads as empty, and the package would go on reading it for ever.
    if (!isatty(port.fd)) stream.destroy(unplugged());
    // Its wait to read cancels its wait to write, and the other way round.
    else if (stream.writableLength > 0) port.poller.poll(READABLE_OR_WRITABLE);
  }, PULSE_MS);
  return stream;
}

function connectionOf(port: OpenPort, name: string, baud: number): Connection {
  const stream = streamOf(port);
  const openedAt = performance.now();
  const sendingMs = (bytes: number): number => ((bytes + DRIVER_BYTES) * MOST_BITS_PER_BYTE * 1_000) / baud;
  return {
    name,
    stream,
    sendingMs,
    isMidLine: () => performance.now() - openedAt < MID_LINE_MS,
    async close(): Promise<void> {
      const closed = new Promise((resolve) => stream.once("close", resolve));
      await Promise.race([port.drain().catch(() => {}), sleep(sendingMs(0), undefined, { ref: false })]);
      stream.destroy();
      await closed;
    },
  };
}

/** The package gives the system's words, and no code. `refused` is what waiting will not mend. */
async function explain(error: unknown, binding: Binding): Promise<{ cause: string; refused: boolean }> {
  const cause = messageOf(error).replace(/^Error:? /, "");
  if (/no such file|file not found|no port matches/i.test(cause)) {
    const paths = (await listPorts(binding).catch(() => [])).map(({ path }) => path);
    const others =
      paths.length > 0 ? ` (there ${paths.length > 1 ? "are" : "is"} ${paths.slice(0, 8).join(", ")})` : "";
    return { cause: `it is not plugged in${others}`, refused: false };
  }
  if (/cannot lock|busy|access denied/i.test(cause))
    return { cause: "another program has it open, or a node with other settings", refused: false };
  if (/permission denied/i.test(cause))
    return {
      cause: "you may not open it. On Linux, join the group dialout, and log in again",
      refused: true,
    };
  if (/inappropriate ioctl|is a directory/i.test(cause))
    return { cause: "it is not a serial port", refused: true };
  return { cause, refused: error instanceof FaultError || /baud|it matches/i.test(cause) };
}

export function serialAddress(params: SerialParams): WireAddress {
  const { path, device = "", baud, dataBits, parity, stopBits, flowControl } = params;
  const name = path ?? `the serial device "${device}"`;
  const software = flowControl === "software";
  const settings = {
    baudRate: baud,
    dataBits,
    parity,
    stopBits,
    rtscts: flowControl === "hardware",
    xon: software,
    xoff: software,
  };
  return {
    key: `serial ${name} ${JSON.stringify(settings)}`,
    async connect(wire) {
      const binding = await loadBinding();
      let isStopped = false;
      let opening: Promise<void> | undefined;
      const stop = await keepConnected(wire.context, name, (attempt) => {
        const open = async (): Promise<void> => {
          const port = await binding.open({ ...settings, path: path ?? (await findDevice(binding, device)) });
          if (isStopped) return port.close();
          const connection = connectionOf(port, name, baud);
          connection.stream.on("error", (error) => attempt.lost(error));
          wire.add(connection);
          attempt.up();
        };
        opening = open().catch(async (error) => {
          const { cause, refused } = await explain(error, binding);
          attempt.lost(cause, refused);
        });
      });
      return () => {
        isStopped = true;
        stop();
        return opening;
      };
    },
  };
}
