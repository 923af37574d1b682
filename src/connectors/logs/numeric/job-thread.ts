// The program of the thread that reads and writes numbers beside the engine.
import { parentPort } from "node:worker_threads";
import { doJob, type Job, type Slot } from "./jobs.ts";

parentPort?.on("message", ([job, slot]: [Job, Slot]) => parentPort?.postMessage(doJob(job, slot)));
parentPort?.postMessage("ready");
