import { z } from "zod";
import { isElsewhere } from "../../engine/run/node-kinds.ts";
import type { StateChanges } from "../../engine/run/state-reader.ts";
import { StateReader } from "../../engine/run/state-reader.ts";
import type { NodeState, Task } from "../../engine/task/processor-task.ts";
import type { Rpc } from "../rpc.ts";
import { topic } from "../rpc.ts";
import { KEY_CHANGES, KEY_RECORDS } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

/**
 * What has changed in the state of some nodes that a peer runs. The asker gives the serial that it expects next for
 * each.
 */
export const LIVE_STATES = topic({
  name: "nodes' state",
  question: z.object({ run: z.number(), nodes: z.map(z.string(), z.int()) }),
  answer: z.map(z.string(), z.object({ keys: KEY_CHANGES, held: z.unknown() })),
  lane: "data",
});

/** What a peer saved of some nodes in an earlier run. */
export const SAVED_STATES = topic({
  name: "saved state",
  question: z.object({ run: z.number(), nodes: z.array(z.string()) }),
  answer: z.map(
    z.string(),
    z.object({ keys: KEY_RECORDS, held: z.unknown(), savedAt: z.number().optional() }),
  ),
  lane: "data",
});

/** Brings nodes' state to the peers that save it, and back to a node that starts with no checkpoint. */
export class SavedStates {
  private readonly context: RunContext;
  private readonly rpc: Rpc;
  private readonly readers = new Map<PeerId, StateReader>();
  private readonly answers = new WeakMap<Task, NodeState[] | "awaited">();

  constructor(context: RunContext, rpc: Rpc) {
    this.context = context;
    this.rpc = rpc;
  }

  /** Gives a task the newest state that any peer has saved. False while they are being asked. */
  resume(task: Task): boolean {
    const { id, run, state, self, contacts } = this.context;
    const { name } = task.node;
    const savers = state
      .all("saver")
      .flatMap(({ subject: peer, value }) =>
        !value || peer === self || contacts.suspected(peer) ? [] : peer,
      );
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

  /** Tells the peers of the savers that have died, so that no task asks those. */
  tick(): void {
    const { state, contacts } = this.context;
    for (const { subject, value } of state.all("saver"))
      if (value && contacts.isDead(subject)) state.decide("saver", false, 0, subject);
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

  /** A node whose state is not plain data is left out: it fails by its checkpoint. */
  async readHere(nodes: ReadonlyMap<string, number>, saver: PeerId): Promise<Map<string, StateChanges>> {
    const reader = this.readers.get(saver) ?? new StateReader();
    this.readers.set(saver, reader);
    const states = new Map<string, StateChanges>();
    const read = async ([name, next]: [string, number]): Promise<void> => {
      const task = this.context.run.tasks.find(name);
      const changes = task && (await reader.read(task, next));
      if (changes) states.set(name, changes);
    };
    await Promise.allSettled([...nodes].map(read));
    return states;
  }

  /** A saver whose link has closed starts afresh if it comes back. */
  forget(saver: PeerId): void {
    const { tasks } = this.context.run;
    this.readers.get(saver)?.close([...tasks.nodes].flatMap((name) => tasks.find(name) ?? []));
    this.readers.delete(saver);
  }

  /** Asks the nodes' owners. */
  async readElsewhere(nodes: ReadonlyMap<string, number>): Promise<Map<string, StateChanges>> {
    const { id, state, contacts } = this.context;
    const ownerOf = (node: string): PeerId | undefined => state.ownerOf(node)?.peer;
    const owners = [...new Set([...nodes.keys()].flatMap((node) => ownerOf(node) ?? []))].filter(
      (peer) => !contacts.suspected(peer),
    );
    const answers = await this.rpc.askAll(owners, LIVE_STATES, { run: id, nodes: new Map(nodes) });
    return new Map(
      [...answers].flatMap(([peer, states]) => [...states].filter(([node]) => ownerOf(node) === peer)),
    );
  }
}
