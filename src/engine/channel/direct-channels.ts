import type { Inlet } from "../../core/stream.ts";
import type { Graph } from "../run/graph.ts";
import type { Task } from "../task/processor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import { DeferredChannel } from "./deferred-channel.ts";
import type { Outlet } from "./outlet.ts";
import type { Pressure } from "./pressure.ts";

/** Node's stack takes about a thousand hops, and a user's operator needs room too. */
const MOST_NESTED_HOPS = 200;

/** Wires the tasks that cannot move to each other, by plain calls. */
export class DirectChannels {
  private connected: (readonly [Outlet, Inlet])[] = [];

  /** Replaces the earlier wiring. */
  wire(graph: Graph, find: (name: string) => Task | undefined): void {
    this.flush();
    for (const [outlet, inlet] of this.connected) outlet.disconnect(inlet);
    this.connected = [];
    const depths = new Map<string, number>();
    for (const { name } of graph.nodes) {
      const task = find(name);
      if (!(task instanceof ProcessorTask)) continue;
      const upstream: Pressure[] = [];
      for (const channel of graph.inputs(name)) {
        const sender = graph.isDirect(channel) && find(channel.from);
        if (!sender) continue;
        const inlet = task.inlets[channel.input] as Inlet;
        const depth = channel.feedback ? 0 : ((depths.get(channel.from) ?? 0) + 1) % MOST_NESTED_HOPS;
        const isDeferred = depth === 0 && !channel.feedback;
        const target = isDeferred ? new DeferredChannel(inlet, sender.environment) : inlet;
        this.connected.push([sender.outlet(channel.port), target]);
        depths.set(name, Math.max(depth, depths.get(name) ?? 0));
        if (!channel.feedback) upstream.push(sender.environment.pressure);
      }
      task.environment.pressure.setUpstream(upstream);
    }
    for (const [outlet, inlet] of this.connected) outlet.connect(inlet);
  }

  /** Delivers what waits in a channel. */
  flush(): void {
    for (const [, inlet] of this.connected) if (inlet instanceof DeferredChannel) inlet.flush();
  }
}
