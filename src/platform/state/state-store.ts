import { mkdir, readdir, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import type { NodeState } from "../../engine/task/processor-task.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import {
  decodeHeld,
  decodeKeys,
  encodeHeld,
  encodeKeys,
  encodeStateFile,
  fingerprintOf,
  readStateFile,
  type SavedNode,
  stateFileIn,
} from "./state-file.ts";

const EMPTY = new Uint8Array();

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
  recall(workflow: Workflow, node: WorkflowNode, now: Micros): NodeState | "changed" | undefined {
    const saved = this.nodes.get(node.name);
    if (!saved) return undefined;
    if (saved.fingerprint !== fingerprintOf(workflow, node)) return "changed";
    return {
      keys: decodeKeys(saved.keys, now),
      held: saved.held && decodeHeld(saved.held),
      savedAt: saved.savedAt,
    };
  }

  /** Throws if the state is not plain data. */
  remember(workflow: Workflow, node: WorkflowNode, state: NodeState): void {
    const { name } = node;
    const before = this.nodes.get(name);
    const fingerprint = fingerprintOf(workflow, node);
    // What another operator saved stays until this one has something to save, in case that one comes back.
    if (state.keys.length === 0 && state.held === undefined && before?.fingerprint !== fingerprint) return;
    const keys = encodeKeys(state.keys);
    const held = state.held === undefined ? undefined : encodeHeld(state.held);
    const isSame = (a: Uint8Array = EMPTY, b: Uint8Array = EMPTY): boolean => Buffer.compare(a, b) === 0;
    if (before?.fingerprint === fingerprint && isSame(before.keys, keys) && isSame(before.held, held)) return;
    this.nodes.set(name, { name, fingerprint, keys, held, savedAt: realClock.now() });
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
