import { type ChildProcess, fork } from "node:child_process";
import { EventEmitter } from "node:events";
import { fileURLToPath } from "node:url";
import type { Envelope } from "./protocol.ts";

/** A worker thread in another process, with the events and methods of a `Worker`. It keeps `marks` up to date. */
export class ProcessWorker extends EventEmitter {
  private readonly child: ChildProcess;

  constructor(marks: Int32Array) {
    super();
    const program = fileURLToPath(new URL("./worker-process.js", import.meta.url));
    this.child = fork(program, {
      serialization: "advanced",
      execArgv: [],
      stdio: ["ignore", "inherit", "inherit", "ipc"],
    });
    this.child.on("message", (message: Envelope | { marks: Int32Array } | { error: Error }) => {
      if ("marks" in message) marks.set(message.marks);
      else if ("error" in message) this.emit("error", message.error);
      else this.emit("message", message);
    });
    this.child.on("error", (error) => this.emit("error", error));
    this.child.on("close", (code, signal) => {
      if (signal) this.emit("error", new Error(`its process was ended by ${signal}`));
      this.emit("exit", code);
    });
  }

  postMessage(envelope: Envelope): void {
    // A process that has gone is told of by its exit.
    this.child.send(envelope, () => {});
  }

  ref(): void {
    this.child.ref();
    this.child.channel?.ref();
  }

  unref(): void {
    this.child.unref();
    this.child.channel?.unref();
  }

  async terminate(): Promise<void> {
    this.child.kill("SIGKILL");
  }
}
