import { MAIN_PORT } from "../../core/stream.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { isAnnotation } from "../keys.ts";
import { LIMITS } from "../limits.ts";
import type { Place } from "../place.ts";
import { describe } from "../read.ts";

/** An item of `from` in its long form. */
export interface Wire {
  readonly node: string;
  readonly [setting: string]: unknown;
}

/** Each item of an unchecked `from`, with the name that it gives its input. */
export function itemsOf(from: unknown, place: Place): { name: string; item: unknown; place: Place }[] {
  const nameOf = (item: unknown): string => String(wireOf(item)?.node.split(".")[0]);
  if (from === undefined) return [];
  if (Array.isArray(from)) return from.map((item, n) => ({ name: nameOf(item), item, place: place.at(n) }));
  if (!isRecord(from)) return [{ name: nameOf(from), item: from, place }];
  return Object.entries(from)
    .filter(([name, item]) => !isAnnotation(name) || wireOf(item))
    .map(([name, item]) => ({ name, item, place: place.at(name) }));
}

/** Nothing for an item that is malformed, which is left for the checker. */
export function wireOf(item: unknown): Wire | undefined {
  if (typeof item === "string") return { node: item };
  return typeof ownMember(item, "node") === "string" ? (item as Wire) : undefined;
}

/** The names that are no nodes of the flat workflow, but stand for some: each sub-workflow and each of its inputs. */
export class Aliases {
  /** By port. */
  readonly outputs = new Map<string, ReadonlyMap<string, string>>();
  readonly inputs = new Map<string, Wire>();
  /** By a sub-workflow's name, a sentence that names its file. */
  readonly files = new Map<string, string>();

  /** `wire.node` is a full name. */
  follow(wire: Wire, place: Place, steps = 0): Wire {
    if (steps > 4 * LIMITS.subWorkflowDepth) {
      place.report("This leads only to sub-workflows' inputs, and to no node.", "Read from a node.");
      return wire;
    }
    const [name = "", ...rest] = wire.node.split(".");
    const outer = this.inputs.get(name);
    if (outer)
      return this.follow({ ...outer, ...wire, node: [outer.node, ...rest].join(".") }, place, steps + 1);
    const ports = this.outputs.get(name);
    const port = rest.length > 0 ? rest.join(".") : MAIN_PORT;
    const node = ports?.get(port);
    if (ports && node === undefined) {
      const named = [...ports.keys()].filter((each) => each !== MAIN_PORT);
      if (port !== MAIN_PORT)
        place.report(
          `The node "${name}" has no port ${describe(port)}.`,
          `${suggest(port, named)} ${this.files.get(name)}`,
        );
      else
        place.report(
          `The sub-workflow of "${name}" has no "output".`,
          `Name one of its nodes as "output". ${this.files.get(name)}`,
        );
    }
    return node === undefined ? wire : this.follow({ ...wire, node }, place, steps + 1);
  }

  /** A `from` within the sub-workflow `prefix`, with flat names. Each input keeps its name. */
  rewire(from: unknown, prefix: string, place: Place): unknown {
    const items = itemsOf(from, place);
    const rewired = items.map(({ item, place: at }) => {
      const wire = wireOf(item);
      const followed = wire && this.follow({ ...wire, node: prefix + wire.node }, at);
      if (
        !followed ||
        (followed.node === wire.node && Object.keys(followed).length === Object.keys(wire).length)
      )
        return item;
      return Object.keys(followed).length === 1 ? followed.node : followed;
    });
    if (rewired.every((item, index) => item === items[index]?.item)) return from;
    if (typeof from === "string" && typeof rewired[0] === "string") return rewired[0];
    // Inputs that share a name can only be merged, and then their names do not matter.
    if (new Set(items.map(({ name }) => name)).size < items.length) return rewired;
    return Object.fromEntries(items.map(({ name }, index) => [name, rewired[index]]));
  }
}
