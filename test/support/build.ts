import { execFileSync } from "node:child_process";

export default function buildPackage() {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
