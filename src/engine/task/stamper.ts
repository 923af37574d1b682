import type { Rules } from "../../core/behavior.ts";
import type { Clock } from "../../core/clock.ts";
import type { Header, Quality } from "../../core/stream.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, pathReader } from "../../core/value-path.ts";
import { qualityAfter } from "../../planner/quality.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { changeHeader } from "../channel/headers.ts";
import type { HeaderStamper } from "../channel/outlet.ts";
import type { NodeLog } from "./node-log.ts";

/** A trace that goes round a feedback loop must not grow for ever. */
const LONGEST_TRACE = 256;

export function addStamp(node: string, header: Header, clock: Clock): Header["trace"] {
  const { id, time, trace } = header;
  return trace && [...trace.slice(1 - LONGEST_TRACE), { node, id, time, leftAt: clock.now() }];
}

/** The paths of a value's first members, and of theirs. */
function memberPaths(value: Record<string, unknown>, depth = 0): string[] {
  if (ArrayBuffer.isView(value)) return [];
  return Object.entries(value)
    .slice(0, 50)
    .flatMap(([name, member]) =>
      isRecord(member) && depth < 2 ? memberPaths(member, depth + 1).map((path) => `${name}.${path}`) : name,
    );
}

/** Writes into the headers that leave a node its key, its behavior's quality and its trace stamp. */
export class Stamper implements HeaderStamper {
  stampsAll = false;
  private node: WorkflowNode;
  private readonly clock: Clock;
  private readonly log: NodeLog;
  private readKey: ((value: unknown) => unknown) | undefined;
  private hasWarnedOfKey = false;
  private rules: Rules | undefined;
  private last: { readonly before: Quality; readonly after: Quality } | undefined;

  constructor(node: WorkflowNode, clock: Clock, log: NodeLog) {
    this.node = node;
    this.clock = clock;
    this.log = log;
    this.setNode(node);
  }

  /** Also clears the rules. */
  setNode(node: WorkflowNode): void {
    this.node = node;
    this.readKey = node.key === undefined ? undefined : pathReader(node.key);
    this.hasWarnedOfKey = false;
    this.setRules({});
  }

  setRules(rules: Rules): void {
    this.rules = Object.keys(rules).length > 0 ? rules : undefined;
    this.last = undefined;
    this.stampsAll = this.rules !== undefined || this.readKey !== undefined;
  }

  stamp(value: unknown, header: Header): Header {
    return changeHeader(header, {
      key: this.readKey ? this.keyFrom(this.readKey(value), value) : header.key,
      quality: this.qualityAfter(header.quality),
      trace: addStamp(this.node.name, header, this.clock),
    });
  }

  /** Keys are text, so that room 1 from a log is room "1" from a topic. */
  private keyFrom(member: unknown, value: unknown): string | undefined {
    if (typeof member === "string") return member;
    if (typeof member === "number" || typeof member === "boolean" || typeof member === "bigint") {
      return String(member);
    }
    if (!this.hasWarnedOfKey) this.warnOfKey(member, value);
    return undefined;
  }

  /** A misspelt key would else have all objects treated as one, with no word of it. */
  private warnOfKey(member: unknown, value: unknown): void {
    const { key = "" } = this.node;
    const hint = member === undefined && isRecord(value) ? ` ${suggest(key, memberPaths(value))}` : "";
    this.hasWarnedOfKey = true;
    this.log.warn(`Some values have no text or number at "${key}", and go on with no key.${hint}`);
  }

  private qualityAfter(before: Quality): Quality {
    if (!this.rules) return before;
    if (this.last?.before !== before) this.last = { before, after: qualityAfter(this.rules, [before], 0) };
    return this.last.after;
  }
}
