import { execFile, spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { lacks } from "./needs.ts";

/** .ci/run sets this to an environment that has the packages in test/requirements.txt. */
const PYTHON = process.env.PYTHON ?? "python3";

export function lacksPythonModules(...names) {
  const probe = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
  return lacks(`Python with ${names.join(", ")}`, spawnSync(PYTHON, ["-c", probe, ...names]).status === 0);
}

/** Runs a script, named by its URL, and gives the JSON that it prints. */
export async function python(script, ...args) {
  const words = ["-B", fileURLToPath(script), ...args.map(String)];
  const { stdout } = await promisify(execFile)(PYTHON, words, { maxBuffer: 2 ** 28 });
  return JSON.parse(stdout);
}
