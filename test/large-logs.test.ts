import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { COMMAND, folderWith } from "./support/command.ts";

/** Copies a log to `output`, and gives what the command said. */
function copy(log, output, { nodeFlags = [], fileBlocks = "unlimited" } = {}) {
  const nodes = {
    in: { use: "log-in", with: { path: "log" } },
    out: { use: "log-out", from: "in", with: { path: output } },
  };
  const cwd = folderWith({ "flow.json": JSON.stringify({ nodes }) });
  writeFileSync(join(cwd, "log"), log);
  const command = [process.execPath, ...nodeFlags, COMMAND, "run", "flow.json"];
  const script = `ulimit -f ${fileBlocks}; exec "$@" > stdout`;
  const { status, stderr } = spawnSync("sh", ["-c", script, "sh", ...command], { cwd, encoding: "utf8" });
  return { status, stderr, written: readFileSync(join(cwd, output === "-" ? "stdout" : output), "utf8") };
}

const rowsOf = (count, cell) => Array.from({ length: count }, (_, row) => `${row}.5,${cell(row)}\n`).join("");

it("gives the same bytes with a second thread as with no generated code", () => {
  const log = `t,x,y\n${rowsOf(400_000, (row) => `${(row % 9_973) / 8},${-row}`)}`;
  const quick = copy(log, "out.csv");
  const plain = copy(log, "out.csv", { nodeFlags: ["--disallow-code-generation-from-strings"] });
  expect([quick.status, plain.status, quick.written === plain.written]).toEqual([0, 0, true]);
  expect(quick.written.endsWith("\n399999500000,399999.5,134.875,-399999\n")).toBe(true);
});

it.each([
  ["out.jsonl", 100, (row) => row, /\n/g],
  ["out.jsonl", 1_000, (row) => row, /\n/g],
  ["-", 100, (row) => row, /\n/g],
  ["out.csv", 100, () => '"a\nb"', /b"\n/g],
])("counts what %s holds when the disk is full after %i blocks", (output, fileBlocks, cell, rowEnd) => {
  const { status, stderr, written } = copy(`t,v\n${rowsOf(30_000, cell)}`, output, { fileBlocks });
  const [taken, out, dropped] = /^out +(\S+) +(\S+) +(\S+)/m
    .exec(stderr)
    .slice(1)
    .map((count) => Number(count.replaceAll(",", "")));
  expect([status, out, taken - out]).toEqual([1, written.match(rowEnd).length, dropped]);
  expect(dropped).toBeGreaterThan(0);
  if (output !== "-") expect(written.endsWith("\n")).toBe(true);
});

const longLine = (item) =>
  `{"t":0.5,"v":[${Array(Math.floor((2 ** 23 - 20) / (item.length + 1))).fill(item)}]}\n`;

it.each([
  ["{}", /log:2: The row has more than 500000 lists and records/, 2],
  ["0", /ran for/, 3],
  ['{"abcdefghij":1.5}', /ran for/, 3],
])("reads or refuses a line of 8 MiB of %s in a heap of 256 MB", (item, message, rows) => {
  const log = `{"t":0.25}\n${longLine(item)}{"t":0.75}\n`;
  const { status, stderr, written } = copy(log, "out.jsonl", { nodeFlags: ["--max-old-space-size=256"] });
  expect([status, stderr, written.split("\n").length - 1]).toEqual([0, expect.stringMatching(message), rows]);
});
