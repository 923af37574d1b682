import { mkdir, readFile, rename, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { z } from "zod";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { realPathOf } from "../../platform/paths.ts";
import { sha256 } from "../../platform/sha256.ts";

const STORED = z.object({
  format: z.literal("tutti-drafts"),
  version: z.literal(1),
  workflow: z.string(),
  /** By the way from the workflow's folder, which is empty for the workflow itself. */
  drafts: z.record(
    z.string(),
    z.object({ text: z.string(), base: z.object({ text: z.string(), version: z.string() }) }),
  ),
});

export type StoredDrafts = z.infer<typeof STORED>["drafts"];

/** Keeps a workflow's unsaved edits in the user's own folder, since they may hold secrets. */
export class DraftStore {
  private readonly workflow: string;
  private readonly path: string;
  private due: StoredDrafts | undefined;
  private writing = Promise.resolve();

  constructor(file: string) {
    this.workflow = realPathOf(resolve(file));
    const folder = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state");
    const hash = sha256(this.workflow);
    this.path = join(folder, "tuttiflow", "drafts", `${hash.slice(0, 16)}.json`);
  }

  /** A file that cannot be read is put aside, so that the next edit does not replace it. */
  async read(): Promise<StoredDrafts> {
    try {
      return STORED.parse(JSON.parse(await readFile(this.path, "utf8"))).drafts;
    } catch (error) {
      if (["ENOENT", "ENOTDIR"].includes(ownMember(error, "code") as string)) return {};
      const aside = `${this.path}.unread`;
      await rename(this.path, aside);
      throw new Error(
        `Earlier unsaved edits are damaged, or are of a later release. They are now in ${aside}.`,
      );
    }
  }

  /** Of the calls that come during a write, only the last is written. */
  keep(drafts: StoredDrafts, onTrouble: (message: string) => void): void {
    const isQueued = this.due !== undefined;
    this.due = drafts;
    if (isQueued) return;
    this.writing = this.writing
      .then(() => this.write())
      .catch((error) => onTrouble(`Unsaved edits will not outlast this command: ${messageOf(error)}`));
  }

  whenWritten(): Promise<void> {
    return this.writing;
  }

  private async write(): Promise<void> {
    const { due: drafts = {}, workflow, path } = this;
    this.due = undefined;
    if (Object.keys(drafts).length === 0) return rm(path, { force: true });
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeAtomically(
      path,
      JSON.stringify({ format: "tutti-drafts", version: 1, workflow, drafts }),
      0o600,
    );
  }
}
