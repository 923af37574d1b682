import { chmodSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { folderWith } from "../support/command.ts";

export const SAMPLES = fileURLToPath(new URL("samples", import.meta.url));

/** A copy of one of a release's samples, so that no test can change the sample itself. */
export function copyOf(name, release = "0.1.0") {
  const cwd = folderWith();
  cpSync(join(SAMPLES, release, name), cwd, { recursive: true });
  if (name === "mesh") chmodSync(join(cwd, "show.key"), 0o600);
  const read = (file, encoding = "utf8") => readFileSync(join(cwd, file), encoding);
  /** Replaces text wherever it stands, even in a binary file. */
  const edit = (file, from, to) => {
    const [before, wanted] = [read(file, "latin1"), Buffer.from(from).toString("latin1")];
    if (!before.includes(wanted)) throw new Error(`${file} lacks ${from}`);
    writeFileSync(join(cwd, file), before.replaceAll(wanted, Buffer.from(to).toString("latin1")), "latin1");
  };
  return { cwd, read, edit, pathOf: (file) => join(cwd, file) };
}
