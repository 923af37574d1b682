import { Deque } from "../../core/deque.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { flawIn } from "../../core/plain-data.ts";
import { sizeOf } from "../../core/size.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import { changeHeader } from "../../engine/channel/headers.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import type { SensorTask } from "../../engine/sensors/sensor-task.ts";
import { pack } from "../channel/batch.ts";
import type { Outbox } from "../channel/outbox.ts";
import { timeToSend } from "../checkpoint/passage.ts";
import type { LinksHost } from "../run/links-host.ts";
import type { Body, Log } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import type { LogEntry } from "./log-copy.ts";
import { entriesOf, TRAIL } from "./log-copy.ts";

/** Frames are not logged: copying each to other peers would cost more than all the rest. */
const LARGEST_OBJECT = 64 * 2 ** 10;
/** An object goes on when the first backup answers, so a frozen one holds nothing up. */
const BACKUPS = 2;
const HEARTBEAT = SECOND;
const UNNEEDED_HEARTBEAT = 10 * SECOND;
/** With this many objects waiting for a backup, the sensor is asked to pause. */
const MOST_WAITING = 10_000;

interface Logged extends LogEntry {
  /** Where it stands in each channel that carries it. */
  readonly places: readonly (readonly [Outbox, number])[];
}

interface Backup {
  sent: number;
  confirmed: number;
  sentAt: Micros;
  /** When it was first sent what it has yet to confirm. */
  waitingSince: Micros | undefined;
  /** It lacks the sensor's newest state. */
  isStale?: boolean;
}

/**
 * Copies a live sensor's objects to other peers before any node sees them. So whatever an object has caused, the
 * sensor's next owner can send it again, and the nodes come to the same state again.
 *
 * - Positions count objects from 0, and `head <= floor <= safe <= tail`. Objects before `safe` may go on. Those before
 *   `floor` are covered by their readers' checkpoints.
 * - With no backup to be had, objects go on at once, unless this peer is cut off and another may take over.
 */
export class SourceLog {
  private readonly context: RunContext;
  private readonly sensor: SensorTask;
  private readonly epoch: number;
  private readonly host: LinksHost;
  private readonly outboxes: () => readonly Outbox[];
  private readonly entries = new Deque<Logged>();
  private readonly backups = new Map<PeerId, Backup>();
  private readonly tapped = new Set<string>();
  private head = 0;
  private floor = 0;
  private safe = 0;
  private sentState: unknown;
  private isFlushing = false;
  private isHolding = false;
  private isClosed = false;
  /** Whether objects are copied. If not, one backup is still told the sensor's state and counts. */
  private isNeeded = true;

  constructor(
    context: RunContext,
    sensor: SensorTask,
    epoch: number,
    host: LinksHost,
    outboxes: () => readonly Outbox[],
  ) {
    this.context = context;
    this.sensor = sensor;
    this.epoch = epoch;
    this.host = host;
    this.outboxes = outboxes;
  }

  /** Whether every backup that answers has all of it. */
  get isCurrent(): boolean {
    return [...this.backups.values()].every(
      ({ waitingSince, confirmed }) => waitingSince === undefined && confirmed >= this.tail,
    );
  }

  private get tail(): number {
    return this.head + this.entries.length;
  }

  /** Must come before the outboxes connect, so that it sees each object first. */
  tapPorts(ports: readonly string[]): void {
    for (const port of ports) {
      if (this.tapped.has(port)) continue;
      const outlet = this.sensor.outlet(port);
      this.tapped.add(port);
      outlet.connect(tapOf((value, header) => this.add({ value, header, port, progress: outlet.progress })));
    }
  }

  /** Carries an earlier owner's log on, and sends again what nodes may still need of it. */
  resume(log: Log): void {
    const { sensor } = this;
    for (const [index, entry] of entriesOf(log).entries()) {
      if (log.from + index < log.floor) {
        this.entries.push({ ...entry, places: [] });
        this.floor = this.safe = this.tail;
      } else if (this.tapped.has(entry.port)) {
        sensor.ports.advance(entry.progress);
        sensor.outlet(entry.port).push(entry.value, changeHeader(entry.header, { trace: undefined }));
      }
    }
    for (const outbox of this.outboxes()) outbox.replayed = outbox.tail;
  }

  tick(): void {
    const { backups, context, sensor } = this;
    const isElsewhere = (node: string): boolean =>
      (context.state.ownerOf(node)?.peer ?? context.self) !== context.self;
    // No log is needed if no other peer can run the sensor and all its readers are elsewhere: they outlive this peer
    // with what they took, and nobody could send the rest.
    this.isNeeded =
      context.hasRival(sensor.name) || !context.graph.outputs(sensor.name).every(({ to }) => isElsewhere(to));
    const peers = this.host.quorum.backups().slice(0, this.isNeeded ? BACKUPS : 1);
    const now = context.clock.now();
    for (const peer of backups.keys()) if (!peers.includes(peer)) backups.delete(peer);
    for (const peer of peers) {
      context.contacts.watch(peer);
      const backup = backups.get(peer) ?? {
        sent: 0,
        confirmed: 0,
        sentAt: -Infinity,
        waitingSince: undefined,
      };
      backups.set(peer, backup);
      if (
        now - (backup.waitingSince ?? now) <=
        context.contacts.retryAfter(peer) + timeToSend(undefined, context.backlog(peer))
      )
        continue;
      Object.assign(backup, { sent: backup.confirmed, sentAt: -Infinity, waitingSince: undefined });
    }
    this.flush();
  }

  onLogged({ node, epoch, to }: Body<"route.logged">, from: PeerId): void {
    const backup = this.backups.get(from);
    if (!backup || node !== this.sensor.name || epoch !== this.epoch || to > this.tail) return;
    if (to >= backup.sent) backup.waitingSince = undefined;
    backup.confirmed = to;
    this.letGo(to);
    if (backup.sent < this.tail) this.flush();
  }

  close(): void {
    this.isClosed = true;
  }

  private add(entry: LogEntry): void {
    if (this.isClosed || !this.isNeeded || sizeOf(entry.value) > LARGEST_OBJECT) return;
    const places = this.outboxes().flatMap((outbox) =>
      outbox.channel.port === entry.port ? [[outbox, outbox.tail] as const] : [],
    );
    for (const [outbox, position] of places) outbox.heldFrom = Math.min(outbox.heldFrom, position);
    this.entries.push({ ...entry, places });
    if (!this.isHolding && this.tail - this.safe > MOST_WAITING) {
      this.isHolding = true;
      this.sensor.environment.pressure.hold();
    }
    if (this.isFlushing) return;
    this.isFlushing = true;
    this.context.clock.defer(() => {
      this.isFlushing = false;
      this.flush();
    });
  }

  private flush(): void {
    const { context, sensor, backups } = this;
    if (this.isClosed) return;
    const hasRival = context.hasRival(sensor.name);
    if (backups.size === 0 && (!hasRival || this.host.quorum.holds)) this.letGo(this.tail);
    const isCovered = ({ places }: Logged): boolean =>
      places.every(([outbox, position]) => outbox.hasReleased(position + 1));
    while (this.floor < this.safe && isCovered(this.entries.at(this.floor - this.head) as Logged))
      this.floor++;
    for (; this.head < this.floor && this.entries.length > TRAIL; this.head++) this.entries.shift();
    const heartbeat = this.isNeeded ? HEARTBEAT : UNNEEDED_HEARTBEAT;
    const hasNewState = sensor.memory.state !== this.sentState;
    const now = context.clock.now();
    this.sentState = sensor.memory.state;
    for (const [peer, backup] of backups) {
      // What comes while it waits for an answer shares the next message.
      backup.isStale ||= hasNewState;
      if (backup.waitingSince !== undefined) continue;
      if (backup.sent >= this.tail && !backup.isStale && now - backup.sentAt < heartbeat) continue;
      this.send(peer, Math.max(backup.sent, this.head));
      Object.assign(backup, { sent: this.tail, sentAt: now, waitingSince: now, isStale: false });
    }
  }

  private send(peer: PeerId, from: number): void {
    const { context, sensor, epoch, floor } = this;
    const entries = Array.from(
      { length: this.tail - from },
      (_, index) => this.entries.at(from - this.head + index) as Logged,
    );
    const post = (): void => {
      const { version, operator } = this.host.made(sensor.node);
      const about = {
        counts: sensor.stats(),
        memory: { ...sensor.memory },
        at: sensor.clock.now(),
        version,
        operator,
      };
      const log = {
        epoch,
        from,
        floor,
        batch: pack(entries),
        ports: entries.map(({ port }) => port),
        ...about,
      };
      context.post(peer, "route.log", { node: sensor.name, log });
    };
    try {
      post();
    } catch (error) {
      // Its channel counts a value that cannot be sent. Anything else is the sensor's own state.
      const flawed = entries.filter(({ value }) => flawIn(value) !== undefined);
      for (const entry of flawed) Object.assign(entry, { value: null, port: "" });
      if (flawed.length > 0) this.send(peer, from);
      else
        context.run.fail(
          sensor.node,
          new FaultError("unsendable", `Its state must be plain data: ${messageOf(error)}`),
          false,
        );
    }
  }

  private letGo(to: number): void {
    if (to <= this.safe) return;
    this.safe = to;
    const held = new Map(this.outboxes().map((outbox) => [outbox, Infinity]));
    for (let next = this.tail - 1; next >= to; next--) {
      for (const [outbox, position] of this.entries.at(next - this.head)?.places ?? [])
        held.set(outbox, position);
    }
    for (const [outbox, from] of held) outbox.release(from);
    if (!this.isHolding || this.tail - to > MOST_WAITING) return;
    this.isHolding = false;
    this.sensor.environment.pressure.release();
  }
}
