import { existsSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { MistakeError, messageOf } from "../../../core/errors.ts";
import { Contents, type Steps } from "../../containers/contents.ts";
import { FileBytes } from "../../containers/file-bytes.ts";
import { isMcap, readMcap } from "../../containers/mcap.ts";
import { type Db3Contents, readDb3 } from "./db3.ts";
import { filesOfBag } from "./files.ts";
import { ROS1_MAGIC, Ros1Bag } from "./ros1.ts";
import { MissingPage, SQLITE_MAGIC } from "./sqlite.ts";
import { inflatedFile, ZSTD_MAGIC } from "./zstd.ts";

const LONGEST_WORK_MS = 20;

/** One file of a bag. */
export interface BagFile {
  readonly file: FileBytes;
  readonly format: "ros1" | "mcap" | "db3";
  readonly contents: Contents & Partial<Db3Contents>;
}

export function flawText({ file, contents: { flaw, counts } }: BagFile): string | undefined {
  if (!flaw) return undefined;
  const messages = [...counts.values()].reduce((sum, count) => sum + count, 0);
  const what = flaw.kind === "cut" ? "was cut off" : "is damaged";
  return `${file.path} ${what} at byte ${flaw.offset}. Reading the ${messages} whole messages before that.`;
}

/** The open files of a bag, which may be split into several. */
export class Bag {
  readonly files: BagFile[] = [];
  private readonly cleanUps: (() => void | Promise<void>)[] = [];
  isClosed = false;
  private pausedAt = performance.now();

  /** Call `close` even if this throws. */
  async open(paths: readonly string[], warn: (message: string) => void): Promise<void> {
    for (const path of new Set(paths.flatMap((each) => filesOfBag(each, warn)))) {
      const file = this.openFile(path);
      try {
        this.files.push(await this.list(file));
      } catch (error) {
        if (error instanceof RangeError || error instanceof MissingPage || error?.constructor === Error)
          throw file.mistake(`The start of this bag is damaged or cut off: ${messageOf(error)}`);
        throw error;
      }
    }
  }

  /** Lets other things run now and then, Ctrl-C among them. Throws once the bag is closed. */
  async pause(): Promise<void> {
    if (performance.now() - this.pausedAt > LONGEST_WORK_MS) {
      await setImmediate();
      this.pausedAt = performance.now();
    }
    if (this.isClosed) throw new MistakeError({ message: "The bag was closed while it was being read." });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const cleanUp of this.cleanUps.splice(0)) await cleanUp();
  }

  private openFile(path: string): FileBytes {
    const file = FileBytes.open(path);
    this.cleanUps.push(() => file.close());
    return file;
  }

  private async run<Result>(steps: Steps<Result>): Promise<Result> {
    for (;;) {
      await this.pause();
      const step = steps.next();
      if (step.done) return step.value;
    }
  }

  private async list(file: FileBytes, mayBeCompressed = true): Promise<BagFile> {
    if (isMcap(file)) return { file, format: "mcap", contents: await this.run(readMcap(file)) };
    if (file.holds(0, ROS1_MAGIC))
      return { file, format: "ros1", contents: await this.run((await Ros1Bag.open(file)).contents()) };
    if (file.holds(0, SQLITE_MAGIC)) {
      const wal = existsSync(`${file.path}-wal`) ? this.openFile(`${file.path}-wal`) : undefined;
      return { file, format: "db3", contents: await this.run(readDb3(file, wal)) };
    }
    if (file.holds(0, ZSTD_MAGIC) && mayBeCompressed) {
      const onClose = (close: () => Promise<void>): void => void this.cleanUps.push(close);
      const { inflated, isWhole } = await inflatedFile(file, onClose, () => this.pause());
      const listed = await this.list(inflated, false);
      if (!isWhole) listed.contents.flaw = { kind: "cut", offset: file.size };
      return listed;
    }
    if (file.holds(0, ROS1_MAGIC.subarray(0, 7)) && file.size > ROS1_MAGIC.length)
      throw file.mistake("This bag's format is older than 2.0.", "Run rosbag fix.");
    if (file.size > 0)
      throw file.mistake(
        "This is not a bag.",
        "Give a ROS 1 .bag, or a ROS 2 .mcap or .db3 file or its folder.",
      );
    if (this.files.length === 0) throw file.mistake("This file is empty.");
    // A recorder that dies just after a split leaves an empty last file.
    const contents = Object.assign(new Contents(), { flaw: { kind: "cut", offset: 0 } as const });
    return { file, format: (this.files[0] as BagFile).format, contents };
  }
}
