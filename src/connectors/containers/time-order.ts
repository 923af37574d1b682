import { Heap } from "../../core/heap.ts";
import type { Micros } from "../../core/time.ts";

const MOST_WAITING_BYTES = 2 ** 30;
/** What a waiting message takes besides its data, roughly. */
const MESSAGE_BYTES = 256;

interface Timed {
  readonly time: Micros;
  readonly data: Uint8Array;
}

interface Place {
  readonly time: Micros;
  readonly stretch: number;
  readonly row: number;
}

function isBefore(a: Place, b: Place): boolean {
  return (a.time - b.time || a.stretch - b.stretch || a.row - b.row) < 0;
}

/**
 * Messages by time, and those of one time in the order of their stretches. `earliest` has a time for each stretch,
 * before which it has no message. Only stretches that overlap in time are in memory at once, and
 * `tooTangled` gives what to throw if they outgrow the limit.
 */
export function* inTimeOrder<Message extends Timed>(
  earliest: readonly Micros[],
  read: (stretch: number) => readonly Message[],
  tooTangled: (problem: string) => Error,
): Generator<Message> {
  const starts = earliest.map((time, stretch) => ({ time, stretch, row: 0 })).sort((a, b) => a.time - b.time);
  const waiting = new Heap<Place & { message: Message }>(isBefore);
  let bytes = 0;
  for (const [index, { stretch }] of starts.entries()) {
    if (bytes > MOST_WAITING_BYTES)
      throw tooTangled("Its times are so far out of order that sorting them would take over 1 GiB.");
    for (const [row, message] of read(stretch).entries()) {
      waiting.push({ time: message.time, stretch, row, message });
      bytes += message.data.length + MESSAGE_BYTES;
    }
    const next = starts[index + 1];
    for (let first = waiting.peek(); first && (!next || isBefore(first, next)); first = waiting.peek()) {
      waiting.pop();
      bytes -= first.message.data.length + MESSAGE_BYTES;
      yield first.message;
    }
  }
}
