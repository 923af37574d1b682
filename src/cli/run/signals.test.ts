import { expect, onTestFinished, test, vi } from "vitest";
import { watchProcess } from "./signals.ts";

test("under --json, a stray rejection and a slow drain are told as JSON lines", () => {
  const write = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  vi.useFakeTimers();
  process.argv.push("--json");
  const unwatch = watchProcess({ stop() {}, abort() {}, stats: () => ({ elapsedMs: 0, nodes: {} }) });
  onTestFinished(() => {
    unwatch();
    process.argv.pop();
    vi.useRealTimers();
    write.mockRestore();
  });
  process.listeners("unhandledRejection").at(-1)(new Error("lost"));
  process.listeners("SIGINT").at(-1)();
  vi.advanceTimersByTime(1_000);
  expect(write.mock.calls.map(([line]) => JSON.parse(line))).toEqual([
    { type: "warning", message: "a promise that nothing awaits was rejected: lost" },
    { type: "note", message: "Finishing (closing). Press Ctrl-C to quit now." },
  ]);
});
