// Loaded into each thread of each peer, to tell the soak what that thread holds.
const { readdirSync } = require("node:fs");
const { getHeapCodeStatistics, writeHeapSnapshot } = require("node:v8");
const { BroadcastChannel, isMainThread, threadId, workerData } = require("node:worker_threads");

const MEBIBYTE = 2 ** 20;
const channel = new BroadcastChannel("soak");
channel.unref();

function measure(snapshot) {
  // Buffers are freed only by the second pass.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  // V8 goes on compiling for many minutes, which would hide a leak of the same size.
  const { code_and_metadata_size: machineCode, bytecode_and_metadata_size: bytecode } =
    getHeapCodeStatistics();
  if (snapshot) writeHeapSnapshot(`${snapshot}-${threadId}.heapsnapshot`);
  return {
    threadId,
    heapMiB: (heapUsed - machineCode - bytecode) / MEBIBYTE,
    codeMiB: (machineCode + bytecode) / MEBIBYTE,
    buffersMiB: arrayBuffers / MEBIBYTE,
  };
}

/** Gives the figures of every worker, or nothing for one that ends first. */
function workerMeasurer() {
  const waiting = new Map();
  process.on("worker", (worker) => {
    const id = worker.threadId;
    waiting.set(id, undefined);
    worker.once("exit", () => {
      waiting.get(id)?.([]);
      waiting.delete(id);
    });
  });
  channel.onmessage = ({ data }) => {
    if (data.isDeaf) waiting.delete(data.threadId);
    else waiting.get(data.threadId)?.([data]);
  };
  return async (snapshot) => {
    const answers = [...waiting.keys()].map((id) => new Promise((resolve) => waiting.set(id, resolve)));
    channel.postMessage({ isQuestion: true, snapshot });
    return (await Promise.all(answers)).flat();
  };
}

if (workerData?.marks && "json" in workerData) {
  // The watchdog never returns to its event loop, so it shows only in the resident memory.
  channel.postMessage({ threadId, isDeaf: true });
  channel.close();
} else if (!isMainThread) {
  channel.onmessage = ({ data }) => data.isQuestion && channel.postMessage(measure(data.snapshot));
} else if (process.send) {
  const measureWorkers = workerMeasurer();
  process.on("message", async ({ snapshot }) => {
    const workers = await measureWorkers(snapshot);
    const main = measure(snapshot);
    const resources = process.getActiveResourcesInfo();
    const timers = resources.filter((kind) => kind === "Timeout").length;
    const { user, system } = process.cpuUsage();
    process.send({
      main,
      workers,
      processorSeconds: (user + system) / 1e6,
      residentMiB: process.memoryUsage.rss() / MEBIBYTE,
      files: readdirSync("/dev/fd").length,
      handles: resources.length - timers,
      timers,
    });
  });
  process.on("disconnect", () => process.exit(1));
  process.channel.unref();
}
