import type { Cancel } from "../../core/clock.ts";
import { hashText, mixHash } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";
import type { DansHost } from "./host.ts";
import {
  type Claim,
  type DansObject,
  type DansRoute,
  type Delivery,
  type Marker,
  MOST_WAITING,
  markerLife,
} from "./protocol.ts";
import { lastingRank } from "./reuse.ts";

interface Mark {
  readonly marker: Marker;
  readonly sender: PeerId;
  readonly expiresAt: Micros;
  /** The bounds on the object's time, on a scale that all inputs share. They meet once it is known. */
  earliest: Micros;
  latest: Micros;
  claimedAt?: Micros;
  object?: DansObject;
  /** The combinations won here that wait for this object. */
  readonly combinations: (readonly Mark[])[];
}

/** One peer's instance of a node: it keeps markers, claims the combinations that it wins, and gives them out. */
export class DansInstance<Routed extends DansObject = DansObject> {
  private readonly host: DansHost;
  private readonly route: DansRoute;
  private readonly fuse: (objects: readonly Routed[]) => void;
  private readonly self: number;
  private readonly marks: Set<Mark>[];
  /** Claimed, and not here yet. */
  private readonly awaited = new Map<string, Mark>();
  private readonly detach: Cancel;
  private stopSweep: Cancel | undefined;

  /** `fuse` is given each valid combination, one object for each input, at just one instance of the pool. */
  constructor(host: DansHost, route: DansRoute, fuse: (objects: readonly Routed[]) => void) {
    this.host = host;
    this.route = route;
    this.fuse = fuse;
    this.self = hashText(host.substrate.id);
    this.marks = Array.from({ length: route.inputs }, () => new Set());
    this.detach = host.addInstance(route.id, this);
  }

  /** The markers and claims that it holds. */
  get waiting(): number {
    return this.marks.reduce((sum, marks) => sum + marks.size, this.awaited.size);
  }

  marked(marker: Marker, sender: PeerId): void {
    const marks = this.marks[marker.input];
    const now = this.host.substrate.clock.now();
    const mark = this.markFor(marker, sender, now);
    if (!marks || (mark.expiresAt < now && this.route.inputs > 1)) return;
    this.combine([], mark, now);
    for (const oldest of marks) {
      if (marks.size < MOST_WAITING) break;
      marks.delete(oldest);
    }
    if (this.route.inputs > 1) marks.add(mark);
    if (!this.stopSweep) this.sweep();
  }

  delivered({ serial, object, midway }: Delivery, sender: PeerId): void {
    const mark = this.awaited.get(`${sender} ${serial}`);
    if (mark?.claimedAt === undefined) return;
    this.awaited.delete(`${sender} ${serial}`);
    mark.object = object;
    if (this.estimatesOffsets()) {
      const offset = midway - (mark.claimedAt + this.host.substrate.clock.now()) / 2;
      mark.earliest = mark.marker.time - offset;
      mark.latest = mark.earliest;
    }
    for (const combination of mark.combinations.splice(0)) this.fuseIfComplete(combination);
  }

  close(): void {
    this.detach();
    this.stopSweep?.();
  }

  private estimatesOffsets(): boolean {
    return this.route.sendersClocks && this.route.scheme === "dans-ttl";
  }

  private markFor(marker: Marker, sender: PeerId, now: Micros): Mark {
    const { route } = this;
    const { distances } = this.host;
    // Basic reads the sender's stamp against this peer's clock, which is why it needs the two to agree.
    const expiresAt =
      route.scheme === "dans-basic"
        ? Math.min(marker.injectedAt, now + route.window) + route.window
        : now + markerLife(route, distances) - distances.to(sender);
    const latest = this.estimatesOffsets() ? now - (marker.sentAt - marker.time) : marker.time;
    const earliest = this.estimatesOffsets() ? latest - distances.longest() : latest;
    return { marker, sender, expiresAt, earliest, latest, combinations: [] };
  }

  /** Extends `chosen` input by input into every combination with `newest` that may be valid. */
  private combine(chosen: readonly Mark[], newest: Mark, now: Micros): void {
    const input = chosen.length;
    if (input === this.route.inputs) {
      if (this.wins(chosen)) this.claim(chosen, now);
    } else if (input === newest.marker.input) this.combine([...chosen, newest], newest, now);
    else {
      for (const mark of this.marks[input] ?? []) {
        if (mark.expiresAt < now || !this.mayJoin(mark, newest)) continue;
        if (chosen.every((other) => this.mayJoin(mark, other))) this.combine([...chosen, mark], newest, now);
      }
    }
  }

  private mayJoin(a: Mark, b: Mark): boolean {
    const [first, second] = [a.marker.key, b.marker.key];
    if (first !== undefined && second !== undefined && first !== second) return false;
    return a === b || Math.max(a.earliest - b.latest, b.earliest - a.latest) < this.route.window;
  }

  /** Every instance that all the markers reached works out the same winner, so that exactly one claims. */
  private wins(combination: readonly Mark[]): boolean {
    const [first, ...others] = combination.map(({ marker }) => marker.candidates);
    if (!first) return true;
    const salt = combination.reduce(
      (hash, { marker }) => mixHash(hash, mixHash(marker.serial, marker.time)),
      0,
    );
    const rank = (candidate: number): number =>
      this.route.reuse ? lastingRank(this.route.id, candidate) : mixHash(salt, candidate);
    const own = rank(this.self);
    return !first.some((rival) => others.every((list) => list?.includes(rival)) && rank(rival) > own);
  }

  private claim(combination: readonly Mark[], now: Micros): void {
    const stay = combination.every(({ marker }) => marker.stay);
    for (const mark of combination) {
      if (mark.object) continue;
      mark.combinations.push(combination);
      if (mark.claimedAt !== undefined) continue;
      const { serial } = mark.marker;
      mark.claimedAt = now;
      this.awaited.set(`${mark.sender} ${serial}`, mark);
      this.host.substrate.send<Claim>(mark.sender, { type: "dans.claim", serial, stay }, "control");
    }
  }

  private fuseIfComplete(combination: readonly Mark[]): void {
    if (combination.every((a) => a.object && combination.every((b) => this.mayJoin(a, b)))) {
      this.fuse(combination.map(({ object }) => object as Routed));
    }
  }

  private sweep(): void {
    const { clock } = this.host.substrate;
    const now = clock.now();
    const life = markerLife(this.route, this.host.distances);
    for (const marks of this.marks) {
      for (const mark of marks) if (mark.expiresAt < now) marks.delete(mark);
    }
    const longestWait = 2 * life + 4 * this.host.distances.longest();
    for (const [name, { claimedAt = now }] of this.awaited) {
      if (now - claimedAt > longestWait) this.awaited.delete(name);
    }
    this.stopSweep = this.waiting > 0 ? clock.at(now + life, () => this.sweep()) : undefined;
  }
}
