import type { Batch } from "../../core/context.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { sizeOf } from "../../core/size.ts";
import type { Micros } from "../../core/time.ts";
import { Batcher } from "../containers/batches.ts";
import type { Chunk, StoredMessage } from "../containers/contents.ts";
import { FileBytes } from "../containers/file-bytes.ts";
import { type Jpeg, loadJpeg } from "../containers/jpeg.ts";
import { inTimeOrder } from "../containers/time-order.ts";
import { decodeValue } from "./decode.ts";
import type { RecordedPort, Recording } from "./scan.ts";
import type { Span } from "./span.ts";

interface Pass {
  readonly from?: Micros;
  /** Added to every time. */
  readonly shift?: Micros;
  readonly jpeg?: Jpeg;
}

function damage(file: FileBytes, { offset }: Chunk, error: unknown): MistakeError {
  return file.mistake(`damaged at byte ${offset} (${messageOf(error)}), so the replay stopped there`);
}

/** What a sensor emitted by the given ports, by time and then by arrival. */
export function* playBack(
  recording: Recording,
  sensor: string,
  ports: readonly string[],
  { from = -Infinity, shift = 0, jpeg }: Pass = {},
): Generator<Batch> {
  const wanted = [...recording.channels].filter(
    ([, each]) => each.sensor === sensor && ports.includes(each.port),
  );
  const ids = new Set(wanted.map(([id]) => id));
  const file = FileBytes.open(recording.file);
  const read = (chunk: Chunk): (StoredMessage & { chunk: Chunk })[] => {
    try {
      const messages = chunk.read(file).filter(({ channel, time }) => ids.has(channel) && time >= from);
      if (messages.some(({ time }) => time < chunk.earliest)) throw new Error("its index has the wrong time");
      return messages.map((message) => ({ ...message, data: Buffer.from(message.data), chunk }));
    } catch (error) {
      throw damage(file, chunk, error);
    }
  };
  const chunks = recording.contents.chunksWith(ids).filter(({ latest }) => ids.size > 0 && latest >= from);
  const messages = inTimeOrder(
    chunks.map(({ earliest }) => earliest),
    (index) => read(chunks[index] as Chunk),
    (problem) => file.mistake(problem),
  );
  const batcher = new Batcher();
  try {
    for (const { channel, time, data, chunk } of messages) {
      const { form, port } = recording.channels.get(channel) as RecordedPort;
      let value: unknown;
      try {
        value = decodeValue(form, data, jpeg);
      } catch (error) {
        throw damage(file, chunk, error);
      }
      batcher.add(time + shift, value, form === "jpeg" ? sizeOf(value) : data.length, port);
      if (batcher.isFull) yield* batcher.take();
    }
  } catch (error) {
    if (error instanceof MistakeError) yield* batcher.take();
    throw error;
  } finally {
    file.close();
  }
  yield* batcher.take();
}

export async function* playSpan(
  recording: Recording,
  sensor: string,
  ports: readonly string[],
  { from, passes, period }: Span,
): AsyncGenerator<Batch> {
  const isLossy = [...recording.channels.values()].some(({ form }) => form === "jpeg");
  const jpeg = isLossy ? await loadJpeg() : undefined;
  for (let pass = 0, isSilent = false; pass < passes && !isSilent; pass++) {
    if (!Number.isSafeInteger(recording.latest + pass * period)) return;
    isSilent = true;
    for (const batch of playBack(recording, sensor, ports, { from, shift: pass * period, jpeg })) {
      isSilent = false;
      yield batch;
    }
  }
}
