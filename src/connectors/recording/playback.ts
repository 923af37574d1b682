import { closeSync, openSync } from "node:fs";
import type { Batch } from "../../core/context.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { Heap } from "../../core/heap.ts";
import type { Micros } from "../../core/time.ts";
import { decodeValue } from "./format.ts";
import { messagesIn, readAt, type StoredMessage } from "./records.ts";
import type { Recording } from "./scan.ts";

const BATCH_OBJECTS = 1_024;
const BATCH_BYTES = 2 ** 20;

type Place = Pick<StoredMessage, "time" | "offset">;

function isBefore(a: Place, b: Place): boolean {
  return a.time === b.time ? a.offset < b.offset : a.time < b.time;
}

/** One sensor's messages by time, then by arrival. Only stretches that overlap in time are in memory at once. */
function* inTimeOrder({ file, stretches, channels }: Recording, sensor: string): Generator<StoredMessage> {
  const ordered = (stretches.get(sensor) ?? []).toSorted(
    (a, b) => a.earliest - b.earliest || a.offset - b.offset,
  );
  const waiting = new Heap<StoredMessage>(isBefore);
  const descriptor = openSync(file, "r");
  try {
    for (const { offset, length, earliest } of ordered) {
      const start = { time: earliest, offset };
      while (waiting.size > 0 && isBefore(waiting.peek() as Place, start))
        yield waiting.pop() as StoredMessage;
      for (const message of messagesIn(readAt(descriptor, offset, length), offset)) {
        if (channels.get(message.channel)?.sensor === sensor) waiting.push(message);
      }
    }
    while (waiting.size > 0) yield waiting.pop() as StoredMessage;
  } finally {
    closeSync(descriptor);
  }
}

function valueIn({ data, offset }: StoredMessage, file: string): unknown {
  try {
    return decodeValue(data);
  } catch (error) {
    throw new MistakeError({
      message: `The value at byte ${offset} is damaged: ${messageOf(error)}`,
      location: { file },
    });
  }
}

/** What a sensor emitted by the given ports. */
export function* playBack(recording: Recording, sensor: string, ports: readonly string[]): Generator<Batch> {
  const emptyBatch = () => ({ times: [] as Micros[], values: [] as unknown[], ports: [] as string[] });
  let batch = emptyBatch();
  let bytes = 0;
  for (const message of inTimeOrder(recording, sensor)) {
    const port = recording.channels.get(message.channel)?.port as string;
    if (!ports.includes(port)) continue;
    batch.times.push(message.time);
    batch.values.push(valueIn(message, recording.file));
    batch.ports.push(port);
    bytes += message.data.length;
    if (batch.times.length < BATCH_OBJECTS && bytes < BATCH_BYTES) continue;
    yield batch;
    batch = emptyBatch();
    bytes = 0;
  }
  if (batch.times.length > 0) yield batch;
}
