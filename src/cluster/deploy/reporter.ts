import { messageOf } from "../../core/errors.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { runIdOf } from "../registry/entry.ts";
import type { ClusterEvent } from "../run/deployment.ts";
import { describeRun } from "../run/describe.ts";
import { hideValuesIn, toRunEvent } from "./events.ts";
import type { HostingOptions, Own, Share } from "./hosting.ts";
import type { PeerReport, WorkflowReport } from "./topics.ts";
import { Watchers } from "./watchers.ts";

/** Tells of the runs on this peer: in its own log, to their origins and watchers, and to whoever asks. */
export class Reporter {
  private readonly options: HostingOptions;
  private readonly shares: ReadonlyMap<string, Share>;
  private readonly watchers: Watchers;

  constructor(options: HostingOptions, shares: ReadonlyMap<string, Share>) {
    this.options = options;
    this.shares = shares;
    this.watchers = new Watchers(options.rpc, shares, options.host);
  }

  report(load: number): PeerReport {
    const { hostName, profile } = this.options.host;
    const workflows = [...this.shares.values()].map(({ cluster, running, failures }): WorkflowReport => {
      const { publication, origin, screening } = running;
      const nodes = new Map(Object.entries(describeRun(cluster).nodes));
      for (const node of failures.keys()) if (nodes.get(node)?.rate) failures.delete(node);
      for (const [node, status] of nodes) {
        const { stats } = status;
        if (stats) nodes.set(node, { ...status, stats: hideValuesIn(stats, this.options.host) });
      }
      const { name, version } = publication;
      return {
        name,
        run: runIdOf(publication),
        version,
        origin,
        refusals: new Map(screening.refusals),
        failures,
        nodes,
      };
    });
    return { host: hostName, tags: [...profile.tags], load, cores: profile.cores, workflows };
  }

  onEvent(share: Share, event: ClusterEvent, own: Own | undefined): void {
    const { publication, origin } = share.running;
    if (event.type === "finished" && origin === undefined) this.options.onFinished(publication);
    if (event.type === "failed") {
      const message = this.options.host.hideValues(event.error.message);
      // It is tried again every few seconds, and need not be said each time.
      if (share.failures.get(event.node) === message) return;
      share.failures.set(event.node, message);
    }
    if (own) own.report(event);
    else if (event.type === "reload")
      this.tell(share, { type: "note", message: `Version ${publication.version} has taken over.` });
    else if (event.type !== "finished") this.relay(share, event);
  }

  tell(share: Share, event: RunEvent): void {
    this.watchers.note(share, event);
    this.options.report({ ...event, workflow: share.running.publication.name });
  }

  warn(workflow: string, error: unknown): void {
    this.options.report({
      type: "warning",
      workflow,
      message: `This peer cannot take part: ${messageOf(error)}`,
    });
  }

  private relay(share: Share, event: ClusterEvent): void {
    const { substrate, host } = this.options;
    const { origin, deployment } = share.cluster;
    const told = toRunEvent(event, substrate.id);
    if (!told || (event.type === "placed" && (event.peer !== substrate.id || share.failures.has(event.node))))
      return;
    this.tell(share, told);
    // The origin learns of owners, plans and the failure that ends its run from the run state.
    const isInState =
      event.type === "placed" || event.type === "plan" || (event.type === "failed" && !event.isRetried);
    if (origin === undefined || isInState) return;
    const forwarded = hideValuesIn(told, host);
    substrate.send(origin, { type: "mesh.event", run: deployment.id, event: forwarded }, "control");
  }
}
