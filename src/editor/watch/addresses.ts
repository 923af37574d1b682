import type { Cancel } from "../../core/clock.ts";
import { ownMember } from "../../core/value-path.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import type { AddressRow } from "../protocol.ts";
import { previewOf, type Scrub } from "./previews.ts";
import type { WatchedRun } from "./watched-run.ts";

const MOST_ADDRESSES = 100;

/** By operator, the members of its values that hold the address and the contents. */
const MEMBERS = new Map<string | undefined, readonly [string, string]>([
  ["osc-in", ["address", "args"]],
  ["mqtt-in", ["topic", "payload"]],
]);

/** One node's addresses. When it is full, one that has come once goes first, and then the longest silent. */
class Table {
  readonly rows = new Map<string, { count: number; value: unknown; serial: number }>();
  private readonly members: readonly [string, string];
  private serial = 0;

  constructor(members: readonly [string, string]) {
    this.members = members;
  }

  readonly note = (message: unknown): void => {
    const address = String(ownMember(message, this.members[0]));
    const row = this.rows.get(address) ?? this.add(address);
    row.count++;
    row.value = ownMember(message, this.members[1]);
    row.serial = this.serial++;
  };

  private add(address: string): { count: number; value: unknown; serial: number } {
    if (this.rows.size === MOST_ADDRESSES) {
      let [idlest, least] = ["", Infinity];
      for (const [other, { count, serial }] of this.rows) {
        const worth = count > 1 ? serial + this.serial : serial;
        if (worth < least) [idlest, least] = [other, worth];
      }
      this.rows.delete(idlest);
    }
    const row = { count: 0, value: undefined, serial: 0 };
    this.rows.set(address, row);
    return row;
  }
}

/** Lists the OSC addresses and MQTT topics that have come in. */
export class Addresses {
  private readonly tables = new Map<string, Table>();
  private subscriptions: Cancel[] = [];
  private run: WatchedRun | undefined;

  /** Follows a new run, or an edit. */
  follow(run: WatchedRun): void {
    const former = new Map(run === this.run ? this.tables : []);
    const cancels = this.subscriptions;
    this.run = run;
    this.tables.clear();
    this.subscriptions = run.workflow.nodes.flatMap((node) => {
      const members = MEMBERS.get(node.use);
      if (!members) return [];
      const table = former.get(node.name) ?? new Table(members);
      this.tables.set(node.name, table);
      return portNamesOf(node).flatMap((port) => run.subscribe?.(`${node.name}.${port}`, table.note) ?? []);
    });
    for (const cancel of cancels) cancel();
  }

  /** Of a run in which this process takes no part, only `sampled` values are seen, and nothing is counted. */
  rowsOf(node: string, sampled: readonly unknown[], scrub: Scrub): AddressRow[] | undefined {
    const table = this.tables.get(node);
    if (!table) return undefined;
    const seesAll = this.run?.subscribe !== undefined;
    if (!seesAll) for (const value of sampled) table.note(value);
    return [...table.rows].map(([address, { count, value }]) => ({
      address: previewOf(address, scrub) as string,
      count: seesAll ? count : undefined,
      value: previewOf(value, scrub),
    }));
  }
}
