import { isRecord } from "../../core/value-path.ts";
import { Attachments, pack, unpack } from "../packed-value.ts";

export const FRAMING_VERSION = 1;
const LONGEST_LINE_BYTES = 2 ** 24;
const MOST_RAW_BYTES = 2 ** 28;
const LINE_FEED = 0x0a;

export type Message = Record<string, unknown>;

/** A message is a line of JSON, and then as many raw bytes as its member `bytes` says. */
export function frame(message: Message): Uint8Array[] {
  const attachments = new Attachments();
  const header = pack(message, attachments) as Message;
  return [Buffer.from(`${JSON.stringify({ ...header, bytes: attachments.length })}\n`), ...attachments.parts];
}

function parseHeader(line: string): [header: Message, rawLength: number] {
  let header: unknown;
  try {
    header = JSON.parse(line);
  } catch {
    header = undefined;
  }
  if (!isRecord(header)) {
    throw new Error(`${JSON.stringify(line.slice(0, 80))} is not a JSON object. Print to standard error`);
  }
  const { bytes = 0 } = header;
  if (typeof bytes === "number" && Number.isInteger(bytes) && bytes >= 0 && bytes <= MOST_RAW_BYTES) {
    return [header, bytes];
  }
  throw new Error(`bytes must be a whole number from 0 to ${MOST_RAW_BYTES}`);
}

/** Gives a function that takes a stream's chunks, and throws where they break the framing. */
export function messageReader(onMessage: (message: Message) => void): (chunk: Buffer) => void {
  let pieces: Buffer[] = [];
  let length = 0;
  let header: Message | undefined;
  let rawLength = 0;

  const gather = (piece: Buffer): void => {
    pieces.push(piece);
    length += piece.length;
  };
  const take = (): Buffer => {
    const whole = Buffer.concat(pieces, length);
    pieces = [];
    length = 0;
    return whole;
  };

  return (chunk) => {
    for (let rest = chunk; rest.length > 0; ) {
      if (!header) {
        const end = rest.indexOf(LINE_FEED);
        gather(end < 0 ? rest : rest.subarray(0, end));
        if (length > LONGEST_LINE_BYTES) throw new Error(`a line is over ${LONGEST_LINE_BYTES} bytes`);
        if (end < 0) return;
        rest = rest.subarray(end + 1);
        const line = take().toString().trim();
        if (line === "") continue;
        [header, rawLength] = parseHeader(line);
      }
      const piece = rest.subarray(0, rawLength - length);
      gather(piece);
      rest = rest.subarray(piece.length);
      if (length < rawLength) return;
      const message = unpack(header, take());
      header = undefined;
      onMessage(isRecord(message) ? message : {});
    }
  };
}
