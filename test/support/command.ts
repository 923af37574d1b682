import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";

export const COMMAND = fileURLToPath(new URL("../../dist/tutti.js", import.meta.url));

/** A folder that holds `files` and goes when the test ends. An object is written as JSON. */
export function folderWith(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "tutti-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), isRaw ? content : JSON.stringify(content));
  }
  return folder;
}

/** Starts `tutti`, and kills it when the test ends. */
export function startTutti(args, { cwd, env, wrapper = [] } = {}) {
  const [program, ...words] = [...wrapper, process.execPath, COMMAND, ...args];
  const child = spawn(program, words, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  // The command may rightly exit before it has read its input.
  child.stdin.on("error", () => {});
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = new Promise((resolve) => child.on("close", (status) => resolve({ status, ...output })));
  const waitFor = (stream, pattern) =>
    vi.waitFor(
      () => {
        const match = output[stream].match(pattern);
        if (!match) throw new Error(`${pattern} is not in ${stream}: ${JSON.stringify(output)}`);
        return match;
      },
      { timeout: 30_000, interval: 10 },
    );
  return { child, output, exited, waitFor };
}

/** Runs `tutti` to its end, giving `{ status, stdout, stderr }`. */
export function tutti(args, { input = "", ...options } = {}) {
  const { child, exited } = startTutti(args, options);
  child.stdin.end(input);
  return exited;
}

export function jsonLines(text) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** For a command that still runs, whose last line may be half written. */
export function wholeJsonLines(text) {
  return jsonLines(text.slice(0, text.lastIndexOf("\n") + 1));
}

export function valuesSoFar(text) {
  return wholeJsonLines(text).map(({ value }) => value);
}
