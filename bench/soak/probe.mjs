// Loaded into each peer, to tell the soak what the process holds.
import { readdirSync } from "node:fs";
import { getHeapCodeStatistics } from "node:v8";
import { isMainThread } from "node:worker_threads";

const MEBIBYTE = 2 ** 20;

if (isMainThread) {
  process.on("message", () => {
    // Buffers are freed only by the second pass.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external, rss } = process.memoryUsage();
    // V8 goes on compiling for many minutes, which would hide a leak of the same size.
    const { code_and_metadata_size: machineCode, bytecode_and_metadata_size: bytecode } =
      getHeapCodeStatistics();
    const resources = process.getActiveResourcesInfo();
    const timers = resources.filter((kind) => kind === "Timeout").length;
    const { user, system } = process.cpuUsage();
    process.send({
      processorSeconds: (user + system) / 1e6,
      heapMiB: (heapUsed - machineCode - bytecode) / MEBIBYTE,
      buffersMiB: external / MEBIBYTE,
      residentMiB: rss / MEBIBYTE,
      files: readdirSync("/dev/fd").length,
      handles: resources.length - timers,
      timers,
    });
  });
  process.on("disconnect", () => process.exit(1));
  process.channel.unref();
}
