import { closeSync, fstatSync, mkdirSync, open } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import type { NodeContext } from "../../../core/context.ts";
import { MistakeError, messageOf } from "../../../core/errors.ts";
import type { Micros } from "../../../core/time.ts";
import { claimFile, identityOf } from "../../file-claims.ts";
import { type Format, LogWriter, type Target } from "./log-writer.ts";

const CAUSES: Readonly<Record<string, string>> = {
  EISDIR: "it is a folder",
  EACCES: "you may not write there",
  EROFS: "the disk is read-only",
};

/** By what each file is, and not by its name. */
const writers = new Map<string, LogWriter>();

async function openTarget(path: string, append: boolean): Promise<Target> {
  try {
    mkdirSync(dirname(path), { recursive: true });
    const fd = await promisify(open)(path, "a");
    const stats = fstatSync(fd);
    if (!stats.isDirectory()) return { path, fd, append, isFile: stats.isFile() };
    // Windows opens a folder as it would a file.
    closeSync(fd);
    throw Object.assign(new Error(), { code: "EISDIR" });
  } catch (error) {
    throw new MistakeError({
      message: `This file cannot be written: ${CAUSES[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error)}.`,
      hint: "Check the log's `path`.",
      location: { file: path },
    });
  }
}

export interface Log {
  /** Gives a promise only when the buffer is full. */
  write(time: Micros, key: string | undefined, value: unknown): Promise<void> | undefined;
  close(ended: boolean): Promise<void>;
}

interface Destination {
  readonly path: string;
  readonly format: Format;
  readonly append: boolean;
}

export async function openLog(
  { path, format, append }: Destination,
  node: NodeContext<unknown>,
): Promise<Log> {
  const target = path === "-" || path === "/dev/stdout" ? undefined : await openTarget(path, append);
  const identity = target ? identityOf(fstatSync(target.fd, { bigint: true })) : "-";
  const shared = writers.get(identity);
  const writer = shared ?? new LogWriter(target, format);
  const onClash = (): void => {
    writer.isSpared = true;
  };
  let release: (() => void) | undefined;
  try {
    if (target && writer.format !== format) {
      throw new MistakeError({
        message: `Node "${node.node}" writes ${format} to a file where another node writes ${writer.format}.`,
        hint: "Give each its own `path`.",
        location: { file: path },
      });
    }
    if (writer.format !== format)
      throw new MistakeError({ message: "Standard output cannot be both CSV and JSON Lines." });
    if (target?.isFile) release = claimFile(identity, path, { node: node.node, use: "write", onClash });
  } catch (error) {
    if (target) closeSync(target.fd);
    throw error;
  }
  if (target && shared) closeSync(target.fd);
  writers.set(identity, writer);
  writer.nodes.add(node);
  return {
    write: (time, key, value) => writer.write(time, key, value, node),
    async close(ended) {
      try {
        if (writer.nodes.size > 1 || !writer.nodes.has(node)) return;
        writers.delete(identity);
        await writer.close(ended);
      } finally {
        writer.nodes.delete(node);
        release?.();
      }
    },
  };
}
