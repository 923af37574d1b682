import type { Cancel } from "../../core/clock.ts";
import { ownMember } from "../../core/value-path.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import type { AddressRow } from "../protocol.ts";
import { previewOf } from "./previews.ts";

const MOST_ADDRESSES = 100;

/** By operator, the members of its values that hold the address and the contents. */
const MEMBERS = new Map([
  ["osc-in", ["address", "args"]],
  ["mqtt-in", ["topic", "payload"]],
]);

type Table = Map<string, { count: number; value: unknown }>;

/** Lists the OSC addresses and MQTT topics that have come in. */
export class Addresses {
  private readonly tables = new Map<string, Table>();
  private subscriptions: Cancel[] = [];
  private run: RunHandle | undefined;

  /** Follows a new run, or an edit. */
  follow(run: RunHandle): void {
    const former = new Map(run === this.run ? this.tables : []);
    const cancels = this.subscriptions;
    this.run = run;
    this.tables.clear();
    this.subscriptions = run.workflow.nodes.flatMap((node) => {
      const [nameMember, valueMember] = MEMBERS.get(node.use ?? "") ?? [];
      if (!nameMember || !valueMember) return [];
      const table: Table = former.get(node.name) ?? new Map();
      this.tables.set(node.name, table);
      const note = (message: unknown): void => {
        const address = String(ownMember(message, nameMember));
        const count = table.get(address)?.count ?? 0;
        if (count === 0 && table.size === MOST_ADDRESSES) table.delete(table.keys().next().value as string);
        table.set(address, { count: count + 1, value: ownMember(message, valueMember) });
      };
      return portNamesOf(node).map((port) => run.subscribe(`${node.name}.${port}`, note));
    });
    for (const cancel of cancels) cancel();
  }

  rowsOf(node: string, scrub: (text: string) => string): AddressRow[] | undefined {
    const table = this.tables.get(node);
    if (!table) return undefined;
    return [...table].map(([address, { count, value }]) => ({
      address: previewOf(address, scrub) as string,
      count,
      value: previewOf(value, scrub),
    }));
  }
}
