import type { MeshPeer } from "../../cluster/peer.ts";
import { messageOf } from "../../core/errors.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import { decodeKeys, encodeKeys } from "../state/state-file.ts";
import type { StateStore } from "../state/state-store.ts";
import type { Rpc } from "./rpc.ts";
import { KEYS } from "./topics.ts";

const LEAST_INTERVAL_MS = 500;
/** Large state is saved less often, so that it takes no more than a tenth of the time. */
const INTERVAL_PER_WORK = 10;

/** The encoded state of those of the nodes that run here and have some. */
export async function readKeys(
  peer: MeshPeer,
  slot: string,
  nodes: readonly string[],
): Promise<Map<string, Uint8Array>> {
  const states = new Map<string, Uint8Array>();
  const read = (node: string): Promise<unknown> =>
    new Promise((done) =>
      peer.keysOf(slot, node, (keys) => {
        try {
          if (keys?.length) states.set(node, encodeKeys(keys));
        } catch {
          // Routing fails a node whose state is not plain data, and says so.
        }
        done(undefined);
      }),
    );
  await Promise.all(nodes.map(read));
  return states;
}

export interface SavedNodesOptions {
  readonly peer: MeshPeer;
  readonly rpc: Rpc;
  readonly store: StateStore;
  readonly slot: string;
  readonly workflow: Workflow;
  warn(message: string, node?: string): void;
}

/**
 * Saves the state of each node of one workflow that this peer could run, wherever it runs now: after a restart
 * of the whole mesh, any of its pool may be its owner.
 */
export class SavedNodes {
  private readonly options: SavedNodesOptions;
  private readonly nodes: readonly WorkflowNode[];
  private saving = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isClosed = false;
  private isFailing = false;

  constructor(options: SavedNodesOptions) {
    this.options = options;
    this.nodes = options.workflow.nodes.filter(({ operator }) => operator && operator.role !== "sensor");
    this.schedule(LEAST_INTERVAL_MS);
  }

  recall(node: WorkflowNode): readonly KeyRecord[] {
    const { store, workflow, warn } = this.options;
    const saved = store.recall(workflow, node, realClock.now());
    if (saved !== "changed") return saved;
    warn(
      "Its operator or parameters have changed since its state was saved, so it starts afresh.",
      node.name,
    );
    return [];
  }

  /** Saves once more, and calls `whenRead` as soon as the nodes may close. */
  async close(whenRead: () => unknown): Promise<void> {
    this.isClosed = true;
    clearTimeout(this.timer);
    await this.saving;
    await this.gather();
    await Promise.all([whenRead(), this.write()]);
  }

  private schedule(afterMs: number): void {
    const save = async (): Promise<void> => {
      const start = performance.now();
      await this.gather();
      const intervalMs = Math.max(LEAST_INTERVAL_MS, INTERVAL_PER_WORK * (performance.now() - start));
      await this.write();
      if (!this.isClosed) this.schedule(Math.min(intervalMs, 20 * LEAST_INTERVAL_MS));
    };
    this.timer = setTimeout(() => {
      this.saving = save();
    }, afterMs).unref();
  }

  private async gather(): Promise<void> {
    const { peer, rpc, store, slot, workflow } = this.options;
    const status = peer.status().workflows.find(({ name }) => name === slot);
    const owners = new Set(this.nodes.flatMap(({ name }) => status?.nodes[name]?.owner ?? []));
    const nodes = this.nodes.map(({ name }) => name);
    const answers = await rpc.askAll([...owners], KEYS, {
      slot,
      version: status?.version ?? "",
      nodes,
    });
    for (const node of this.nodes) {
      const keys = answers.get(status?.nodes[node.name]?.owner ?? "")?.get(node.name);
      try {
        if (keys) store.remember(workflow, node, decodeKeys(keys, 0));
      } catch (error) {
        this.options.warn(`Its state cannot be saved: ${messageOf(error)}`, node.name);
      }
    }
  }

  private async write(): Promise<void> {
    const { store, warn } = this.options;
    const failure = await store.save().then(() => undefined, messageOf);
    if (failure && !this.isFailing) warn(`State cannot be saved in ${store.file}: ${failure}`);
    this.isFailing = failure !== undefined;
  }
}
