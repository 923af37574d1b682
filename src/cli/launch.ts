#!/usr/bin/env node
// Starts the command from one file with its compiled code cached, which halves the time of a short run.
// Node 20 can cache only a classic script, so the command is built as one, and is handed what a module has.
import { createRequire } from "node:module";

const require = createRequire(import.meta.url);
// Importing these would load all that they offer lazily, such as streams.
const fs: typeof import("node:fs") = require("node:fs");
const { homedir }: typeof import("node:os") = require("node:os");
const { dirname, join }: typeof import("node:path") = require("node:path");
const { fileURLToPath }: typeof import("node:url") = require("node:url");
const { Script }: typeof import("node:vm") = require("node:vm");

/** V8 checks only a script's length against its cache, so the build's own hash heads the file. */
declare const BUILD_HASH: string;

function requirePackage(name: string): unknown {
  try {
    return require(name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_PACKAGE_PATH_NOT_EXPORTED") throw error;
    return require(fileURLToPath(import.meta.resolve(name)));
  }
}

/** The cache only saves time, so no trouble with it, such as a read-only home, is worth a word. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function cacheFile(): string {
  // Each command compiles other functions.
  const command = /^[a-z]{1,12}$/.exec(process.argv[2] ?? "")?.[0] ?? "other";
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "tuttiflow", `${command}.code`);
}

function writeCache(code: Buffer): void {
  const draft = `${cacheFile()}.${process.pid}`;
  fs.mkdirSync(dirname(draft), { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(draft, Buffer.concat([Buffer.from(BUILD_HASH), code]), { flush: true });
    fs.renameSync(draft, cacheFile());
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

const filename = join(import.meta.dirname, "command.js");
const cached = ifPossible(() => fs.readFileSync(cacheFile()));
const isCurrent = cached?.toString("latin1", 0, BUILD_HASH.length) === BUILD_HASH;
const cachedData = isCurrent ? cached.subarray(BUILD_HASH.length) : undefined;
const script = new Script(fs.readFileSync(filename, "latin1"), { filename, cachedData });
if (!cachedData || script.cachedDataRejected) {
  process.once("exit", () => ifPossible(() => writeCache(script.createCachedData())));
}
script.runInThisContext()(requirePackage, (name: string) => import(name), import.meta);
