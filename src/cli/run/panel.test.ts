import { expect, onTestFinished, test, vi } from "vitest";
import { formatTable, widthOf } from "../output.ts";
import { showPanel } from "./panel.ts";

test("columns line up beside wide letters and combining accents", () => {
  const rows = [
    ["舞台", "1"],
    ["e\u0301", "22"],
    ["stage", "3"],
  ];
  expect(formatTable(rows, [1]).split("\n")).toEqual(["舞台    1", "e\u0301      22", "stage   3"]);
});

test("the panel never wraps, and is erased from the start of its line", () => {
  vi.useFakeTimers();
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => {
    write.mockRestore();
    vi.useRealTimers();
  });
  const node = {
    role: "sensor",
    behavior: "",
    received: 1,
    emitted: 1,
    ports: {},
    filtered: 0,
    dropped: {},
    queued: 0,
  } as const;
  const hide = showPanel(() => ({ elapsedMs: 1, nodes: { ["舞".repeat(100)]: node } }), true);
  vi.advanceTimersByTime(250);
  hide();
  const [drawn = "", erased] = write.mock.calls.map(([text]) => String(text));
  expect(Math.max(...drawn.split("\n").map(widthOf))).toBeLessThan(process.stderr.columns || 80);
  expect(erased).toBe("\r\x1b[2A\x1b[J");
});
