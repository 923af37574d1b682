import { existsSync, statSync } from "node:fs";
import { FileBytes } from "../../containers/file-bytes.ts";
import { BAG_NAME, bagFolderOf, bagNamesIn } from "./files.ts";

const STARTS = ["#ROSBAG V", "\x89MCAP", "SQLite format 3"].map((start) => Buffer.from(start, "latin1"));

/** Whether a path is for the reader of bags, and not for that of logs. */
export function isBag(path: string): boolean {
  const folder = bagFolderOf(path);
  if (folder !== undefined) return bagNamesIn(folder).length > 0;
  if (BAG_NAME.test(path)) return true;
  if (!existsSync(path) || !statSync(path).isFile()) return false;
  const file = FileBytes.open(path);
  try {
    return STARTS.some((start) => file.holds(0, start));
  } finally {
    file.close();
  }
}
