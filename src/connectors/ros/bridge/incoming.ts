import { Decoder } from "cbor-x";
import { isRecord } from "../../../core/value-path.ts";
import { parseReadings } from "../../json.ts";

const CBOR = new Decoder({ useRecords: false, mapsAsObjects: true, copyBuffers: true });

export type Incoming =
  | { readonly op: "publish"; readonly topic: unknown; readonly message: Record<string, unknown> }
  | { readonly op: "status"; readonly text: string };

/** Reads what a rosbridge server sends on one connection. */
export class IncomingReader {
  private readonly maxBytes: number;
  private readonly onLoss: (problem: string) => void;
  /** The parts so far of a message that the server has split. It sends them in order. */
  private parts: string[] = [];
  private partsLength = 0;
  private isSkipping = false;

  constructor(maxBytes: number, onLoss: (problem: string) => void) {
    this.maxBytes = maxBytes;
    this.onLoss = onLoss;
  }

  /** Nothing for what needs no action. Throws for what cannot be read. */
  read(bytes: Buffer, isBinary: boolean): Incoming | undefined {
    let packet: unknown = isBinary ? CBOR.decode(bytes) : parseReadings(bytes.toString());
    if (isRecord(packet) && packet.op === "fragment") {
      const whole = this.join(packet);
      if (whole === undefined) return undefined;
      packet = parseReadings(whole);
    }
    if (!isRecord(packet) || typeof packet.op !== "string") throw new Error("it is not from rosbridge");
    const { op, topic, msg, level } = packet;
    if (op === "status" && typeof msg === "string" && (level === "error" || level === "warning"))
      return { op, text: msg.slice(0, 500) };
    if (op !== "publish") return undefined;
    if (!isRecord(msg)) throw new Error("it holds no message");
    return { op, topic, message: msg };
  }

  private join({ data, num, total }: Record<string, unknown>): string | undefined {
    if (typeof data !== "string" || data === "") throw new Error("a fragment has no data");
    if (num === 0) {
      if (this.parts.length > 0) this.lose("its last fragments are missing");
      this.isSkipping = false;
    }
    if (this.isSkipping) return undefined;
    if (num !== this.parts.length) return this.lose("one of its fragments is missing");
    this.parts.push(data);
    this.partsLength += data.length;
    if (this.partsLength > this.maxBytes) return this.lose(`it is over maxBytes, which is ${this.maxBytes}`);
    if (this.parts.length !== total) return undefined;
    this.partsLength = 0;
    return this.parts.splice(0).join("");
  }

  private lose(problem: string): undefined {
    [this.parts, this.partsLength, this.isSkipping] = [[], 0, true];
    this.onLoss(problem);
  }
}
