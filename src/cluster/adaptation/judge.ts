import { MILLISECOND, type Micros } from "../../core/time.ts";
import { withSensorsKeptOpen } from "../../engine/adapt/adaptable.ts";
import type { Seat } from "../../engine/adapt/forecast.ts";
import { Level } from "../../engine/adapt/level.ts";
import type { Behaviors } from "../../engine/adapt/measured-model.ts";
import { QualityController, type QualityHost } from "../../engine/adapt/quality-controller.ts";
import { longestWaitUnder } from "../../engine/adapt/shedder.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Body } from "../run/messages.ts";
import type { AdaptingSite } from "./site.ts";

export type NodeReport = Body<"route.costs">["nodes"][number];

/** The time that smaller objects take to send is lost in the clocks' error. */
const LEAST_BYTES = 16_384;

interface Heard {
  report: NodeReport;
  /** Of the latest calls, the least delay since entering. */
  delayMs: number | undefined;
  /** The time that a byte takes to come from the node's input. */
  readonly sending: Level;
}

/** Runs a controller on what the nodes' owners report. It needs no history, so any peer can take the part over. */
export class Judge implements QualityHost {
  private readonly site: AdaptingSite;
  private readonly controller: QualityController;
  private readonly heard = new Map<number, Heard>();

  constructor(site: AdaptingSite, workflow: Workflow) {
    this.site = site;
    const behaviors = this.running();
    this.controller = new QualityController(
      withSensorsKeptOpen(workflow, behaviors),
      behaviors,
      this,
      site.clock.now(),
    );
  }

  /** How long objects may wait in queues, if it has come to shedding. */
  get longestWait(): Micros | undefined {
    return longestWaitUnder(this.controller, this.site.clock.now());
  }

  seatOf(node: number): Seat {
    const { report, sending } = this.heard.get(node) ?? {};
    const thread = report?.width === undefined ? (this.site.claims.of(node)?.peer ?? "") : undefined;
    const link = report && { ms: report.linkMs, msPerByte: sending?.value ?? 0 };
    return { thread, width: report?.width ?? 1, link };
  }

  countOf(node: number): number | undefined {
    return this.heard.get(node)?.report.offered;
  }

  switchTo(behaviors: Behaviors, reason: string): void {
    const { site } = this;
    for (const [node, { name, behaviors: listed }] of site.shape.nodes.entries()) {
      const rank = listed.findIndex((behavior) => behavior.name === behaviors[name]);
      if (rank >= 0 && listed[rank] !== site.behaviorOf(node)) site.setBehavior(node, rank);
    }
    site.report({ type: "plan", behaviors, reason });
  }

  hear(reports: readonly NodeReport[]): void {
    const { controller, site } = this;
    const now = site.clock.now();
    // A judge on the other side of a cut that has healed may have had the last word.
    controller.follow(this.running(), now);
    let isDue = false;
    for (const report of reports) {
      const { node, epoch, calls } = report;
      if (site.claims.of(node)?.epoch !== epoch) continue;
      this.note(report, now);
      for (const { behavior, busy, delay, age } of calls)
        isDue = controller.observe(node, behavior, busy, delay, now - age) || isDue;
    }
    if (isDue) controller.review(now);
  }

  private note(report: NodeReport, now: Micros): void {
    const { node, epoch, calls, linkMs } = report;
    const earlier = this.heard.get(node);
    if (earlier && earlier.report.epoch !== epoch) this.controller.move(node, now);
    const heard =
      earlier?.report.epoch === epoch ? earlier : { report, delayMs: undefined, sending: new Level() };
    this.heard.set(node, heard);
    heard.report = report;
    if (calls.length === 0) return;
    heard.delayMs = Math.min(...calls.map(({ delay }) => delay)) / MILLISECOND;
    const [edge, ...others] = this.site.shape.inputs(node);
    // A fusion waits for its inputs, which says nothing of its links.
    if (linkMs === 0 || !edge || others.length > 0) return;
    const bytes = this.controller.measuredModel.inputBytesOf(node);
    const arrivalMs = Math.min(...calls.map(({ delay, busy }) => delay - busy)) / MILLISECOND;
    const sendingMs = arrivalMs - (this.heard.get(edge.from)?.delayMs ?? 0) - linkMs;
    if (bytes >= LEAST_BYTES) heard.sending.add(Math.max(0, sendingMs) / bytes, now);
  }

  private running(): Behaviors {
    const { site } = this;
    const names = site.shape.nodes.map(({ name }, node) => [name, site.behaviorOf(node).name]);
    return Object.fromEntries(names.filter(([, behavior]) => behavior !== undefined));
  }
}
