import { mkdir, readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { MistakeError, messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { writeAtomically } from "../write-atomically.ts";
import {
  decodeKeys,
  encodeKeys,
  encodeStateFile,
  fingerprintOf,
  readStateFile,
  type SavedNode,
  stateFileIn,
} from "./state-file.ts";

/** One workflow's saved state. That of a node which has left the workflow stays, in case it comes back. */
export class StateStore {
  readonly file: string;
  private readonly nodes: Map<string, SavedNode>;
  private dirty = false;

  private constructor(file: string, nodes: readonly SavedNode[]) {
    this.file = file;
    this.nodes = new Map(nodes.map((node) => [node.name, node]));
  }

  /** Throws a `MistakeError` if the folder cannot be used, or the file is damaged. */
  static async open(folder: string, workflowName: string): Promise<StateStore> {
    const file = stateFileIn(folder, workflowName);
    await mkdir(folder, { recursive: true }).catch((error) => {
      throw new MistakeError({
        message: `State cannot be kept here: ${messageOf(error)}`,
        location: { file: folder },
      });
    });
    const store = new StateStore(file, readStateFile(file));
    await store.removeDrafts();
    return store;
  }

  /** What was saved for a node; `changed` if that was under another operator or other parameters. */
  recall(workflow: Workflow, node: WorkflowNode, now: Micros): KeyRecord[] | "changed" {
    const saved = this.nodes.get(node.name);
    if (!saved) return [];
    return saved.fingerprint === fingerprintOf(workflow, node) ? decodeKeys(saved.keys, now) : "changed";
  }

  /** Throws if the state is not plain data. */
  remember(workflow: Workflow, node: WorkflowNode, records: readonly KeyRecord[]): void {
    if (records.length === 0) return;
    const before = this.nodes.get(node.name);
    const saved = { name: node.name, fingerprint: fingerprintOf(workflow, node), keys: encodeKeys(records) };
    if (before?.fingerprint === saved.fingerprint && Buffer.compare(before.keys, saved.keys) === 0) return;
    this.nodes.set(node.name, saved);
    this.dirty = true;
  }

  /** Writes the file if anything has changed. Calls must not overlap. */
  async save(): Promise<void> {
    if (!this.dirty) return;
    this.dirty = false;
    await writeAtomically(this.file, encodeStateFile([...this.nodes.values()]), 0o600).catch((error) => {
      this.dirty = true;
      throw error;
    });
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
