import { readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

const MOST_LINKS = 40;

export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Follows every link, even one whose target is yet to be made. */
export function realPathOf(path: string, linksLeft = MOST_LINKS): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
  }
  const folder = realPathOf(dirname(path), linksLeft);
  try {
    const target = readlinkSync(join(folder, basename(path)));
    // `resolve` would cancel a `..` against a folder that is itself a link.
    if (linksLeft > 0) return realPathOf(isAbsolute(target) ? target : folder + sep + target, linksLeft - 1);
  } catch {
    // It is no link.
  }
  return join(folder, basename(path));
}

/** The steps from a folder down to a path, if it lies there. */
export function stepsWithin(folder: string, path: string): string[] | undefined {
  const way = relative(folder, path);
  const steps = way.split(sep).filter(Boolean);
  return isAbsolute(way) || steps[0] === ".." ? undefined : steps;
}

/** The relative path from a folder, with forward slashes on every system. */
export function wayTo(path: string, from: string): string {
  return relative(from, path).replaceAll(sep, "/");
}
