import { wallTimeOf } from "../../core/clock.ts";
import type { Context, ObjectHeader } from "../../core/context.ts";
import { mixHash } from "../../core/hash.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { changeHeader, describeObject } from "../channel/headers.ts";
import type { Outlet } from "../channel/outlet.ts";
import type { Ports } from "../channel/ports.ts";
import type { KeyTable } from "./key-table.ts";
import { BaseContext, type ContextSource } from "./node-context.ts";

export interface CallHost extends ContextSource {
  readonly resource: unknown;
  readonly keys: KeyTable;
  readonly ports: Ports;
  /** Tells this node's ids from those that another derives from the same cause. */
  readonly salt: number;
  setTimer(header: Header, time: Micros | undefined): void;
}

/** One call of an operator, and its context. Synchronous calls all reuse one. */
export class Call
  extends BaseContext
  implements Context<CallHost["params"], Record<string, unknown>, unknown>
{
  /** Objects emitted or dropped so far. */
  outcomes = 0;
  /** Until the operator has returned, or its promise has settled. */
  running = false;
  /** While later nodes run within its `emit`. */
  isEmitting = false;
  /** Results that must wait for those of earlier calls. */
  heldBack: (() => void)[] | undefined = undefined;
  /** Progress that came after this object, and leaves after its results. */
  progressAfter: Micros = -Infinity;
  /** Set while this call is being timed. What is spent downstream within `emit` is not its own. */
  timing: { readonly start: Micros; downstream: Micros } | undefined = undefined;
  private readonly host: CallHost;
  private object = { value: undefined as unknown, cause: undefined as unknown as Header };
  private boundEmit: Context["emit"] | undefined = undefined;

  constructor(host: CallHost) {
    super(host);
    this.host = host;
  }

  get value(): unknown {
    return this.object.value;
  }

  get cause(): Header {
    return this.object.cause;
  }

  /** Whether its result may leave at once, with the cause's own header. */
  get isUntouched(): boolean {
    return this.outcomes === 0 && this.heldBack === undefined;
  }

  get time(): Micros {
    return this.cause.time;
  }

  get wallTime(): Micros {
    return this.host.live ? wallTimeOf(this.cause, this.host.clock) : this.cause.time;
  }

  get key(): string | undefined {
    return this.cause.key;
  }

  get header(): ObjectHeader {
    return describeObject(this.value, this.cause, this.host.clock.now());
  }

  get state(): Record<string, unknown> {
    return this.host.keys.use(this.cause).state;
  }

  set state(state: Record<string, unknown>) {
    this.host.keys.use(this.cause).state = state;
  }

  get resource(): unknown {
    return this.host.resource;
  }

  get emit(): Context["emit"] {
    this.boundEmit ??= (value, port) => this.emitByName(value, port);
    return this.boundEmit;
  }

  get setTimer(): Context["setTimer"] {
    return (time) => this.host.setTimer(this.cause, time);
  }

  override get drop(): Context["drop"] {
    return (reason, message) => {
      this.outcomes++;
      this.host.log.drop(reason, message);
    };
  }

  /** V8 pays for each new value that is stored in an old object, so the holder of a call's object is kept young. */
  renew(): void {
    this.object = { value: this.value, cause: this.cause };
  }

  begin(value: unknown, cause: Header): void {
    const { object } = this;
    object.value = value;
    object.cause = cause;
    this.outcomes = 0;
    this.running = true;
  }

  send(outlet: Outlet, value: unknown): void {
    const index = this.outcomes++;
    const header = index === 0 ? this.cause : this.headerOfExtra(index);
    if (this.heldBack) this.holdBack(outlet, value, header);
    else outlet.push(value, header);
  }

  private holdBack(outlet: Outlet, value: unknown, header: Header): void {
    this.heldBack?.push(() => outlet.push(value, header));
  }

  private headerOfExtra(index: number): Header {
    return changeHeader(this.cause, { id: mixHash(this.cause.id, this.host.salt + index), trace: undefined });
  }

  private emitByName(value: unknown, port: string | undefined): void {
    if (value === undefined) return;
    const { ports, clock, log } = this.host;
    if (!this.running) {
      // Its time and its place in the order are gone, and a throw from a stray callback would end the process.
      const advice = "Return a promise that settles after the last emit, or use a timer.";
      log.drop("emitted-late", `The operator emitted after its call had ended. ${advice}`);
      return;
    }
    const start = this.timing ? clock.now() : 0;
    const outlet = port === undefined ? ports.main : ports.named(port);
    this.isEmitting = true;
    this.send(outlet, value);
    this.isEmitting = false;
    if (this.timing) this.timing.downstream += clock.now() - start;
  }
}
