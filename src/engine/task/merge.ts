import type { Rules } from "../../core/behavior.ts";
import { Deque } from "../../core/deque.ts";
import { mixHash } from "../../core/hash.ts";
import type { Inlet, Quality } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { qualityAfter } from "../../planner/quality.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { changeHeader } from "../channel/headers.ts";
import type { Waiting } from "./backlog.ts";
import type { Mode } from "./environment.ts";
import type { Junction } from "./junction.ts";
import type { NodeLog } from "./node-log.ts";

interface Lane {
  readonly index: number;
  readonly feedback: boolean;
  waiting: Deque<Waiting>;
  progress: Micros;
  ended: boolean;
  quality?: { readonly before: Quality; readonly after: Quality };
}

type LaneSnapshot = Pick<Lane, "progress" | "ended"> & { readonly waiting: readonly Waiting[] };

/**
 * Joins inputs into one stream: live ones as they come, recorded ones by time and then in input order.
 * What a feedback input brings is held until the next later object, and goes in just before it with its time,
 * so that a loop turns once for each object and cannot spin.
 */
export class Merge implements Junction {
  readonly inlets: readonly Inlet[];
  received = 0;
  private readonly lanes: readonly Lane[];
  private readonly forward: readonly Lane[];
  private readonly loops: readonly Lane[];
  private readonly output: Inlet;
  private readonly ordered: boolean;
  private readonly mostFedBack: number;
  private readonly log: NodeLog;
  private rules: Rules = {};
  private flowing = false;
  private changed = false;
  private ended = false;
  private retired = false;

  constructor(node: WorkflowNode, output: Inlet, mode: Mode, log: NodeLog) {
    this.output = output;
    this.ordered = mode !== "live";
    this.mostFedBack = node.queue.size;
    this.log = log;
    this.lanes = node.inputs.map(({ feedback }, index) => ({
      index,
      feedback,
      waiting: new Deque(),
      progress: -Infinity,
      ended: false,
    }));
    this.forward = this.lanes.filter((lane) => !lane.feedback);
    this.loops = this.lanes.filter((lane) => lane.feedback);
    this.inlets = this.lanes.map((lane) => this.inletFor(lane));
  }

  get held(): number {
    return this.lanes.reduce((sum, lane) => sum + lane.waiting.length, 0);
  }

  setRules(rules: Rules): void {
    this.rules = rules;
    for (const lane of this.lanes) lane.quality = undefined;
  }

  /** A loop's progress stops at the time of the object that waits, so no more than that is asked of it. */
  neededProgress(): Micros {
    const time = this.earliestLane()?.waiting.at(0)?.header.time ?? Infinity;
    return this.lanes.some(({ ended, progress }) => !ended && progress < time) ? time : time + 1;
  }

  snapshot(): LaneSnapshot[] {
    return this.lanes.map(({ waiting, progress, ended }) => ({ waiting: [...waiting], progress, ended }));
  }

  restore(snapshot: unknown): void {
    for (const lane of this.lanes) {
      const { waiting, progress, ended } = (snapshot as LaneSnapshot[])[lane.index] as LaneSnapshot;
      Object.assign(lane, { waiting: new Deque(), progress, ended });
      for (const object of waiting) lane.waiting.push(object);
      this.received += waiting.length;
    }
  }

  retire(): void {
    this.retired = true;
    for (const inlet of this.inlets) inlet.end();
  }

  close(): void {
    this.discardWaiting("stopped");
  }

  private inletFor(lane: Lane): Inlet {
    const advance = (time: Micros): void => {
      lane.progress = Math.max(lane.progress, time);
      this.flow();
    };
    return {
      push: (value, header) => {
        this.received++;
        if (this.ended) return this.log.drop("loop-ended");
        lane.waiting.push({ value, header });
        if (lane.feedback && lane.waiting.length > this.mostFedBack) {
          lane.waiting.shift();
          this.log.drop("overflow", "Its feedback loop gives back more objects than its queue holds.");
        }
        advance(this.ordered ? header.time : -Infinity);
      },
      advance,
      rewind: (time) => {
        lane.progress = time;
        if (!lane.feedback) this.output.rewind(time);
      },
      end: () => {
        lane.ended = true;
        this.flow();
      },
    };
  }

  /** A loop calls back in here from downstream, so a call within a call only leaves word. */
  private flow(): void {
    this.changed = true;
    if (this.flowing) return;
    this.flowing = true;
    while (this.changed && !this.ended) {
      this.changed = false;
      while (this.passOne());
      this.announceProgress();
    }
    this.flowing = false;
  }

  private earliestLane(): Lane | undefined {
    let earliest: Lane | undefined;
    let least = Infinity;
    for (const lane of this.forward) {
      const time = lane.waiting.at(0)?.header.time ?? Infinity;
      if (time < least) [earliest, least] = [lane, time];
    }
    return earliest;
  }

  private passOne(): boolean {
    const lane = this.earliestLane();
    const next = lane?.waiting.at(0);
    if (!lane || !next) return false;
    const { time } = next.header;
    if (this.ordered && this.lanes.some((other) => mayComeFirst(other, lane, time))) return false;
    for (const loop of this.loops) {
      while ((loop.waiting.at(0)?.header.time ?? Infinity) < time) this.pass(loop, time);
    }
    this.pass(lane, time);
    return true;
  }

  private pass(lane: Lane, time: Micros): void {
    const { value, header } = lane.waiting.shift() as Waiting;
    if (lane.quality?.before !== header.quality) {
      lane.quality = { before: header.quality, after: qualityAfter(this.rules, [header.quality], 0) };
    }
    // Two inputs may descend from one object, and share its id.
    const id = mixHash(header.id, lane.index);
    this.output.push(value, changeHeader(header, { id, time, quality: lane.quality.after }));
  }

  private announceProgress(): void {
    const open = this.forward.filter((lane) => !lane.ended || lane.waiting.length > 0);
    if (open.length > 0) {
      this.output.advance(Math.min(...open.map((lane) => lane.waiting.at(0)?.header.time ?? lane.progress)));
      return;
    }
    this.ended = true;
    this.discardWaiting("loop-ended");
    if (this.retired) return;
    // The last progress must not depend on which input ended first.
    this.output.advance(Math.max(...this.forward.map((lane) => lane.progress)));
    this.output.end();
  }

  private discardWaiting(reason: string): void {
    for (const lane of this.lanes) while (lane.waiting.shift()) this.log.drop(reason);
  }
}

/** Whether `other` might yet bring an object that goes before the one at `time` on `lane`. */
function mayComeFirst(other: Lane, lane: Lane, time: Micros): boolean {
  if (other === lane || other.ended) return false;
  return other.progress < time || (other.progress === time && !other.feedback && other.index < lane.index);
}
