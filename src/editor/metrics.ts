import type { ServerResponse } from "node:http";
import { Counter, collectDefaultMetrics, Gauge, Registry } from "prom-client";
import { type Listener, listen, respond } from "../connectors/web/listener.ts";
import { messageOf } from "../core/errors.ts";
import type { NodeStats } from "../engine/observe/stats.ts";
import { Troubles } from "./watch/troubles.ts";
import type { WatchedRun } from "./watch/watched-run.ts";

const LOOK_EVERY_MS = 1_000;

export interface Vitals {
  /** Whether the process is doing what it was started for. */
  readonly running: boolean;
  /** The nodes that run in this process. */
  readonly nodes: readonly { readonly workflow: string; readonly node: string; readonly stats: NodeStats }[];
}

interface Metric {
  /** A counter's name ends in `_total`. */
  readonly name: string;
  readonly help: string;
  /** With a label, `read` gives a figure for each of its values. */
  readonly label?: string;
  read(stats: NodeStats): number | Readonly<Record<string, number>> | undefined;
}

const secondsOf = (milliseconds: number | undefined): number | undefined =>
  milliseconds && milliseconds / 1_000;

const METRICS: readonly Metric[] = [
  { name: "received_total", help: "Objects that came in.", read: (node) => node.received },
  { name: "emitted_total", help: "Objects that left, or were acted on.", read: (node) => node.emitted },
  { name: "filtered_total", help: "Objects for which nothing was emitted.", read: (node) => node.filtered },
  { name: "dropped_total", help: "Objects lost.", label: "reason", read: (node) => node.dropped },
  { name: "fused_total", help: "A fusion's results.", read: (node) => node.fusion?.fused },
  { name: "unmatched_total", help: "Lead objects with no result.", read: (node) => node.fusion?.unmatched },
  { name: "cut_short_total", help: "Results cut short by wait.", read: (node) => node.fusion?.cutShort },
  { name: "queued", help: "Objects that wait or are being worked on.", read: (node) => node.queued },
  {
    name: "busy_seconds",
    help: "The operator's time for an object.",
    read: (node) => secondsOf(node.busyMs),
  },
  {
    name: "delay_seconds",
    help: "Time since entering the workflow.",
    read: (node) => secondsOf(node.delayMs),
  },
  {
    name: "behavior",
    help: "1 for the behavior that runs.",
    label: "behavior",
    read: ({ behavior }) => (behavior === undefined ? undefined : { [behavior]: 1 }),
  },
  {
    name: "status",
    help: "1 for a trouble that the node reports.",
    label: "status",
    read: ({ status }) => (status === undefined ? undefined : { [status]: 1 }),
  },
];

/** Made at the first scrape, since it samples the event loop from then on. */
let processRegistry: Registry | undefined;

async function metricsText({ running, nodes }: Vitals): Promise<string> {
  if (!processRegistry) {
    processRegistry = new Registry();
    collectDefaultMetrics({ register: processRegistry });
  }
  const registry = new Registry();
  const registers = [registry];
  new Gauge({ name: "tutti_running", help: "1 while the workflow or the peer runs.", registers }).set(
    +running,
  );
  for (const { name, help, label, read } of METRICS) {
    const labelNames = ["workflow", "node", ...(label ? [label] : [])];
    const settings = { name: `tutti_node_${name}`, help, labelNames, registers };
    const metric = name.endsWith("_total") ? new Counter(settings) : new Gauge(settings);
    for (const { workflow, node, stats } of nodes) {
      const figures = read(stats) ?? {};
      if (typeof figures === "number") metric.inc({ workflow, node }, figures);
      else {
        for (const [value, figure] of Object.entries(figures)) {
          metric.inc({ workflow, node, [label as string]: value }, figure);
        }
      }
    }
  }
  return `${await registry.metrics()}\n${await processRegistry.metrics()}`;
}

/** Some troubles show only in how the counts change, so this looks every second, whether it is asked or not. */
export function withTroubles(read: () => Vitals): () => Vitals {
  const finders = new Troubles();
  const look = (): Vitals => {
    const { running, nodes } = read();
    const nameOf = ({ workflow, node }: Vitals["nodes"][number]): string => `${workflow}.${node}`;
    const troubles = finders.look(nodes.map((each) => [nameOf(each), each.stats]));
    return {
      running,
      nodes: nodes.map((each) => ({
        ...each,
        stats: { ...each.stats, status: troubles.get(nameOf(each))?.status },
      })),
    };
  };
  setInterval(look, LOOK_EVERY_MS).unref();
  return look;
}

/** Answers `/metrics` and `/health`, and any other path with 404. */
export function answerVitals(path: string, response: ServerResponse, read: () => Vitals): void {
  if (path === "/metrics") {
    metricsText(read()).then(
      (text) => respond(response, 200, text, "text/plain; version=0.0.4"),
      (error) => respond(response, 500, `${messageOf(error)}\n`),
    );
  } else if (path === "/health") {
    const { running, nodes } = read();
    const troubles = nodes.flatMap(({ workflow, node, stats: { status } }) =>
      status === undefined ? [] : [{ workflow, node, status }],
    );
    const status = !running ? "stopped" : troubles.length > 0 ? "degraded" : "ok";
    respond(response, running ? 200 : 503, `${JSON.stringify({ status, troubles })}\n`, "application/json");
  } else respond(response, 404, "There is nothing here. Try /metrics or /health.\n");
}

export function vitalsOf(run: WatchedRun | undefined): Vitals {
  if (!run) return { running: false, nodes: [] };
  const workflow = run.workflow.name;
  const nodes = Object.entries(run.stats().nodes).map(([node, stats]) => ({
    workflow,
    node,
    stats,
  }));
  return { running: true, nodes };
}

export function serveMetrics(host: string, port: number, read: () => Vitals): Promise<Listener> {
  const vitals = withTroubles(read);
  return listen({
    host,
    port,
    maxMessageBytes: 1,
    admits: () => false,
    onRequest: ({ url = "" }, response) => answerVitals(url.split("?")[0] as string, response, vitals),
    onSocket: () => {},
    onTrouble: () => {},
  });
}
