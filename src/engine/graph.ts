import { MistakeError } from "../core/errors.ts";
import { type Inlet, MAIN_PORT } from "../core/stream.ts";
import { suggest } from "../core/suggest.ts";
import type { Outlet } from "./channel/outlet.ts";
import type { SensorTask } from "./sensors/sensor-task.ts";
import { ProcessorTask } from "./task/processor-task.ts";

export type Part = SensorTask | ProcessorTask;

/** A workflow's running nodes, and the edges between them. */
export class Graph {
  parts: readonly Part[] = [];
  processors: readonly ProcessorTask[] = [];
  private byName = new Map<string, Part>();
  private edges: (readonly [Outlet, Inlet])[] = [];
  private readonly onEnded: () => void;

  constructor(onEnded: () => void) {
    this.onEnded = onEnded;
  }

  find(name: string): Part | undefined {
    return this.byName.get(name);
  }

  part(name: string): Part {
    const part = this.find(name);
    if (part) return part;
    throw new MistakeError({
      message: `There is no node "${name}".`,
      hint: suggest(name, [...this.byName.keys()]),
    });
  }

  /** Makes these the parts, and wires them as their nodes say. */
  arrange(parts: readonly Part[]): void {
    const added = parts.filter((part) => part !== this.find(part.node.name));
    this.parts = parts;
    this.processors = parts.filter((part) => part instanceof ProcessorTask);
    this.byName = new Map(parts.map((part) => [part.node.name, part]));
    for (const [outlet, inlet] of this.edges) outlet.disconnect(inlet);
    this.edges = this.processors.flatMap(({ node, inlets }) =>
      node.inputs.map(
        (input, index) => [this.part(input.node).outlet(input.port), inlets[index] as Inlet] as const,
      ),
    );
    for (const [outlet, inlet] of this.edges) outlet.connect(inlet);
    for (const { node, environment } of this.processors) {
      const forward = node.inputs.filter((input) => !input.feedback);
      environment.pressure.setUpstream(forward.map((input) => this.part(input.node).environment.pressure));
    }
    for (const part of added) part.outlet(MAIN_PORT).whenEnded(() => this.noteEnd());
  }

  private noteEnd(): void {
    // From the back, since the last nodes end last.
    if (!this.parts.findLast((part) => !part.outlet(MAIN_PORT).ended)) this.onEnded();
  }
}
