import { isDeepStrictEqual } from "node:util";
import type { LiveSensorContext } from "../../core/context.ts";
import { suggest } from "../../core/suggest.ts";
import { MILLISECOND } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import { viewOf } from "../monitor/view.ts";
import { type Control, describeValues, holdsValue, valueFor, wrapped } from "./controls.ts";
import type { Display } from "./feed.ts";

/** No clock gives more, so a higher version would only block every later change. */
const HIGHEST_VERSION = 2 ** 46;

/** What a control shows. Of two copies the higher version is the later, and 0 is the workflow's own. */
export interface Entry {
  readonly value: unknown;
  readonly version: number;
}

export type Entries = Record<string, Entry>;

function readoutText({ digits, unit }: Control, value: unknown): string {
  if (value === null || value === undefined) return "";
  const text = typeof value === "number" && digits !== undefined ? value.toFixed(digits) : viewOf(value).text;
  return unit === undefined ? text : `${text} ${unit}`;
}

/** What all phones of a panel share, and what the workflow has been told of it. */
export class Board implements Display {
  readonly controls: ReadonlyMap<string, Control>;
  onChange: (control: Control) => void = () => {};
  private readonly context: Pick<LiveSensorContext, "emit" | "clock">;
  private readonly entries = new Map<string, Entry>();
  private isAnnounced = false;

  constructor(controls: ReadonlyMap<string, Control>, context: Board["context"]) {
    this.controls = controls;
    this.context = context;
    for (const { name, value } of this.heldControls()) this.entries.set(name, { value, version: 0 });
  }

  entriesOf(names: Iterable<string> = this.controls.keys()): Entries {
    return Object.fromEntries(
      [...names].flatMap((name) => {
        const entry = this.entries.get(name);
        return entry ? [[name, entry]] : [];
      }),
    );
  }

  /** The controls that have been moved. */
  moved(): Entries {
    return this.entriesOf([...this.entries].flatMap(([name, { version }]) => (version > 0 ? name : [])));
  }

  /** Tells the workflow of every value, once. From then on it is told of each change. */
  announce(): void {
    if (this.isAnnounced) return;
    this.isAnnounced = true;
    this.emit(this.heldControls());
  }

  /** Takes what is later in a copy from a file or a phone, as far as it suits today's controls. */
  merge(offered: unknown): void {
    const changed = this.heldControls().filter((control) => {
      const entry = ownMember(offered, control.name);
      const [value, version] = [valueFor(control, ownMember(entry, "value")), ownMember(entry, "version")];
      const before = this.entries.get(control.name) as Entry;
      if (value === undefined || typeof version !== "number") return false;
      if (!(version > before.version && version < HIGHEST_VERSION)) return false;
      this.put(control, { value, version });
      return !isDeepStrictEqual(value, before.value);
    });
    this.emit(changed);
  }

  /** A hand has moved a control, to a value that suits it. */
  move(control: Control, value: unknown): void {
    this.hold(control, value);
    this.emit([control]);
  }

  show(name: string, value: unknown): void {
    const control = this.controls.get(name);
    if (!control)
      throw new Error(`the panel has no control "${name}". ${suggest(name, [...this.controls.keys()])}`);
    if (control.type === "readout" || control.type === "cues") {
      this.recall(name, value);
      return;
    }
    if (!holdsValue(control)) throw new Error(`"${name}" is a ${control.type}, which shows no value`);
    const { min = 0, max = 1 } = control;
    const suited = valueFor(control, typeof value === "number" ? Math.min(Math.max(value, min), max) : value);
    if (suited === undefined) throw new Error(`"${name}" takes ${describeValues(control)}`);
    if (!isDeepStrictEqual(suited, this.entries.get(name)?.value)) this.hold(control, suited);
  }

  recall(name: string, value: unknown): void {
    const control = this.controls.get(name);
    if (control?.type !== "readout" && control?.type !== "cues") return;
    const text = readoutText(control, value);
    if (text !== this.entries.get(name)?.value) this.put(control, { value: text, version: 0 });
  }

  private heldControls(): Control[] {
    return [...this.controls.values()].filter(holdsValue);
  }

  private hold(control: Control, value: unknown): void {
    // The time orders changes that were made on different peers, and the count those of one whose clock is behind.
    const after = (this.entries.get(control.name) as Entry).version + 1;
    this.put(control, {
      value,
      version: Math.max(Math.floor(this.context.clock.now() / MILLISECOND), after),
    });
  }

  private put(control: Control, entry: Entry): void {
    this.entries.set(control.name, entry);
    this.onChange(control);
  }

  private emit(controls: readonly Control[]): void {
    if (!this.isAnnounced || controls.length === 0) return;
    const all = Object.fromEntries(
      this.heldControls().map(({ name }) => [name, this.entries.get(name)?.value]),
    );
    for (const control of controls)
      this.context.emit(wrapped(control, all[control.name]), undefined, control.name);
    this.context.emit(all);
  }
}
