import type { Clock } from "./clock.ts";
import type { Params } from "./params.ts";
import type { Stamp } from "./stream.ts";
import type { Micros } from "./time.ts";

/** What every operator is given, from when it opens. */
export interface NodeContext<P = Params> {
  readonly node: string;
  /** The workflow's name, which is the same on every peer. */
  readonly workflow: string;
  readonly params: P;
  readonly clock: Clock;
  /** Whether objects come as they happen (live or paced), so that output should not be held back. */
  readonly live: boolean;
  /** Tells the user something, such as where a socket listens. The same text is said once. */
  note(message: string): void;
  /** Tells the user of a trouble that the node lives through. Repeats are thinned out. */
  warn(message: string): void;
  /** Counts one lost object under `reason`, a word such as `unreadable`, and warns with `message`. */
  drop(reason: string, message?: string): void;
  /** Shows a word such as `stale` or `offline` beside the node, until it is called with none. */
  setStatus(status?: string): void;
  /** False while another peer may have taken this actuator over. Ask before acting from a timer of your own. */
  mayAct(): boolean;
  /** Ends the whole run with this error. */
  fail(error: unknown): void;
}

/** An object's header as operators and programs see it. */
export interface ObjectHeader {
  readonly id: number;
  readonly time: Micros;
  readonly key: string | undefined;
  readonly source: string;
  /** The value's size in bytes, roughly. */
  readonly size: number;
  readonly precision: number;
  /** On a fused object, the precision of each member by input name. */
  readonly memberPrecision: Readonly<Record<string, number>> | undefined;
  /** Milliseconds since it entered the workflow. */
  readonly delay: number;
  /** Spent on it so far, by the rules of the behaviors that it passed. */
  readonly resource: number;
  readonly trace: readonly Stamp[] | undefined;
}

/** What a filter or an actuator is given with each object. It is reused: keep its members, not itself. */
export interface Context<P = Params, State = Record<string, unknown>, Resource = undefined>
  extends NodeContext<P> {
  /** The object's time, or the timer's. Setting the machine's clock does not move it, so measure spans by this. */
  readonly time: Micros;
  /** The same instant by the wall clock, for a stamp that leaves the workflow. */
  readonly wallTime: Micros;
  readonly key: string | undefined;
  readonly header: ObjectHeader;
  /** Plain data, kept per key and empty at first. It is what survives a failover or a restart. */
  state: Partial<State>;
  /** What `open` returned. */
  readonly resource: Resource;
  /** Sends a value on, with this object's time and key, by the main port unless one is named. */
  emit(value: unknown, port?: string): void;
  /**
   * Sets this key's one timer, in the objects' own time, or clears it. `onTimer` runs once nothing earlier
   * than `time` can come, and so before an object at that very time.
   */
  setTimer(time: Micros | undefined): void;
}

/** Rows of recorded input. Times never fall, within a batch or from one to the next. */
export interface Batch {
  readonly times: ArrayLike<Micros>;
  readonly values: readonly unknown[];
  /** Each row's port, where the sensor has several. */
  readonly ports?: readonly string[];
  /** The share of the input read so far, from 0 to 1, where that is known. */
  readonly share?: number;
}

export interface SensorContext<P = Params> extends NodeContext<P> {
  /** Registers what to do when the sensor stops, for whatever reason. */
  onClose(cleanUp: () => void | Promise<void>): void;
}

export interface LiveSensorContext<P = Params> extends SensorContext<P> {
  /**
   * Sends a value into the workflow, stamped now unless `time` is given. False means that a `block` queue is
   * full: a sensor that can pause should do so until `ready` settles.
   */
  emit(value: unknown, time?: Micros, port?: string): boolean;
  ready(): Promise<void>;
  /** Plain data that outlasts a failover, and a restart with saved state. Assign to it to change it. */
  state: unknown;
  /** How far it has come in its source, for a peer that takes it over. Assign plain data to it before each `emit`. */
  position: unknown;
  /** Says that nothing more will come. */
  end(): void;
}
