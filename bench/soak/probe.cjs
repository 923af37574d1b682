// Loaded into each thread of each peer, to tell the soak what that thread holds.
const { readdirSync } = require("node:fs");
const { setTimeout: sleep } = require("node:timers/promises");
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

/** Gives a function that gathers the figures of every worker that lives. */
function workerMeasurer() {
  const workers = new Set();
  const deaf = new Set();
  const answers = new Map();
  process.on("worker", (worker) => workers.add(worker));
  channel.onmessage = ({ data }) => {
    if (data.isDeaf) deaf.add(data.threadId);
    else answers.set(data.threadId, data);
  };
  return async (snapshot) => {
    answers.clear();
    // One that was starting has missed the question, so it is put again.
    for (let isAsked = false; ; isAsked = true) {
      for (const worker of workers)
        if (worker.threadId < 0 || deaf.has(worker.threadId)) workers.delete(worker);
      const ids = [...workers].map((worker) => worker.threadId);
      if (ids.every((id) => answers.has(id))) return ids.map((id) => answers.get(id));
      channel.postMessage({ isQuestion: true, snapshot: isAsked ? undefined : snapshot });
      await sleep(200);
    }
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
    const resources = {};
    for (const kind of process.getActiveResourcesInfo()) resources[kind] = (resources[kind] ?? 0) + 1;
    const { user, system } = process.cpuUsage();
    process.send({
      main,
      workers,
      processorSeconds: (user + system) / 1e6,
      residentMiB: process.memoryUsage.rss() / MEBIBYTE,
      files: readdirSync("/dev/fd").length,
      resources,
    });
  });
  process.on("disconnect", () => process.exit(1));
  process.channel.unref();
}
