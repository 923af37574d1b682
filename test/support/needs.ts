import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export function findProgram(name) {
  const folders = [...(process.env.PATH ?? "").split(delimiter), "/usr/sbin"];
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** For `describe.skipIf`. CI installs everything, so there a missing thing fails. */
export function lacks(what, present) {
  if (present) return false;
  if (process.env.CI) throw new Error(`${what} is missing, and CI must run every test`);
  console.warn(`Skipping tests: ${what} is missing.`);
  return true;
}

export function lacksProgram(name) {
  return lacks(`the program ${name}`, findProgram(name) !== undefined);
}

export function sharedData(name) {
  return fileURLToPath(new URL(`../../../shared/data/${name}`, import.meta.url));
}

/** The public data sets belong to their authors and live beside the checkout, not in it. */
export function lacksSharedData() {
  if (existsSync(sharedData(""))) return false;
  console.warn("Skipping tests: the public data sets are not in ../shared/data.");
  return true;
}
