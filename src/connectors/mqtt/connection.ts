import type { MqttClient } from "mqtt";
import type { NodeContext } from "../../core/context.ts";
import { FaultError } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { type Attempt, keepConnected, type Reporter } from "../reconnection.ts";
import { Call, type DialOptions, optionsOf } from "./dial.ts";
import { Outbox } from "./outbox.ts";
import type { BrokerParams } from "./params.ts";
import { Presence, uncountedAuthor, type Will, willOf } from "./presence.ts";
import { type Subscriber, Subscriptions } from "./subscriptions.ts";

/** One node's use of a connection. */
export interface Member {
  readonly context: NodeContext<BrokerParams>;
  readonly subscriber?: Subscriber | undefined;
  /** Runs each time that the broker is reached, and at once if it has been. */
  onConnect?(): void;
  /** Runs before it leaves, while it can still publish. */
  onLeave?(): Promise<void>;
}

/** A connection to a broker, kept up for as long as it has members. */
export class Connection {
  readonly outbox = new Outbox();
  readonly subscriptions = new Subscriptions(() => this.showStatus());
  readonly members = new Set<Member>();
  /** It has failed for good, and takes no new members. */
  hasFailed = false;
  private readonly url: string;
  private readonly live: boolean;
  private readonly options: DialOptions;
  private readonly author = uncountedAuthor((message) => [...this.members][0]?.context.warn(message));
  private will: Will | undefined;
  private presence: Presence | undefined;
  private started: Promise<() => void> | undefined;
  private attempt: Attempt | undefined;
  private call: Call | undefined;
  /** Settles when the latest call has got through or failed. */
  private dialled: Promise<void> = Promise.resolve();
  private isOnline = false;
  private status: string | undefined;
  private lastWarning = "";

  constructor({ params, live }: NodeContext<BrokerParams>) {
    this.url = params.url;
    this.live = live;
    this.options = optionsOf(params);
    if (params.will) this.proposeWill(willOf(params.will));
  }

  /** A will is added by connecting again, in which time a listener would miss messages. */
  canCarry({ topic }: Will): boolean {
    if (this.will) return this.will.topic === topic;
    return !this.isOnline || [...this.members].every(({ subscriber }) => !subscriber);
  }

  /** Gives the connection's will, which is this one unless it had another. */
  proposeWill(will: Will): Will {
    if (this.will) return this.will;
    this.will = will;
    if (will.birth !== undefined) this.presence = new Presence(will, this, this.author);
    if (this.isOnline) this.redial();
    return will;
  }

  /** Settles after the first attempt, and throws if the broker refused it or the member's filters. */
  async join(member: Member): Promise<void> {
    const { context, subscriber } = member;
    this.members.add(member);
    if (subscriber) this.subscriptions.add(subscriber);
    if (this.isOnline) member.onConnect?.();
    else if (this.status) context.warn(this.lastWarning);
    this.started ??= keepConnected(this.reporter(), this.url, (attempt) => {
      this.attempt = attempt;
      this.dial();
    });
    await this.started;
    if (!this.status) await this.settled();
    this.showStatus();
    const refusal = subscriber && this.subscriptions.refusalOf(subscriber);
    if (refusal) throw new FaultError("connection-failed", hidePasswords(`${this.url}: ${refusal}`));
    if (this.isOnline) context.note(hidePasswords(`connected to ${this.url}`));
  }

  /** Says whether the broker is there, once it has answered all that was asked. */
  async settled(): Promise<boolean> {
    for (let dialled: unknown; dialled !== this.dialled; ) {
      dialled = this.dialled;
      await dialled;
      await this.subscriptions.answered();
    }
    return this.isOnline;
  }

  async close(): Promise<void> {
    const stop = await this.started?.catch(() => undefined);
    stop?.();
    this.attempt = undefined;
    this.presence?.withdraw();
    await this.outbox.flush();
    this.detach(false);
    await this.call?.end();
  }

  /** Tells every member what it would hear from a connection of its own. */
  private reporter(): Reporter {
    const tell = (action: (context: NodeContext<unknown>) => void): void => {
      for (const { context } of [...this.members]) action(context);
    };
    return {
      live: this.live,
      note: (message) => tell((context) => context.note(message)),
      warn: (message) => {
        this.lastWarning = message;
        tell((context) => context.warn(message));
      },
      setStatus: (status) => {
        this.status = status;
        this.showStatus();
      },
      fail: (error) => {
        this.hasFailed = true;
        tell((context) => context.fail(error));
      },
    };
  }

  private showStatus(): void {
    for (const { context, subscriber } of this.members) {
      const refusal = subscriber && this.subscriptions.refusalOf(subscriber);
      if (refusal) context.warn(refusal);
      context.setStatus(refusal ? "refused" : this.status);
    }
  }

  private dial(): void {
    const { attempt, will } = this;
    if (!attempt) return;
    let done = (): void => {};
    const options = {
      ...this.options,
      will: will && { ...will, payload: Buffer.from(will.payload), qos: 1 as const },
    };
    const call = new Call(options, {
      onConnect: (client) => {
        done();
        if (will !== this.will) return this.redial();
        this.attach(client);
        void this.subscriptions.answered().then(() => this.call === call && this.isOnline && attempt.up());
      },
      onLost: (cause, { refused, isHangUp }) => {
        done();
        this.detach(isHangUp);
        attempt.lost(cause, refused);
      },
    });
    this.call = call;
    this.dialled = new Promise((resolve) => {
      done = resolve;
    });
  }

  /** A will can be given only when connecting. */
  private redial(): void {
    const { call } = this;
    this.isOnline = false;
    this.dialled = this.outbox.flush().then(async () => {
      // If it was lost meanwhile, the next attempt has the will.
      if (call?.isOver) return;
      this.detach(false);
      await call?.end();
      this.dial();
    });
  }

  private attach(client: MqttClient): void {
    this.isOnline = true;
    this.subscriptions.attach(client);
    // Before the outbox is online, so that these replace what it holds for their topics.
    for (const member of this.members) member.onConnect?.();
    this.presence?.announce();
    this.outbox.attach(client);
  }

  private detach(isHangUp: boolean): void {
    this.isOnline = false;
    this.subscriptions.detach();
    this.outbox.detach(isHangUp);
  }
}
