import { readFileSync, statSync } from "node:fs";

/** Refuses a device or a pipe, which may never end. */
export function readWholeFile(path: string, mostBytes = Infinity): Buffer {
  const stats = statSync(path);
  if (!stats.isFile()) throw new Error("it is not a file");
  if (stats.size > mostBytes) throw new Error(`it is over the limit of ${mostBytes / 2 ** 20} MB`);
  return readFileSync(path);
}
