import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { inLanes } from "../bench/measure.mjs";
import { sectionOf } from "../bench/page/regions.mjs";
import { writeReport } from "../bench/page/write.mjs";
import { ratio, target } from "../bench/report.mjs";
import { runSuite } from "../bench/run-suite.mjs";
import { SIMULATED, TIMED } from "../bench/suites.mjs";
import { folderWith } from "./support/command.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const read = (root, path) => readFileSync(join(root, path), "utf8");
const region = (name, text = "old") => `<!-- bench ${name} -->\n\n${text}\n\n<!-- end -->`;

test("each suite is listed and has its region", () => {
  const names = Object.keys({ ...TIMED, ...SIMULATED });
  const page = read(ROOT, "docs/performance.md");
  expect(readdirSync(join(ROOT, "bench/suites")).sort()).toEqual(names.map((name) => `${name}.mjs`).sort());
  expect(new Set(names.map((name) => sectionOf(page, name).anchor)).size).toBe(names.length);
  expect(names).toEqual(expect.arrayContaining(Object.keys(JSON.parse(read(ROOT, "bench/latest.json")))));
  expect(sectionOf(page, "overview").heading).toBe("Performance");
  expect(sectionOf(read(ROOT, "README.md"), "headlines").heading).toBe("Speed");
});

test.each([
  [3, { atLeast: 3 }, "3", true],
  [2.9996, { atLeast: 3 }, "2.9996", false],
  [1.1504, { atMost: 1.15 }, "1.1504", false],
  [0, { atMost: 0 }, "0", true],
  [Number.NaN, { atMost: 1 }, "NaN", false],
  [Infinity, { atMost: 33 }, "∞", false],
  [-Infinity, { atMost: 33 }, "-∞", false],
])("%d against %o shows as %s", (number, bound, measured, isMet) => {
  expect(target("It", number, bound)).toMatchObject({ measured, isMet });
});

test("a ratio's margin is above 1 when it beats its target, in either direction", () => {
  expect(ratio("Rate", 6, { atLeast: 3 }).margin).toBe(2);
  expect(ratio("Delay", 6, { atMost: 3 }).margin).toBe(0.5);
});

test("lanes share the jobs, each of which is done once", async () => {
  const outcomes = await inLanes(["a", "b"], [1, 2, 3], async (lane, job) => `${lane}${job}`);
  expect(outcomes).toEqual(["a1", "b2", "a3"]);
});

describe("writing the page", () => {
  const page = (first, second) => `## First one\n\n${first}\n\nProse.\n\n## Second\n\n${second}\n`;
  const project = (body = page(region("one"), region("two"))) =>
    folderWith({
      "docs/performance.md": `# Performance\n\n${region("overview")}\n\n${body}`,
      "README.md": `# Title\n\n${region("headlines")}\n\nThe rest.\n`,
      "bench/latest.json": "{}",
    });
  const reportOf = (name, rate) => ({
    parts: [],
    targets: [ratio(`${name} <against> RxJS`, rate, { atLeast: 1 })],
    headline: [name, `${rate} times`],
  });

  test("a report rewrites its own region and plots, and nothing else", () => {
    const root = project();
    const plot = { title: "Pauses", x: { label: "x" }, y: { label: "y" }, series: [] };
    const table = [
      ["Name", "Rate", "None"],
      ["Tutti", 12_345.6, undefined],
    ];
    const report = {
      parts: ["It costs $& more.", table, { image: "pauses", plot }],
      targets: [target("Pause", 300, { atMost: 250 }, " ms")],
    };
    writeReport(root, "one", report, "Node 20");
    const written = [
      "It costs $& more.",
      "| Name | Rate | None |\n|---|---|---|\n| Tutti | 12,300 |  |",
      "![Pauses](images/pauses.svg)",
      "| Target | Measured | Wanted | Result |\n|---|---|---|---|\n| Pause | 300 ms | at most 250 ms | **missed** |",
      "Measured with Node 20.",
    ].join("\n\n");
    const once = read(root, "docs/performance.md");
    expect(once).toContain(page(region("one", written), region("two")));
    expect(once).toContain("- [First one](#first-one): Pause");
    expect(read(root, "docs/images/pauses.svg")).toContain("<title>Pauses</title>");
    writeReport(root, "one", report, "Node 20");
    expect(read(root, "docs/performance.md")).toBe(once);
  });

  test("the summaries keep the other suites' last figures, in the page's order", () => {
    const root = project();
    writeReport(root, "two", reportOf("Two", 2), "Node 20");
    writeReport(root, "one", reportOf("One", 0.5), "Node 20");
    writeReport(root, "one", reportOf("One", 3), "Node 22");
    const headlines = [
      "| Job | Tutti |\n|---|---|",
      "| [One](docs/performance.md#first-one) | 3 times |",
      "| [Two](docs/performance.md#second) | 2 times |\n",
      "Measured with Node 22, or Node 20.",
    ].join("\n");
    expect(read(root, "README.md")).toBe(`# Title\n\n${region("headlines", headlines)}\n\nThe rest.\n`);
    expect(read(root, "docs/performance.md")).toContain("all are met");
    expect(read(root, "docs/images/overview.svg")).toMatch(/One &#60;against&#62;.*3×.*Two &#60;.*2×/s);
  });

  test.each([
    ["absent", page("", region("two"))],
    ["not closed", page("<!-- bench one -->", region("two"))],
  ])("a region that is %s is refused, and nothing is written", (_, body) => {
    const root = project(body);
    expect(() => writeReport(root, "one", reportOf("One", 1), "Node 20")).toThrow("<!-- bench one -->");
    expect(read(root, "docs/performance.md")).toContain(body);
    expect(read(root, "bench/latest.json")).toBe("{}");
  });
});

describe("running a suite", () => {
  const run = (text, limitSeconds = 50) =>
    runSuite(join(folderWith({ "suite.mjs": text }), "suite.mjs"), { limitSeconds });

  test("it gives its report, and leaves no file or process", async () => {
    const { report } = await run(`import { spawn } from "node:child_process";
      const { pid } = spawn("sleep", ["50"]);
      export default { pid, folder: process.cwd(), slowest: Infinity };`);
    expect(report.slowest).toBe(Infinity);
    expect(existsSync(report.folder)).toBe(false);
    // Where nothing reaps orphans, a dead one stays listed, with no command line.
    const command = `/proc/${report.pid}/cmdline`;
    await vi.waitFor(() => expect(existsSync(command) && read("/", command)).toBeFalsy(), 20_000);
  });

  test("one that lacks a program, crashes or hangs gives the reason", async () => {
    const programs = pathToFileURL(join(ROOT, "bench/programs.mjs"));
    expect(await run(`import { need } from "${programs}"; need("ffmpeg", false);`)).toEqual({
      skipped: "it needs these Debian packages: ffmpeg",
    });
    expect(await run("process.exit(3)")).toEqual({ failed: "it ended with status 3" });
    expect(await run("for (;;);", 0.2)).toEqual({ failed: "it was still running after 0.2 s" });
  });
});
