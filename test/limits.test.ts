import { execFile, execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { freePort } from "./devices/support.ts";
import { nested } from "./links/support.ts";
import { COMMAND, folderWith, jsonLines } from "./support/command.ts";
import { lacks, lacksProgram } from "./support/needs.ts";

/** Processor time, so that a busy machine fails nothing. The cap on data covers buffers, which the heap's does not. */
const CAPS = `ulimit -t 15 -d ${bareDataKib() + 720 * 1_024}; tutti() { "${process.execPath}" --max-old-space-size=256 "${COMMAND}" "$@"; }`;
const STACK_TRACE = /^\s+at .*:\d+:\d+/m;
const FULL = /no space left|disk is full/i;

/** What Node takes before any program runs. Node 24 reserves over 500 MiB for code, and the cap would count that. */
function bareDataKib() {
  if (!existsSync("/proc/self/status")) return 0;
  const status = execFileSync(process.execPath, ["-p", 'fs.readFileSync("/proc/self/status", "utf8")']);
  return Number(/VmData:\s*(\d+)/.exec(status)[1]);
}

/** Runs a line of shell. `status` is that of the last command that failed, other than by a closed pipe. */
async function capped(line, files = {}) {
  const cwd = folderWith(files);
  const script = `${CAPS}; ${line}; for s in "$\{PIPESTATUS[@]}"; do ((s == 0 || s == 141)) || r=$s; done; exit $r`;
  const result = await new Promise((resolve) =>
    execFile("bash", ["-c", script], { cwd, maxBuffer: 2 ** 26, timeout: 55_000 }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    ),
  );
  expect(result.stderr).not.toMatch(STACK_TRACE);
  return { ...result, read: (name) => readFileSync(join(cwd, name), "utf8") };
}

async function expectEnd(status, message, line, files) {
  const result = await capped(line, files);
  expect(result.stderr.slice(0, 2_000)).toMatch(message);
  expect(result.status).toBe(status);
  return result;
}

/** A workflow in which each node reads the one before. */
function chain(...nodes) {
  const named = nodes.map((node, index) => [`n${index}`, index ? { from: `n${index - 1}`, ...node } : node]);
  return { "flow.json": { nodes: Object.fromEntries(named) } };
}

const logIn = (params) => ({ use: "log-in", with: { path: "-", ...params } });
const logOut = (path) => ({ use: "log-out", with: { path } });
const signal = (count) => ({ use: "signal", with: { count, rate: 1_000, live: false } });
const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join("");

const lacksAny = lacks("Linux", existsSync("/dev/full")) || lacksProgram("bash");

describe.skipIf(lacksAny)("under caps on memory and time", () => {
  describe("a workflow is refused", () => {
    test.each([
      [
        "with an alias bomb",
        `x-0: &a0 1\n${lines(30, (n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`)}`,
        /aliases/,
      ],
      [
        "with a merge bomb",
        `x-0: &a0 {a: 1}\n${lines(30, (n) => `x-${n + 1}: &a${n + 1} {<<: [*a${n},*a${n}]}`)}`,
        /aliases/,
      ],
      ["with deep brackets", `nodes: ${nested(1e6)}`, /64/],
      ["with deep block lists", `nodes:\n${"- ".repeat(1e6)}`, /64/],
      [
        "with depth built from aliases",
        `x-0: &a0 1\n${lines(99, (n) => `x-${n + 1}: &a${n + 1} [*a${n}]`)}`,
        /64/,
      ],
      ["with too many tokens", `x-a: [${"1,".repeat(4e6)}]`, /tokens/],
      ["with too many nodes", `nodes:\n${lines(10_001, (n) => `  n${n}: {}`)}`, /10,?000/],
      [
        "with a deep expression",
        `nodes: {a: {use: timer}, b: {use: map, from: a, with: {expression: "${nested(2_000)}"}}}`,
        /64/,
      ],
    ])("%s", (_, text, message) => expectEnd(2, message, "tutti check flow.yaml", { "flow.yaml": text }));
  });

  describe("an input with no end is refused", () => {
    test.each([
      ["as a workflow", "yes | tutti check /dev/stdin", /8 MB/],
      ["as a recorded line", "tutti run flow.json < /dev/zero", /no end after 64 MiB/],
      ["as a live line", "tutti run flow.json --set n0.live=true < /dev/zero", /no end after 64 MiB/],
      ["as a recording", "tutti replay flow.json /dev/zero", /not a file/],
      ["as a mesh key", "tutti peer --key /dev/zero", /not a mesh key/],
      [
        "as saved state",
        "ln -s /dev/zero flow.state; tutti run flow.json --state . < /dev/null",
        /flow\.state/,
      ],
    ])("%s", (_, line, message) => expectEnd(2, message, line, chain(logIn(), logOut())));

    test("as a certificate", async () => {
      const out = {
        use: "mqtt-out",
        with: { url: `mqtts://127.0.0.1:${await freePort()}`, topic: "t", ca: "/dev/zero" },
      };
      return expectEnd(2, /not a file/, "tutti run flow.json", chain(signal(1), out));
    });

    test("as a subprocess's answer", () => {
      const flood = { use: "subprocess", with: { command: ["cat", "/dev/zero"] } };
      return expectEnd(1, /a line is over/, "tutti run flow.json", chain(signal(1), flood));
    });
  });

  describe("one bad row costs only itself", () => {
    test.each([
      ["nested too deep", '{"t":1.5}', `{"t":2.5,"a":${nested(1e6)}}`, '{"t":3.5}'],
      ["too long", '{"t":1.5}', `{"t":2.5,"a":"${"x".repeat(2 ** 24)}"}`, '{"t":3.5}'],
      ["with a quote that never closes", "t,a\n1.5,x", '2.5,"x', "3.5,x"],
    ])("%s", async (_, ...rows) => {
      const files = { ...chain(logIn({ path: "log" }), logOut()), log: `${rows.join("\n")}\n` };
      const { stdout } = await expectEnd(0, /log:[23]: /, "tutti run flow.json", files);
      expect(jsonLines(stdout).map(({ time }) => time)).toEqual([1_500_000, 3_500_000]);
    });
  });

  test("a value that holds itself, or is very deep, costs only itself", async () => {
    const odd = `export default (_, { time }) => {
      let value = [];
      if (time === 1000) value.push(value);
      if (time === 2000) for (let depth = 0; depth < 1e5; depth++) value = [value];
      return value;
    }`;
    const files = { ...chain(signal(4), { use: "./odd.mjs" }, logOut()), "odd.mjs": odd };
    const { stdout } = await expectEnd(0, /n2/, "tutti run flow.json", files);
    expect(jsonLines(stdout).map(({ time }) => time)).toEqual([0, 3_000]);
  });

  test("keys without bound are forgotten", async () => {
    const numbered = { use: "map", with: { expression: "{ id: time }" }, key: "id" };
    const files = chain(signal(600_000), numbered, { use: "on-change" });
    const { read } = await expectEnd(0, /250,?000 keys/, "tutti run flow.json --stats stats", files);
    expect(JSON.parse(read("stats")).nodes.n2.emitted).toBe(600_000);
  });

  test("a live flood into a node that is stuck is dropped and counted", async () => {
    const stuck =
      "export default (_, { state }) => state.done ??= new Promise((end) => setTimeout(end, 1000))";
    const files = { ...chain(logIn({ live: true }), { use: "./stuck.mjs" }), "stuck.mjs": stuck };
    const line = `yes '{"a":"${"x".repeat(1_000)}"}' | head -n 100000 | tutti run flow.json --stats stats`;
    const { read } = await expectEnd(0, /overflow/, line, files);
    const { received, filtered, dropped } = JSON.parse(read("stats")).nodes.n1;
    expect([received, filtered + dropped.overflow]).toEqual([100_000, 100_000]);
  });

  describe("a full disk fails the command", () => {
    test.each([
      ["under a log", "tutti run flow.json --set n1.path=/dev/full"],
      ["under standard output", "tutti run flow.json > /dev/full"],
      ["under a report", "tutti plan flow.json --json > /dev/full"],
      ["under the counts", "tutti run flow.json --stats /dev/full"],
    ])("%s", (_, line) => expectEnd(1, FULL, line, chain(signal(2_000), logOut())));

    test("under a recording, which replays as far as it got", async () => {
      // The limit is above the size of one chunk, or none might be whole.
      const line =
        "(ulimit -f 1024; tutti record flow.json it.mcap > /dev/null); r=$?; tutti replay flow.json it.mcap";
      const { stdout } = await expectEnd(1, /too large.*cut off/is, line, chain(signal(200_000), logOut()));
      expect(jsonLines(stdout).length).toBeGreaterThan(100);
    });

    test("under the copy of a piped log", () =>
      expectEnd(1, /too large/i, "ulimit -f 512; yes 1.5,2 | tutti run flow.json", chain(logIn(), logOut())));

    test("under saved state, whose last good copy stays", async () => {
      const numbered = { use: "map", with: { expression: "{ id: time }" }, key: "id" };
      const run = "tutti run flow.json --state . --quiet";
      const line = `${run} && cp flow.state before; ulimit -f 8; ${run} --set n0.count=1000`;
      const { read } = await expectEnd(
        1,
        /cannot be saved/,
        line,
        chain(signal(3), numbered, { use: "on-change" }),
      );
      expect(read("flow.state")).toBe(read("before"));
    });
  });

  describe("a closed pipe", () => {
    test.each([
      ["ends an endless recorded run", "tutti run flow.json | head -n 1", signal(1e12)],
      ["ends a live run", "tutti run flow.json | head -n 1", { use: "timer", with: { every: 5 } }],
      ["ends a report", "tutti operators --json | head -n 1", signal(1)],
    ])("%s", async (_, line, sensor) => {
      const { status, stdout } = await capped(line, chain(sensor, logOut()));
      expect([status, stdout.split("\n").length]).toEqual([0, 2]);
    });

    test("on standard error loses no data", async () => {
      const line = "tutti run flow.json 2> >(true)";
      const { status, stdout } = await capped(line, chain(signal(1_000), logOut()));
      expect([status, jsonLines(stdout).length]).toEqual([0, 1_000]);
    });
  });
});
