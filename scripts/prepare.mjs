// npm's `prepare`. In a clone, `npx tutti` runs it at every call, since npm links the clone into its cache.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

const isBuilt = existsSync("dist/tutti.js");
if (process.env.npm_command !== "exec" || !isBuilt) execSync("npm run build", { stdio: "inherit" });
