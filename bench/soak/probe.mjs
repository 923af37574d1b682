// Loaded into each peer, to tell the soak what the process holds.
import { readdirSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

const MEBIBYTE = 2 ** 20;

if (isMainThread) {
  process.on("message", () => {
    // Buffers are freed only by the second pass.
    globalThis.gc();
    globalThis.gc();
    const { heapUsed, external, rss } = process.memoryUsage();
    const resources = process.getActiveResourcesInfo();
    const timers = resources.filter((kind) => kind === "Timeout").length;
    const { user, system } = process.cpuUsage();
    process.send({
      processorSeconds: (user + system) / 1e6,
      heapMiB: heapUsed / MEBIBYTE,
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
