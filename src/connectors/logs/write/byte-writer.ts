const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const MILLION = 1_000_000;
const BILLION = 1_000_000_000;
/** Below this, doubles are close enough together that each millionth has its own. */
const FINE_LIMIT = 2 ** 32;
const LONGEST_NUMBER = 32;
/** Up to this length, copying ASCII in a loop is faster than a call out of JavaScript. */
const SHORT_TEXT = 32;

/** Gathers text as UTF-8. Making a string of each number would take longer than all the rest of a run. */
export class ByteWriter {
  length = 0;
  private readonly capacity: number;
  private bytes: Buffer;

  constructor(capacity: number) {
    this.capacity = capacity;
    this.bytes = Buffer.allocUnsafe(capacity);
  }

  /** Hands over what was written, and starts again. */
  take(): Buffer {
    const taken = Buffer.from(this.bytes.subarray(0, this.length));
    if (this.bytes.length > this.capacity) this.bytes = Buffer.allocUnsafe(this.capacity);
    this.length = 0;
    return taken;
  }

  ascii(code: number): void {
    this.reserve(1);
    this.bytes[this.length++] = code;
  }

  text(text: string): void {
    this.reserve(3 * text.length);
    const { bytes, length: start } = this;
    let index = 0;
    if (text.length <= SHORT_TEXT) {
      for (; index < text.length && text.charCodeAt(index) < 0x80; index++)
        bytes[start + index] = text.charCodeAt(index);
    }
    this.length += index === text.length ? index : bytes.write(text, start);
  }

  /** Writes what `String` would. Whole numbers, and readings of up to six decimals, go straight to digits. */
  number(number: number): void {
    const size = Math.abs(number);
    const millionths = Math.round(size * MILLION);
    const isShort = size < FINE_LIMIT && millionths / MILLION === size;
    if (!isShort && !Number.isSafeInteger(size)) {
      this.text(`${number}`);
      return;
    }
    this.reserve(LONGEST_NUMBER);
    if (number < 0) this.bytes[this.length++] = MINUS;
    const whole = Math.floor(size);
    if (whole < BILLION) this.digits(whole | 0, 1);
    else {
      const low = whole % BILLION;
      this.digits(((whole - low) / BILLION) | 0, 1);
      this.digits(low | 0, 9);
    }
    if (whole === size) return;
    this.bytes[this.length++] = POINT;
    this.digits((millionths - whole * MILLION) | 0, 6);
    while (this.bytes[this.length - 1] === ZERO) this.length--;
  }

  /** Pads with zeros to `least` digits. */
  private digits(integer: number, least: number): void {
    const { bytes, length: start } = this;
    let count = least;
    if (least === 1) for (let limit = 10; limit <= integer; limit *= 10) count++;
    let rest = integer;
    for (let at = start + count - 1; at >= start; at--) {
      const tens = (rest / 10) | 0;
      bytes[at] = ZERO + rest - tens * 10;
      rest = tens;
    }
    this.length = start + count;
  }

  private reserve(size: number): void {
    if (this.length + size <= this.bytes.length) return;
    this.bytes = Buffer.concat([this.bytes.subarray(0, this.length)], 2 * (this.length + size));
  }
}
