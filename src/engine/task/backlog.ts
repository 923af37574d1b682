import { Deque } from "../../core/deque.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import { formatDuration, type Micros } from "../../core/time.ts";
import type { QueueSettings } from "../../workflow/graph.ts";
import type { Environment } from "./environment.ts";
import type { NodeLog } from "./node-log.ts";

export interface Waiting {
  readonly value: unknown;
  readonly header: Header;
}

interface Entry extends Waiting {
  readonly bytes: number;
  readonly queuedAt: Micros;
  /** The progress that had come before this object did. */
  progress: Micros;
}

/** Objects that wait for an operator, within the node's bounds and by its overflow policy. */
export class Backlog {
  private readonly entries = new Deque<Entry>();
  settings: QueueSettings;
  /** Set while load is being shed: how long an object may wait, unless the queue blocks. */
  shedAfter: Micros | undefined;
  private readonly environment: Environment;
  private readonly log: NodeLog;
  private bytes = 0;
  private holding = false;

  constructor(settings: QueueSettings, environment: Environment, log: NodeLog) {
    this.settings = settings;
    this.environment = environment;
    this.log = log;
  }

  private get blocks(): boolean {
    return this.environment.mode === "recorded" || this.settings.overflow === "block";
  }

  private get maxAge(): Micros | undefined {
    return this.environment.mode === "recorded" ? undefined : this.settings.maxAge;
  }

  get length(): number {
    return this.entries.length;
  }

  add(value: unknown, header: Header, progress: Micros): void {
    const bytes = sizeOf(value);
    this.dropStale();
    while (!this.blocks && this.length > 0 && !this.fits(1, bytes)) {
      const { overflow } = this.settings;
      this.log.drop("overflow", `It cannot keep up, and its queue is full (${overflow}).`);
      if (overflow === "drop-newest") return;
      this.remove();
    }
    const queuedAt = this.environment.mode === "recorded" ? 0 : this.environment.clock.now();
    this.entries.push({ value, header, bytes, queuedAt, progress });
    this.bytes += bytes;
    if (this.blocks && !this.holding && !this.fits(1, 1)) {
      this.holding = true;
      this.environment.pressure.hold();
    }
  }

  /** The oldest object that is still fresh, left in the queue. */
  peek(): Readonly<Entry> | undefined {
    this.dropStale();
    return this.entries.at(0);
  }

  remove(): void {
    this.bytes -= this.entries.shift()?.bytes ?? 0;
    // Waiting until it is half empty spares the sensors a stop and a start for each object.
    if (this.holding && this.fits(this.length, this.bytes)) {
      this.holding = false;
      this.environment.pressure.release();
    }
  }

  forgetProgress(): void {
    for (const entry of this.entries) entry.progress = -Infinity;
  }

  contents(): (Waiting & { readonly progress: Micros })[] {
    return [...this.entries].map(({ value, header, progress }) => ({ value, header, progress }));
  }

  private fits(objects: number, bytes: number): boolean {
    return this.length + objects <= this.settings.size && this.bytes + bytes <= this.settings.bytes;
  }

  private dropStale(): void {
    const { maxAge, shedAfter } = this;
    while (maxAge !== undefined && this.hasWaited(maxAge)) {
      this.log.drop("too-old", `It cannot keep up: objects waited over ${formatDuration(maxAge)}.`);
      this.remove();
    }
    // The newest stays, so that results still come.
    while (shedAfter !== undefined && !this.blocks && this.length > 1 && this.hasWaited(shedAfter)) {
      this.log.drop("shed", "No plan can keep up, so it drops the objects that would miss the delay goal.");
      this.remove();
    }
  }

  private hasWaited(span: Micros): boolean {
    return (this.entries.at(0)?.queuedAt ?? Infinity) < this.environment.clock.now() - span;
  }
}
