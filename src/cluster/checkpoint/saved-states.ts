import { z } from "zod";
import { copyPlain } from "../../core/plain-data.ts";
import { SECOND } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import { isElsewhere } from "../../engine/run/graph.ts";
import type { NodeState } from "../../engine/task/processor-task.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { Rpc } from "../rpc.ts";
import { topic } from "../rpc.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

const nodeState = z.custom<NodeState>((state) => Array.isArray(ownMember(state, "keys")));
const NODES = z.object({ run: z.number(), nodes: z.array(z.string()) });

/** The state of those of some nodes that a peer runs. */
export const LIVE_STATES = topic({
  name: "nodes' state",
  question: NODES,
  answer: z.map(z.string(), nodeState),
  lane: "data",
});

/** What a peer saved of some nodes in an earlier run. */
export const SAVED_STATES = topic({ ...LIVE_STATES, name: "saved state", patience: 2 * SECOND });

/** Brings nodes' state to the peers that save it, and back to a node that starts with no checkpoint. */
export class SavedStates {
  private readonly context: RunContext;
  private readonly rpc: Rpc;
  private readonly answers = new WeakMap<ProcessorTask, NodeState[] | "awaited">();

  constructor(context: RunContext, rpc: Rpc) {
    this.context = context;
    this.rpc = rpc;
  }

  /** Gives a task the newest state that any peer has saved. False while they are being asked. */
  resume(task: ProcessorTask): boolean {
    const { id, run, state, self, contacts } = this.context;
    const { name } = task.node;
    const savers = state
      .all("saver")
      .flatMap(({ subject: peer }) => (peer === self || contacts.suspected(peer) ? [] : peer));
    const answers = this.answers.get(task) ?? (savers.length === 0 ? [] : undefined);
    if (answers === undefined) {
      this.answers.set(task, "awaited");
      void this.rpc.askAll(savers, SAVED_STATES, { run: id, nodes: [name] }).then((given) => {
        this.answers.set(
          task,
          [...given.values()].flatMap((states) => states.get(name) ?? []),
        );
        run.wake();
      });
    }
    if (!Array.isArray(answers)) return false;
    const states = [...answers, ...this.savedHere([name]).values()];
    const [newest] = states.sort((a, b) => (b.savedAt ?? 0) - (a.savedAt ?? 0));
    if (newest) task.resumeFrom(newest);
    return true;
  }

  savedHere(names: readonly string[]): Map<string, NodeState> {
    const { run, graph } = this.context;
    const states = new Map<string, NodeState>();
    for (const name of names) {
      const node = graph.find(name);
      const saved = node && !isElsewhere(node) && run.savedStateOf?.(node);
      if (saved) states.set(name, saved);
    }
    return states;
  }

  /** Copies of the state of those of the nodes that run here. One that is not plain data fails by its checkpoint. */
  async readHere(names: readonly string[]): Promise<Map<string, NodeState>> {
    const states = new Map<string, NodeState>();
    const read = async (name: string): Promise<void> => {
      const task = this.context.run.tasks.find(name);
      if (task instanceof ProcessorTask) await task.withState((state) => states.set(name, copyPlain(state)));
    };
    await Promise.allSettled(names.map(read));
    return states;
  }

  /** Asks the nodes' owners. */
  async readElsewhere(nodes: readonly string[]): Promise<Map<string, NodeState>> {
    const { id, state, contacts } = this.context;
    const ownerOf = (node: string): PeerId | undefined => state.ownerOf(node)?.peer;
    const owners = [...new Set(nodes.flatMap((node) => ownerOf(node) ?? []))].filter(
      (peer) => !contacts.suspected(peer),
    );
    const answers = await this.rpc.askAll(owners, LIVE_STATES, { run: id, nodes: [...nodes] });
    return new Map(
      [...answers].flatMap(([peer, states]) => [...states].filter(([node]) => ownerOf(node) === peer)),
    );
  }
}
