import { constants, createReadStream, openSync, statSync } from "node:fs";
import { Socket } from "node:net";
import type { Readable } from "node:stream";
import { isatty, ReadStream } from "node:tty";
import { MistakeError, messageOf } from "../../../../core/errors.ts";
import { isStandardInput } from "../../../file-claims.ts";

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: "There is no such file.",
  ENOTDIR: "There is no such file.",
  EACCES: "You may not read this file.",
};

/** How messages name the input. */
export function inputName(path: string): string {
  return isStandardInput(path) ? "stdin" : path;
}

export function unreadableFile(file: string, error: unknown): MistakeError {
  const message =
    CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? `It cannot be read: ${messageOf(error)}`;
  return new MistakeError({ message, hint: "Check the log's path.", location: { file } });
}

/** A `stream` can be read only once: standard input, a named pipe or a device. */
export function inputKind(path: string): "file" | "pipe" | "stream" {
  if (isStandardInput(path)) return "stream";
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) throw new Error("it is a folder.");
    return stats.isFile() ? "file" : stats.isFIFO() ? "pipe" : "stream";
  } catch (error) {
    throw unreadableFile(path, error);
  }
}

/** Never waits in a system call for a silent pipe or terminal, so destroying the stream always stops it. */
export function openStream(path: string): Readable {
  if (isStandardInput(path)) return process.stdin;
  const kind = inputKind(path);
  try {
    const fd = openSync(
      path,
      constants.O_RDONLY | constants.O_NOCTTY | (kind === "pipe" ? constants.O_NONBLOCK : 0),
    );
    if (kind === "pipe") return new Socket({ fd, readable: true, writable: false });
    return isatty(fd) ? new ReadStream(fd) : createReadStream(path, { fd });
  } catch (error) {
    throw unreadableFile(path, error);
  }
}
