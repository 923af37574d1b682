import { readFileSync, statSync } from "node:fs";

/** Refuses a device or a pipe, which may never end. */
export function readWholeFile(path: string): Buffer {
  if (!statSync(path).isFile()) throw new Error("it is not a file");
  return readFileSync(path);
}
