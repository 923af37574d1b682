import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import { MistakeError, messageOf } from "../../core/errors.ts";

/** The most that one record, chunk or row may take, packed or unpacked. */
export const LARGEST_RECORD_BYTES = 2 ** 30;

/** An open file that is read at any place. */
export class FileBytes {
  readonly path: string;
  readonly size: number;
  private readonly descriptor: number;
  private lent = Buffer.alloc(0);

  /** `path` is the name for messages. */
  constructor(path: string, descriptor: number) {
    this.path = path;
    this.descriptor = descriptor;
    this.size = fstatSync(descriptor).size;
  }

  static open(path: string): FileBytes {
    try {
      // Opening a pipe would wait for its writer.
      if (!statSync(path).isFile()) throw new Error("it is not a file");
      return new FileBytes(path, openSync(path, "r"));
    } catch (error) {
      const isMissing = (error as NodeJS.ErrnoException).code === "ENOENT";
      const message = isMissing ? "There is no such file." : `It cannot be read: ${messageOf(error)}`;
      throw new MistakeError({ message, location: { file: path } });
    }
  }

  /** Gives fewer bytes where the file ends. */
  read(offset: number, length: number, allocate: (length: number) => Buffer = Buffer.allocUnsafe): Buffer {
    const present = offset < 0 ? 0 : Math.max(0, Math.min(length, this.size - offset));
    if (present > LARGEST_RECORD_BYTES) throw new Error("a record is over 1 GiB");
    const bytes = allocate(present);
    return present === 0 ? bytes : bytes.subarray(0, readSync(this.descriptor, bytes, 0, present, offset));
  }

  /** As `read`, but the bytes hold only until the next call. Passing over chunks then leaves no garbage. */
  borrow(offset: number, length: number): Buffer {
    return this.read(offset, length, (needed) => {
      if (needed > this.lent.length) this.lent = Buffer.allocUnsafe(needed + (needed >> 2));
      return this.lent.subarray(0, needed);
    });
  }

  holds(offset: number, expected: Uint8Array): boolean {
    return this.read(offset, expected.length).equals(expected);
  }

  mistake(message: string, hint?: string): MistakeError {
    return new MistakeError({ message, hint, location: { file: this.path } });
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
