// The program of a process that holds one worker thread for a peer, so that not even a crash reaches that peer.
import { Worker } from "node:worker_threads";
import { TICK_MS } from "../guard/health.ts";
import type { ThreadData } from "./protocol.ts";

const marks = new Int32Array(new SharedArrayBuffer(8));
const workerData: ThreadData = { marks, isShared: false };
const worker = new Worker(new URL("./worker.js", import.meta.url), { workerData, execArgv: [] });

process.on("message", (envelope) => worker.postMessage(envelope));
worker.on("message", (envelope) => process.send?.(envelope));
worker.on("error", (error) => process.send?.({ error }));
worker.on("exit", (code) => process.send?.({ marks }, () => process.exit(code)));
setInterval(() => process.send?.({ marks }), TICK_MS / 2);

// A signal to the whole group is for the peer, which first hands its work over. A thread in native code would hold up an exit.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => {});
for (const event of ["disconnect", "error"]) process.on(event, () => process.kill(process.pid, "SIGKILL"));
