import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folderWith, tutti } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { eventually, feed, startFlow } from "./support.ts";

const PROGRAM = `
import os, subprocess, sys, time
from tutti import serve

def process(value, context):
    if value == "die": os._exit(3)
    if value == "raise": raise ValueError("no good")
    if value == "skip": return None
    if value == "family": return [os.getpid(), subprocess.Popen(["sleep", "60"]).pid]
    if value == "hang":
        print("hanging")
        time.sleep(60)
    return sys.argv[1:] if value == "argv" else value

serve(process)
`;

const files = {
  "program.py": PROGRAM,
  "tutti.py": readFileSync(new URL("../../examples/python/tutti.py", import.meta.url)),
};

function startProgram(params) {
  const program = {
    use: "subprocess",
    from: "feed",
    with: { command: ["python3", "program.py"], ...params },
  };
  return startFlow({ feed, program, out: { use: "log-out", from: "program" } }, { files });
}

function isRunning(pid) {
  return /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);
}

describe.skipIf(lacksProgram("python3"))("subprocess", () => {
  test("a death, a hang or an exception costs only the object in hand", async () => {
    const run = startProgram({ command: ["python3", "program.py", "$HOME; *"], timeout: "2s" });
    run.send(1, "die", 2, "raise", "skip", "é", "hang", "argv");
    const { status, stderr } = await run.finish();
    expect([status, run.values()]).toEqual([0, [1, 2, "é", ["$HOME; *"]]]);
    expect(stderr).toMatch(/python3 exited with status 3/);
    expect(stderr).toMatch(/ValueError\('no good'\) at .*program.py:7/);
    expect(stderr).toMatch(/python3 gave no answer within 2s/);
    expect(run.stats().program.dropped).toEqual({ error: 3 });
  });

  test("frames and audio go there and back exactly", async () => {
    const sample = `export const sample = {
      frame: { width: 640, height: 480, format: "rgb24", data: Uint8Array.from({ length: 921600 }, (_, i) => i % 251) },
      audio: { rate: 48000, channels: [Float32Array.of(0.1, -1, NaN), Float32Array.of(1e-30, 0, 1)] },
      odd: [NaN, -Infinity, 2n ** 60n, "line\\nbreak"],
    };
    export default () => sample;`;
    const compare = `import { isDeepStrictEqual } from "node:util"; ${sample.replace("() => sample", "(value) => isDeepStrictEqual(value, sample)")}`;
    const nodes = {
      feed,
      sample: { use: "./sample.mjs", from: "feed" },
      program: { use: "subprocess", from: "sample", with: { command: ["python3", "program.py"] } },
      compare: { use: "./compare.mjs", from: "program" },
      out: { use: "log-out", from: "compare" },
    };
    const run = startFlow(nodes, { files: { ...files, "sample.mjs": sample, "compare.mjs": compare } });
    run.send(1, 2);
    await run.finish();
    expect(run.values()).toEqual([true, true]);
  });

  test.skipIf(lacksProgram("ps")).each(["the end of input", "kill -9"])(
    "nothing outlives %s",
    async (ending) => {
      const run = startProgram({});
      run.send("family");
      await run.waitFor("stdout", /\n/);
      const [family] = run.values();
      expect(family.map(isRunning)).toEqual([true, true]);
      if (ending === "kill -9") {
        run.send("hang");
        await run.waitFor("stderr", /hanging/);
        run.child.kill("SIGKILL");
      }
      await run.finish();
      await eventually(() => expect(family.map(isRunning)).toEqual([false, false]));
    },
  );

  test.each([
    [["no-such-program"], 1, /no-such-program was not found/],
    [["python3", "-c", "import nothing_here"], 1, /exited with status 1, having said: ModuleNotFoundError/],
    [["python3", "-c", "print('hello')"], 1, /"hello" is not a JSON object/],
    [["python3", "-c", "print('{\"tutti\":2}')"], 1, /must answer the greeting with \{"tutti":1\}/],
    ["python3 program.py", 2, /flow.json:1:\d+: .*program's name alone/],
  ])("%j does not start, and says why", async (command, status, message) => {
    expect(await startProgram({ command }).finish()).toMatchObject({
      status,
      stderr: expect.stringMatching(message),
    });
  });
});

test("the program that runs is the one that its grant names, whatever links its path leads through", async () => {
  const script = (name) => `#!/bin/sh\necho "this is ${name}" >&2\nexit 1\n`;
  const program = { use: "subprocess", from: "tick", with: { command: ["link/../program"] } };
  const cwd = folderWith({
    "flow.json": { nodes: { tick: { use: "timer" }, program } },
    program: script("granted"),
    "other/program": script("another"),
    "other/inner/file": "",
  });
  for (const path of ["program", "other/program"]) chmodSync(join(cwd, path), 0o755);
  symlinkSync("other/inner", join(cwd, "link"));
  expect((await tutti(["run", "flow.json"], { cwd })).stderr).toContain("this is granted");
});
