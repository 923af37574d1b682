import { readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Micros } from "../../core/time.ts";
import type { StateChanges } from "../../engine/run/state-reader.ts";
import { copyRecord, KEYS_PER_SLICE, KeyCopy } from "../../engine/task/key-changes.ts";
import type { NodeState } from "../../engine/task/processor-task.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import type { SavedNode } from "./state-file.ts";
import {
  appendToJournal,
  decodeHeld,
  decodeParts,
  encodeHeld,
  encodeKeys,
  fingerprintOf,
  readStateFile,
  stateFileIn,
  writeStateFile,
} from "./state-file.ts";
import { makeStateFolder } from "./state-folder.ts";

/** Up to this many keys, the whole file is written each time. Beyond it, changes go to a journal. */
const MOST_KEYS_WITHOUT_JOURNAL = KEYS_PER_SLICE;

interface NodeCopy {
  fingerprint: string;
  /** Kept encoded, as it was read, for as long as the node has not run. */
  parts: SavedNode[] | undefined;
  readonly keys: KeyCopy;
  held: Uint8Array | undefined;
  savedAt: Micros | undefined;
  /** A small node's keys, encoded, to compare with the next reading. */
  encoded?: Uint8Array;
}

function isSame(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}

/**
 * One workflow's saved state. That of a node which has left the workflow stays, in case it comes back.
 *
 * It is a file, and for large state a journal of the changes since that was written. The journal is folded into
 * the file when it has outgrown it, and at the end of a run.
 */
export class StateStore {
  readonly file: string;
  private readonly nodes = new Map<string, NodeCopy>();
  /** Copies that are still being filled, and must not replace what was saved until they are whole. */
  private readonly filling = new Map<string, NodeCopy>();
  private unwritten: SavedNode[] = [];
  private needsRewrite = false;
  private journal: { checksum: string; bytes: number; limit: number } | undefined;

  private constructor(file: string, parts: readonly SavedNode[]) {
    this.file = file;
    for (const part of parts) {
      const { name, fingerprint, held, savedAt } = part;
      const earlier = this.nodes.get(name)?.parts ?? [];
      earlier.push(part);
      this.nodes.set(name, { fingerprint, parts: earlier, keys: new KeyCopy(), held, savedAt });
    }
  }

  /** Throws a `MistakeError` if the folder cannot be used, or the file is damaged. */
  static async open(folder: string, workflowName: string): Promise<StateStore> {
    const file = stateFileIn(folder, workflowName);
    await makeStateFolder(folder);
    const store = new StateStore(file, readStateFile(file));
    await store.removeDrafts();
    return store;
  }

  /** What was saved for a node; `changed` if that was under another operator or other parameters. */
  recall(workflow: Workflow, node: WorkflowNode, now: Micros): NodeState | "changed" | undefined {
    const saved = this.nodes.get(node.name);
    if (!saved) return undefined;
    if (saved.fingerprint !== fingerprintOf(workflow, node)) return "changed";
    const keys = saved.parts
      ? decodeParts(saved.parts, now)
      : [...saved.keys.records.values()].map(copyRecord);
    return { keys, held: saved.held && decodeHeld(saved.held), savedAt: saved.savedAt };
  }

  /** The serial of the changes that it can take next for a node. */
  nextFor(node: string): number {
    return (this.filling.get(node) ?? this.nodes.get(node))?.keys.next ?? 0;
  }

  /** Throws if the state cannot be encoded. */
  remember(workflow: Workflow, node: WorkflowNode, { keys, held: unencoded }: StateChanges): void {
    const { name } = node;
    const before = this.nodes.get(name);
    const fresh = (): NodeCopy => ({
      fingerprint: fingerprintOf(workflow, node),
      parts: undefined,
      keys: new KeyCopy(),
      held: undefined,
      savedAt: undefined,
    });
    const copy = keys.serial === 0 ? fresh() : (this.filling.get(name) ?? before);
    if (!copy?.keys.apply(keys)) return;
    if (!keys.isWhole) {
      this.filling.set(name, copy);
      return;
    }
    this.filling.delete(name);
    const held = unencoded === undefined ? undefined : encodeHeld(unencoded);
    const { fingerprint } = copy;
    // What another operator saved stays until this one has something to save, in case that one comes back.
    if (copy.keys.records.size === 0 && held === undefined && before?.fingerprint !== fingerprint) return;
    const encoded = encodeKeys(keys.records);
    const isUnchanged =
      copy === before
        ? keys.records.length + keys.removed.length === 0
        : keys.serial === 0 &&
          before?.fingerprint === fingerprint &&
          isSame(encoded, before.encoded ?? before.parts?.[0]?.keys) &&
          (before.parts?.length ?? 1) === 1;
    const isNews = !isUnchanged || !isSame(held, before?.held);
    Object.assign(copy, {
      held,
      encoded: keys.serial === 0 ? encoded : undefined,
      savedAt: isNews ? realClock.now() + (realClock.wallOffset?.() ?? 0) : before?.savedAt,
    });
    this.nodes.set(name, copy);
    if (!isNews) return;
    const startsAfresh = copy !== before;
    if (startsAfresh && keys.serial > 0) this.needsRewrite = true;
    else
      this.unwritten.push({
        name,
        fingerprint,
        keys: encoded,
        held,
        savedAt: copy.savedAt,
        removed: keys.removed,
        startsAfresh,
      });
  }

  /** Writes what has changed. With `isLast`, it leaves no journal. Calls must not overlap. */
  async save(isLast = false): Promise<void> {
    const { unwritten, journal } = this;
    const keyCount = [...this.nodes.values()].reduce((sum, { keys }) => sum + keys.records.size, 0);
    if (unwritten.length === 0 && !this.needsRewrite && !(isLast && journal?.bytes)) return;
    const appends =
      journal &&
      !isLast &&
      !this.needsRewrite &&
      keyCount > MOST_KEYS_WITHOUT_JOURNAL &&
      journal.bytes < journal.limit;
    this.unwritten = [];
    this.needsRewrite = false;
    try {
      if (appends) journal.bytes += await appendToJournal(this.file, journal.checksum, unwritten);
      else await this.rewrite();
    } catch (error) {
      this.needsRewrite = true;
      throw error;
    }
  }

  /** Encodes a slice at a time, so that objects flow meanwhile. */
  private async rewrite(): Promise<void> {
    const copies = [...this.nodes].map(([name, copy]) => ({
      ...copy,
      name,
      records: [...copy.keys.records.values()],
    }));
    const parts: SavedNode[] = [];
    for (const { name, fingerprint, held, savedAt, records, parts: read } of copies) {
      if (read) parts.push(...read);
      for (let from = 0; !read && (from === 0 || from < records.length); from += KEYS_PER_SLICE) {
        if (from > 0) await nextTurn();
        const isLast = from + KEYS_PER_SLICE >= records.length;
        parts.push({
          name,
          fingerprint,
          keys: encodeKeys(records.slice(from, from + KEYS_PER_SLICE)),
          ...(isLast && { held, savedAt }),
        });
      }
    }
    const { checksum, bytes } = await writeStateFile(this.file, parts);
    this.journal = { checksum, bytes: 0, limit: bytes };
  }

  /** A process that is killed as it writes leaves its draft behind. */
  private async removeDrafts(): Promise<void> {
    const folder = dirname(this.file);
    for (const name of await readdir(folder)) {
      if (name.startsWith(`${basename(this.file)}.`) && name.endsWith(".draft"))
        await rm(join(folder, name), { force: true });
    }
  }
}
