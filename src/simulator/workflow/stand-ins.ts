import type { PeerId } from "../../cluster/substrate.ts";
import type { Clock } from "../../core/clock.ts";
import type { ProcessorSpec, SensorSpec } from "../../core/operator.ts";
import type { Micros } from "../../core/time.ts";
import { control } from "../../operators/control.ts";
import type { Workflow } from "../../workflow/graph.ts";

export interface Row {
  readonly time: Micros;
  readonly value: unknown;
}

/** What an actuator was given. */
export interface Delivered extends Row {
  readonly id: number;
  readonly key: string | undefined;
  /** Since the object entered the workflow, by the workflow's clock. */
  readonly delayMs: number;
}

export interface Arrival extends Delivered {
  /** The true time. */
  readonly at: Micros;
  readonly peer: PeerId;
}

type Note = (node: string, delivered: Delivered) => void;

/** An actuator that only notes what it is given. */
export function collectorOf(note: Note): ProcessorSpec {
  return {
    role: "actuator",
    process: (value, { node, header: { id, time, key, delay } }) =>
      note(node, { id, time, key, value, delayMs: delay }),
  };
}

/** The same workflow, with actuators that touch nothing. */
export function withCollectors(workflow: Workflow, note: Note): Workflow {
  const collector = collectorOf(note);
  const nodes = workflow.nodes.map((node) =>
    node.operator?.role === "actuator" && node.operator !== control
      ? { ...node, operator: collector, thread: "main" as const }
      : node,
  );
  return { ...workflow, nodes };
}

export function recordedSensor(rows: readonly Row[]): SensorSpec {
  return {
    role: "sensor",
    read: () => [{ times: rows.map(({ time }) => time), values: rows.map(({ value }) => value) }],
  };
}

/**
 * A live sensor that senses each row when `world` reaches its time, and stamps it by the workflow's clock. Rows
 * whose time has passed when it opens are missed. It ends after the last.
 */
export function liveSensor(rows: readonly Row[], world: Clock): SensorSpec {
  return {
    role: "sensor",
    listen({ clock, emit, end, onClose }) {
      let next = rows.findIndex(({ time }) => time >= world.now());
      let cancel = (): void => {};
      const awaitNext = (): void => {
        const row = rows[next++];
        if (!row) {
          end();
          return;
        }
        // By way of the peer's own clock, so that a dead or frozen peer senses nothing.
        cancel = world.at(row.time, () =>
          clock.defer(() => {
            emit(row.value);
            awaitNext();
          }),
        );
      };
      onClose(() => {
        cancel();
        next = rows.length;
      });
      awaitNext();
    },
  };
}
