import { MistakeError } from "../../core/errors.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { suggest } from "../../core/suggest.ts";
import type { Micros } from "../../core/time.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { type HeaderStamper, Outlet } from "./outlet.ts";

/** The ports that a node's operator has under any of its behaviors. */
export function portNamesOf({ operator, behaviors }: WorkflowNode): string[] {
  const named = behaviors.flatMap(({ params }) => Object.keys(operator?.ports?.(params) ?? {}));
  return [...new Set([MAIN_PORT, ...named])];
}

/** An operator's outlets, which share their progress. */
export class Ports {
  readonly main: Outlet;
  private readonly outlets = new Map<string, Outlet>();
  private readonly stamper: HeaderStamper | undefined;

  constructor(names: readonly string[], stamper?: HeaderStamper) {
    this.stamper = stamper;
    this.add(names);
    this.main = this.named(MAIN_PORT);
  }

  add(names: readonly string[]): void {
    for (const name of names) if (!this.outlets.has(name)) this.outlets.set(name, new Outlet(this.stamper));
  }

  named(port: string): Outlet {
    const outlet = this.outlets.get(port);
    if (outlet) return outlet;
    throw new MistakeError({
      message: `There is no port "${port}".`,
      hint: suggest(port, [...this.outlets.keys()]),
    });
  }

  advance(time: Micros): void {
    for (const outlet of this.outlets.values()) outlet.advance(time);
  }

  rewind(time: Micros): void {
    for (const outlet of this.outlets.values()) outlet.rewind(time);
  }

  end(): void {
    for (const outlet of this.outlets.values()) outlet.end();
  }

  counts(): Record<string, number> {
    return Object.fromEntries([...this.outlets].map(([name, outlet]) => [name, outlet.sent]));
  }
}
