import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse } from "yaml";
import { MistakeError } from "../../../core/errors.ts";
import { ownMember } from "../../../core/value-path.ts";
import { METADATA } from "../params.ts";

export const BAG_NAME = /\.(bag(\.active)?|(mcap|db3)(\.zstd)?)$/i;

const byNumber = new Intl.Collator("en", { numeric: true }).compare;

/** The files that a ROS 2 bag's metadata names. The bag reads without it, as after a crash. */
function listedIn(folder: string): string[] {
  try {
    const metadata: unknown = parse(readFileSync(join(folder, METADATA), "utf8"), { logLevel: "error" });
    const paths = ownMember(ownMember(metadata, "rosbag2_bagfile_information"), "relative_file_paths");
    return Array.isArray(paths) ? paths.map((path) => basename(String(path))) : [];
  } catch {
    return [];
  }
}

/** The folder that a path stands for, if it is one or is its metadata. */
export function bagFolderOf(path: string): string | undefined {
  if (basename(path) === METADATA && existsSync(path)) return dirname(path);
  return existsSync(path) && statSync(path).isDirectory() ? path : undefined;
}

export function bagNamesIn(folder: string): string[] {
  // macOS leaves a hidden `._` file beside each one on a memory stick.
  return readdirSync(folder).filter((name) => BAG_NAME.test(name) && !name.startsWith("."));
}

/** The files of a bag, in order. */
export function filesOfBag(path: string, warn: (message: string) => void): string[] {
  const folder = bagFolderOf(path);
  if (folder === undefined) return [path];
  const found = bagNamesIn(folder);
  // Playing a compressed bag leaves the unpacked file beside it, and reindexing leaves the original.
  const isCopy = (name: string): boolean =>
    [name.replace(/\.zstd$/, ""), name.replace(/\.orig\.bag$/, ".bag")].some(
      (other) => other !== name && found.includes(other),
    );
  const names = found.filter((name) => !isCopy(name)).sort(byNumber);
  if (names.length === 0) {
    const hint = "Give a .bag, .mcap or .db3 file, or the folder that holds a bag's files.";
    throw new MistakeError({ message: "This folder holds no bag.", hint, location: { file: folder } });
  }
  for (const name of listedIn(folder)) {
    if (!found.includes(name) && !found.includes(name.replace(/\.zstd$/, "")))
      warn(`${join(folder, name)} is missing, though ${METADATA} lists it. Its messages are left out.`);
  }
  return names.map((name) => join(folder, name));
}
