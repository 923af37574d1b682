import type { Channel } from "../../engine/run/graph.ts";
import type { Task } from "../../engine/task/processor-task.ts";
import type { RunContext } from "../run/run-context.ts";
import type { Outbox, Sender } from "./outbox.ts";

export type CreateOutbox = (channel: Channel, sender: Sender) => Outbox;

/** The sending ends of one task's channels that may cross peers. */
export class Outboxes {
  /** Replaced and never changed. */
  all: readonly Outbox[] = [];
  private readonly context: RunContext;
  private readonly task: Task;
  private readonly sender: Sender;
  private readonly create: CreateOutbox;
  private readonly schemes = new WeakMap<Outbox, string>();

  constructor(context: RunContext, task: Task, sender: Sender, create: CreateOutbox) {
    this.context = context;
    this.task = task;
    this.sender = sender;
    this.create = create;
  }

  find(key: string): Outbox | undefined {
    return this.all.find(({ channel }) => channel.key === key);
  }

  /** Opens and closes them as the graph now has them, and says whether that changed anything. */
  rewire(): boolean {
    const { graph } = this.context;
    const before = this.all;
    const channels = graph.outputs(this.task.node.name).filter((channel) => !graph.isDirect(channel));
    this.all = channels.map((channel) => {
      const scheme = graph.node(channel.to).routing.scheme;
      const kept = before.find(
        (outbox) => outbox.channel.key === channel.key && this.schemes.get(outbox) === scheme,
      );
      const outbox = kept ?? this.create(channel, this.sender);
      this.schemes.set(outbox, scheme);
      if (!kept) this.task.outlet(channel.port).connect(outbox);
      return outbox;
    });
    for (const outbox of before.filter((each) => !this.all.includes(each))) {
      // An edit that could not wait any longer may have left objects on their way.
      const { channel, keptCount } = outbox;
      const isRead = graph.find(channel.to) !== undefined && !channel.feedback;
      if (isRead && !outbox.hasReleased(outbox.tail))
        this.context.ledger.lose(channel.to, "expired", keptCount);
      this.closeOne(outbox);
    }
    return before.length !== this.all.length || before.some((outbox, index) => outbox !== this.all[index]);
  }

  /** Asks the receivers for checkpoints, and says whether they have all that was sent. */
  settle(): boolean {
    for (const outbox of this.all) outbox.hurry();
    return this.all.every((outbox) => outbox.channel.feedback || outbox.hasReleased(outbox.tail));
  }

  close(): void {
    for (const outbox of this.all) this.closeOne(outbox);
  }

  private closeOne(outbox: Outbox): void {
    this.task.outlet(outbox.channel.port).disconnect(outbox);
    outbox.close();
  }
}
