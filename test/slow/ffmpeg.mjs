// Runs the tests of video and sound with each ffmpeg whose folder is given. ffprobe must be beside it. For the newest:
//   micromamba create -p ./newest -c conda-forge ffmpeg && node test/slow/ffmpeg.mjs /usr/bin newest/bin
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../..", import.meta.url));
const tests = ["ffmpeg-versions", "files", "streams"].map((name) => `test/media/${name}.test.ts`);
const folders = process.argv.slice(2).map((folder) => resolve(folder));
assert(folders.length > 0, "Name at least one folder that holds an ffmpeg.");

for (const folder of folders) {
  console.log(String(execFileSync(join(folder, "ffmpeg"), ["-version"])).split("\n")[0]);
  const env = { ...process.env, PATH: folder + delimiter + process.env.PATH };
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--maxWorkers=1", ...tests];
  execFileSync(process.execPath, vitest, { cwd: root, env, stdio: "inherit" });
}
