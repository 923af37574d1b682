import { existsSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { join, sep } from "node:path";
import { MistakeError } from "../../../../core/errors.ts";

const MOST_FILES = 10_000;

/** The folder that a pattern searches. Nothing for a path with no `*` or `?`, or a file that has them in its name. */
export function patternFolder(path: string): string | undefined {
  // The question mark of Windows' long paths is no wildcard.
  const wildcard = path.search(/\*|(?<!^\\\\)\?/);
  if (wildcard < 0 || existsSync(path)) return undefined;
  return (
    path.slice(0, Math.max(path.lastIndexOf("/", wildcard), path.lastIndexOf(sep, wildcard)) + 1) || `.${sep}`
  );
}

function filesMatching(path: string, folder: string): string[] {
  const { globSync, escapePath }: typeof import("tinyglobby") = createRequire(import.meta.url)("tinyglobby");
  const refusal = (message: string, hint: string, file = path): MistakeError =>
    new MistakeError({ message, hint, location: { file } });
  // Brackets and braces are common in the names that loggers give, and so stand for themselves.
  const pattern = path
    .slice(path.startsWith(folder) ? folder.length : 0)
    .replaceAll(sep, "/")
    .replace(/[^*?/]+/g, (text) => escapePath(text));
  const { compare } = new Intl.Collator("en", { numeric: true });
  const names = globSync(pattern, { cwd: folder, expandDirectories: false }).sort(compare);
  if (names.length === 0)
    throw refusal("No file matches this pattern.", "Paths start from the workflow's folder.");
  if (names.length > MOST_FILES)
    throw refusal(`More than ${MOST_FILES} files match this pattern.`, "Narrow it.");
  // A peer's grant is for the folder, and a link must not lead out of it.
  const inside = join(realpathSync(folder), sep);
  const files = names.map((name) => join(folder, name)).filter((file) => statSync(file).isFile());
  const stray = files.find((file) => !realpathSync(file).startsWith(inside));
  if (stray)
    throw refusal("This is a link out of the pattern's folder.", "List it in `path` by its own name.", stray);
  return files;
}

/** The files that `paths` name, each once. Those of a pattern are in the order of their names, with 2 before 10. */
export function filesOf(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    const folder = patternFolder(path);
    return folder === undefined ? path : filesMatching(path, folder);
  });
  return [...new Set(files)];
}
