import { setMaxListeners } from "node:events";
import { PassThrough } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { LiveSensorContext } from "../../core/context.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { decodePayload, type PayloadFormat } from "../payload.ts";
import { LineSplitter, TOO_LONG } from "./line-splitter.ts";
import type { ReadParams } from "./params.ts";
import { type Connection, joinWire, relayTo, type WireAddress } from "./wire.ts";

/** A burst goes in by this many, so that writes and timers get their turn and no queue overflows. */
const LINES_PER_TURN = 256;
const LINE_FEED = Buffer.from("\n");
const HTTP_REQUEST = /^(?:GET|POST|HEAD|OPTIONS) \//;
/** A header, or a greeting, has no cell that starts with a digit. */
const HOLDS_NUMBER = /(?:^|[^\w])\d/;
const ONLY_NUMBERS = /^(?:[-+.\d\s,;|e]|nan)+$/i;

/** The line that last named a device's columns. */
interface Memory {
  header?: Buffer;
}

type ReaderContext = LiveSensorContext<ReadParams & { readonly sender?: boolean }>;

/** One connection's bytes. Several nodes may read it, and the slowest sets the pace. */
function chunksOf({ stream }: Connection, signal: AbortSignal): AsyncIterable<Buffer> {
  const copy = stream.pipe(new PassThrough());
  const finish = (): void => {
    signal.removeEventListener("abort", finish);
    stream.off("close", finish).unpipe(copy).resume();
    copy.end();
  };
  stream.once("close", finish);
  signal.addEventListener("abort", finish);
  return copy;
}

/** Gives the whole lines of each chunk, and counts the others. */
async function* linesOf(
  connection: Connection,
  chunks: AsyncIterable<Buffer>,
  { params, drop }: ReaderContext,
  joinsLate: boolean,
): AsyncGenerator<Buffer[]> {
  const { name, stream, isCaller } = connection;
  const splitter = new LineSplitter(params.delimiter, params.maxBytes);
  let mayBeCut: boolean | undefined;
  let isFirst = true;
  let isRefused = false;
  const refuse = (reason: string, message: string): false => {
    drop(reason, message);
    isRefused = Boolean(isCaller);
    if (isRefused) stream.destroy();
    return false;
  };
  const isWhole = (line: Buffer | typeof TOO_LONG): line is Buffer => {
    const start = isFirst && line !== TOO_LONG ? line.toString("latin1") : "";
    isFirst = false;
    if (isRefused) return false;
    if (line === TOO_LONG)
      return refuse("too-large", `a line from ${name} is over maxBytes, ${params.maxBytes}`);
    // Any web page can make the browser post lines of its choosing to a local port.
    if (isCaller && HTTP_REQUEST.test(start))
      return refuse("unauthorized", `${name} sent an HTTP request. Use http-in for those`);
    if (!mayBeCut || !HOLDS_NUMBER.test(start)) return true;
    drop("cut-short");
    return false;
  };
  for await (const chunk of chunks) {
    mayBeCut ??= joinsLate || (connection.isMidLine?.() ?? false);
    yield splitter.write(chunk).filter(isWhole);
  }
  const last = splitter.end().filter(isWhole);
  // A sender that hangs up has said all of it. One that was unplugged has not.
  if (stream.readableEnded) yield last;
  else if (last.length > 0) drop("cut-short");
}

/** A line that is being plugged in gives bytes that would be taken for the start of UTF-16. */
function withoutNoise(line: Buffer): Uint8Array {
  const isClean = (line[0] as number) < 0xfe && !line.includes(0);
  return isClean ? line : line.filter((byte) => byte !== 0 && byte < 0xfe);
}

/** A board with its own power does not print its header again after an unplug, and its columns keep their names. */
async function* withHeader(batches: AsyncGenerator<Buffer[]>, memory: Memory): AsyncGenerator<Buffer[]> {
  let hasRows = false;
  let previous: Buffer | undefined;
  for await (const lines of batches) {
    for (const line of hasRows ? [] : lines) {
      hasRows = ONLY_NUMBERS.test(line.toString("latin1"));
      if (!hasRows) previous = line;
      else if (previous)
        memory.header = HOLDS_NUMBER.test(previous.toString("latin1")) ? undefined : previous;
      else if (memory.header) yield [memory.header];
      if (hasRows) break;
    }
    yield lines;
  }
}

async function readRows(
  name: string,
  batches: AsyncGenerator<Buffer[]>,
  context: ReaderContext,
  signal: AbortSignal,
): Promise<void> {
  const { emitRows } = await import("../logs/live-rows.ts");
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (let batch = await batches.next(); !batch.done; batch = await batches.next())
      yield Buffer.concat(batch.value.flatMap((line) => [withoutNoise(line), LINE_FEED]));
  }
  // Noise or a wrong speed must not end a show, so the lines after it are judged afresh.
  for (;;) {
    try {
      return await emitRows({ name, chunks: chunks(), signal }, context.params, context);
    } catch (error) {
      if (!(error instanceof MistakeError)) throw error;
      context.drop("unreadable", error.message);
    }
  }
}

function readLine(line: Buffer, format: PayloadFormat, name: string, { drop }: ReaderContext): unknown {
  try {
    return decodePayload(line, format);
  } catch (error) {
    drop("unreadable", `cannot read a line from ${name}: ${messageOf(error)}`);
    return undefined;
  }
}

function withSender(context: ReaderContext, sender: string | undefined): ReaderContext {
  return {
    ...relayTo(() => context),
    state: undefined,
    position: undefined,
    params: context.params,
    onClose: (cleanUp) => context.onClose(cleanUp),
    emit: (payload, time) => context.emit({ sender, payload }, time),
    ready: () => context.ready(),
    end: () => context.end(),
  };
}

/** Emits what one connection brings, and settles when it has closed. */
export async function readConnection(
  connection: Connection,
  node: ReaderContext,
  signal: AbortSignal,
  memory: Memory = {},
): Promise<void> {
  const { name, sender, stream } = connection;
  const { read } = node.params;
  const context = node.params.sender ? withSender(node, sender) : node;
  const joinsLate = stream.readableDidRead;
  const chunks = chunksOf(connection, signal);
  if (read === "bytes") {
    for await (const chunk of chunks) {
      if (!signal.aborted && !context.emit(new Uint8Array(chunk))) await context.ready();
    }
    return;
  }
  const batches = linesOf(connection, chunks, context, joinsLate);
  if (read === "rows") return readRows(name, withHeader(batches, memory), context, signal);
  const format = read === "text" ? "text" : "auto";
  for await (const lines of batches) {
    for (const [index, line] of lines.entries()) {
      if (index % LINES_PER_TURN === LINES_PER_TURN - 1) await nextTurn();
      if (signal.aborted) return;
      const value = readLine(line, format, name, context);
      if (value !== undefined && !context.emit(value)) await context.ready();
    }
  }
}

export async function listenToWire(address: WireAddress, context: ReaderContext): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const memory: Memory = {};
  const leave = await joinWire(address, context, (connection) => {
    readConnection(connection, context, signal, connection.isCaller ? {} : memory).catch(
      (error) => signal.aborted || context.fail(error),
    );
  });
  context.onClose(() => {
    stopping.abort();
    return leave();
  });
}
