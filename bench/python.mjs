import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { need, works } from "./programs.mjs";

const FOLDER = join(import.meta.dirname, "node_modules/.python");
const PYTHON = join(FOLDER, "bin/python");

/** Gives a Python that has these packages, as `name==version`. They are installed under bench/ on first use. */
export function pythonWith(...packages) {
  need("python3-venv", existsSync(join(FOLDER, "bin/pip")) || works("python3", "-m", "venv", FOLDER));
  execFileSync(PYTHON, ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", ...packages], {
    stdio: "inherit",
  });
  return PYTHON;
}
