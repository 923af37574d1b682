import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { FaultError } from "../../core/errors.ts";
import type { HeavyPackage } from "./packages.ts";

/** Installs with the user's own npm and its settings. No package's scripts are run. `onLine` gets what npm prints. */
export async function installPackages(
  packages: readonly HeavyPackage[],
  folder: string,
  onLine: (line: string) => void,
): Promise<void> {
  await mkdir(folder, { recursive: true });
  const manifest = join(folder, "package.json");
  // Without one, npm would install into whichever project holds the folder.
  if (!existsSync(manifest)) await writeFile(manifest, '{ "private": true }\n');
  const names = packages.map(({ name, version }) => `${name}@${version}`).join(" ");
  // On Windows npm is a script, which only a shell runs. The line holds no text of the user's.
  const line = `npm install --prefix . --global=false --save-exact --ignore-scripts --no-audit --no-fund ${names}`;
  const npm = spawn(line, { cwd: folder, shell: true, stdio: ["ignore", "pipe", "pipe"] });
  for (const input of [npm.stdout, npm.stderr])
    createInterface({ input }).on("line", (text) => text && onLine(text));
  const [status] = await once(npm, "close");
  if (status === 0) return;
  throw new FaultError(
    "install-failed",
    `npm could not install ${names} in ${folder}. Run this again when the machine is online, or copy that folder ` +
      "from a machine that is.",
  );
}
