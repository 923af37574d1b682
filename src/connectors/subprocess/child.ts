import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { messageOf } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { formatDuration, type Micros } from "../../core/time.ts";
import { HAS_GROUPS, killGroupIfOrphaned } from "../process-group.ts";
import { timerMs } from "../timer-span.ts";
import { type Message, messageReader } from "./framing.ts";
import { programPath } from "./program-path.ts";

const GRACE_MS = 1_000;
const LONGEST_LOG_LINE = 2_000;

interface Question {
  readonly id: number | undefined;
  readonly timer: NodeJS.Timeout;
  resolve(answer: Message): void;
  reject(error: Error): void;
}

/** One life of a program, which is asked one thing at a time. Whatever goes wrong ends it. */
export class Child {
  /** Why it ended, once it has. */
  ending: string | undefined;
  private readonly program: ChildProcessWithoutNullStreams;
  private readonly closed: Promise<unknown>;
  private question: Question | undefined;
  private lastLogged = "";

  constructor([file = "", ...args]: readonly string[], cwd: string, log: (line: string) => void) {
    const program = spawn(programPath(file, cwd), args, { cwd, detached: HAS_GROUPS, windowsHide: true });
    killGroupIfOrphaned(program);
    this.program = program;
    this.closed = new Promise((resolve) => program.on("close", resolve));

    const read = messageReader((message) => this.answer(message));
    program.stdout.on("data", (chunk: Buffer) => {
      try {
        if (this.ending === undefined) read(chunk);
      } catch (error) {
        this.end(`broke the framing: ${messageOf(error)}`);
      }
    });
    this.relayLog(log);
    // A program that has died is reported by its exit.
    program.stdin.on("error", () => {});
    program.on("error", (error: NodeJS.ErrnoException) =>
      this.end(error.code === "ENOENT" ? "was not found" : `cannot be run: ${error.message}`),
    );
    program.on("exit", () => {
      this.kill();
      // A process that left the group may still hold the pipes open.
      setTimeout(() => [program.stdout, program.stderr].map((pipe) => pipe.destroy()), GRACE_MS).unref();
    });
    program.on("close", (status, signal) => {
      const how = signal ? `was killed by ${signal}` : `exited with status ${status}`;
      this.end(this.lastLogged ? `${how}, having said: ${this.lastLogged}` : how);
    });
  }

  get isRunning(): boolean {
    return this.ending === undefined && !this.hasExited;
  }

  private get hasExited(): boolean {
    return this.program.exitCode !== null || this.program.signalCode !== null;
  }

  ask(framed: readonly Uint8Array[], id: number | undefined, timeout: Micros): Promise<Message> {
    if (this.ending !== undefined) return Promise.reject(new Error(this.ending));
    return new Promise((resolve, reject) => {
      // If it was we who were held up, the answer is waiting, and is read before an immediate runs.
      const giveUp = (): void => {
        if (this.question?.timer === timer) this.end(`gave no answer within ${formatDuration(timeout)}`);
      };
      const timer = setTimeout(() => setImmediate(giveUp), timerMs(timeout));
      this.question = { id, timer, resolve, reject };
      for (const part of framed) this.program.stdin.write(part);
    });
  }

  /** Ends its input, and gives it a moment to finish. */
  async close(): Promise<void> {
    this.program.stdin.end();
    const deadline = setTimeout(() => this.end("was stopped"), GRACE_MS);
    await this.closed;
    clearTimeout(deadline);
  }

  end(ending: string): void {
    if (this.ending !== undefined) return;
    this.ending = ending;
    if (!this.hasExited) this.kill();
    this.takeQuestion()?.reject(new Error(ending));
  }

  private answer(message: Message): void {
    const { question } = this;
    if (!question) throw new Error("it answered when nothing was asked");
    if (message.id !== question.id)
      throw new Error(`the answer has id ${message.id}, and not ${question.id}`);
    this.takeQuestion()?.resolve(message);
  }

  private takeQuestion(): Question | undefined {
    const { question } = this;
    clearTimeout(question?.timer);
    this.question = undefined;
    return question;
  }

  private kill(): void {
    const { pid } = this.program;
    try {
      if (pid !== undefined) process.kill(HAS_GROUPS ? -pid : pid, "SIGKILL");
    } catch {
      // Nothing of it is left.
    }
  }

  private relayLog(log: (line: string) => void): void {
    let unfinished = "";
    const relay = (text: string): void => {
      const lines = (unfinished + text).split(/[\r\n]+/);
      unfinished = (lines.pop() as string).slice(0, LONGEST_LOG_LINE);
      for (const line of lines.filter((each) => each.trim() !== "")) {
        this.lastLogged = hidePasswords(line.slice(0, LONGEST_LOG_LINE));
        log(this.lastLogged);
      }
    };
    this.program.stderr.setEncoding("utf8").on("data", relay);
    this.program.stderr.on("end", () => relay("\n"));
  }
}
