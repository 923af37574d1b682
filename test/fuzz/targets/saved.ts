import { ftruncateSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { threadId, workerData } from "node:worker_threads";

let descriptor = 0;

/** The path of a file with these bytes. A thread writes one file over and over, which is quicker than a new one. */
export function saved(bytes, extension = "") {
  const path = join(workerData.folder, `input-${threadId}${extension}`);
  descriptor ||= openSync(path, "w");
  writeSync(descriptor, bytes, 0, bytes.length, 0);
  ftruncateSync(descriptor, bytes.length);
  return path;
}
