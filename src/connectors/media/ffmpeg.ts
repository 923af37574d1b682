import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { FaultError } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { HAS_GROUPS } from "../process-group.ts";

/** Enough for a camera's list of its modes. */
const KEPT_COMPLAINT_LENGTH = 32_768;

/** ffmpeg itself is at fault, so trying again is of no use. */
export const NO_FFMPEG = "no-ffmpeg";

/** One run of the system's ffmpeg. */
export class Ffmpeg {
  readonly child: ChildProcess;
  /** Says whether it ended well, once its pipes have closed. */
  readonly ended: Promise<boolean>;
  /** All that it has complained of, with passwords still in it. */
  complaints = "";
  private startError: NodeJS.ErrnoException | undefined;

  /**
   * It must not hear Ctrl-C, which Tutti answers by closing it in order. On Windows `windowsHide` gives it a console
   * of its own, and it still dies with Tutti. One that `endsWithInput` is detached there too: it can then finish a
   * file after Tutti is killed, and `windowsHide` does nothing for a child that inherits standard input.
   */
  constructor(args: readonly string[], stdio: StdioOptions, endsWithInput = false) {
    this.child = spawn("ffmpeg", ["-hide_banner", "-nostdin", "-loglevel", "error", ...args], {
      stdio,
      detached: HAS_GROUPS || endsWithInput,
      windowsHide: true,
    });
    this.child.on("error", (error) => {
      this.startError ??= error;
    });
    this.child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      if (this.complaints.length < KEPT_COMPLAINT_LENGTH) this.complaints += text;
    });
    this.ended = new Promise((resolve) => this.child.on("close", (status) => resolve(status === 0)));
  }

  async kill(): Promise<void> {
    if (this.child.pid !== undefined) this.child.kill("SIGKILL");
    for (const pipe of this.child.stdio) pipe?.destroy();
    await this.ended;
  }

  /** The first things that it complained of, in one line and without the name `target`, which the caller gives. */
  complaint(target: string): string {
    // The last piece is empty, or a line cut short, whose password could not be recognised.
    const lines = this.complaints
      .split(/\r?\n/)
      .slice(0, -1)
      .map((line) =>
        line
          .replace(/^(\[.*? @ \w+\] *)+/, "")
          .replace(`${target}: `, "")
          .trim(),
      )
      .filter((line) => line && !line.startsWith("Last message repeated"));
    return hidePasswords([...new Set(lines)].slice(0, 2).join("; "));
  }

  /** Throws if ffmpeg is missing or too old. */
  checkInstalled(): void {
    const install =
      "Install ffmpeg 5.1 or later (apt install ffmpeg, brew install ffmpeg or winget install ffmpeg).";
    if (this.startError) {
      const reason =
        this.startError.code === "ENOENT" ? "is not on the PATH" : `cannot start (${this.startError.code})`;
      throw new FaultError(NO_FFMPEG, `Video and sound need ffmpeg, which ${reason}. ${install}`);
    }
    if (this.complaints.includes("Unrecognized option 'fps_mode'")) {
      throw new FaultError(NO_FFMPEG, `This ffmpeg is too old. ${install}`);
    }
  }
}
