import { ownMember } from "../../core/value-path.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import type { Engine } from "../../engine/engine.ts";
import type { Part } from "../../engine/graph.ts";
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
  private readonly tables = new WeakMap<Part, Table>();
  private engine: Engine | undefined;

  /** Starts on the nodes that it has not seen yet. */
  follow(engine: Engine): void {
    this.engine = engine;
    for (const part of engine.graph.parts) {
      const [nameMember, valueMember] = MEMBERS.get(part.node.use ?? "") ?? [];
      if (!nameMember || !valueMember || this.tables.has(part)) continue;
      const table: Table = new Map();
      this.tables.set(part, table);
      const tap = tapOf((message) => {
        const address = String(ownMember(message, nameMember));
        const count = table.get(address)?.count ?? 0;
        if (count === 0 && table.size === MOST_ADDRESSES) table.delete(table.keys().next().value as string);
        table.set(address, { count: count + 1, value: ownMember(message, valueMember) });
      });
      for (const port of portNamesOf(part.node)) part.outlet(port).connect(tap);
    }
  }

  rowsOf(node: string, scrub: (text: string) => string): AddressRow[] | undefined {
    const part = this.engine?.graph.find(node);
    const table = part && this.tables.get(part);
    if (!table) return undefined;
    return [...table].map(([address, { count, value }]) => ({
      address: previewOf(address, scrub) as string,
      count,
      value: previewOf(value, scrub),
    }));
  }
}
