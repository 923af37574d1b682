import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { doJob, type Job, type JobResult, type Slot } from "./jobs.ts";

/** A thread takes longer to start than a small log takes to read. */
const JOBS_BEFORE_THREAD = 32;
const JOBS_WHEN_BUSY = 3;
const LONGEST_IDLE_MS = 5_000;

interface Sent {
  readonly job: Job;
  readonly slot: Slot;
  resolve(result: JobResult): void;
}

/** The one thread that all the logs of a process share. It answers jobs in order. */
class JobThread {
  isReady = false;
  private readonly worker: Worker;
  private readonly sent: Sent[] = [];
  private readonly idle = setTimeout(() => this.stopIfIdle(), LONGEST_IDLE_MS).unref();

  constructor() {
    // The build puts the thread's program beside every file of the bundle.
    this.worker = new Worker(new URL("./log-worker.js", import.meta.url), { execArgv: [] });
    this.worker.on("message", (result: JobResult | "ready") => {
      if (result === "ready") this.isReady = true;
      else this.sent.shift()?.resolve(result);
      if (this.sent.length === 0) this.worker.unref();
    });
    // The thread is only there for speed. If it fails, this one does its jobs.
    this.worker.on("error", () => {});
    this.worker.on("exit", () => {
      this.isReady = false;
      for (const { job, slot, resolve } of this.sent.splice(0)) resolve(doJob(job, slot));
    });
    this.worker.unref();
  }

  get isBusy(): boolean {
    return this.sent.length >= JOBS_WHEN_BUSY;
  }

  send(job: Job, slot: Slot): Promise<JobResult> {
    this.idle.refresh();
    this.worker.ref();
    this.worker.postMessage([job, slot]);
    return new Promise((resolve) => this.sent.push({ job, slot, resolve }));
  }

  private stopIfIdle(): void {
    if (this.sent.length > 0) return;
    [thread, jobs] = [undefined, 0];
    void this.worker.terminate();
  }
}

let thread: JobThread | undefined;
let jobs = 0;

/** Does a job on another core once there is enough work for one, and until then at once. */
export function runJob(job: Job, slot: Slot): JobResult | Promise<JobResult> {
  if (++jobs === JOBS_BEFORE_THREAD && availableParallelism() > 1) {
    try {
      thread = new JobThread();
    } catch {
      // Node's permission model may forbid threads.
    }
  }
  // While times alone are read, the engine has nothing else to do, and this thread takes its share.
  const mayHelp = "form" in job && job.form.columns === 0;
  return thread?.isReady && !(mayHelp && thread.isBusy) ? thread.send(job, slot) : doJob(job, slot);
}
