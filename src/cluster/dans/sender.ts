import type { Cancel } from "../../core/clock.ts";
import { hashText } from "../../core/hash.ts";
import { randomInteger } from "../../core/random.ts";
import type { Micros } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";
import type { Grid } from "./grid.ts";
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
import { RangeRule } from "./range.ts";
import { Reuse } from "./reuse.ts";
import { type CellFinder, searchTracks } from "./search.ts";

/** Past this many unsent bytes for one instance, its claims go unanswered. */
const MOST_BACKLOG = 32 * 2 ** 20;

/** `unclaimed` covers both an object that had no partner and one whose markers missed the partner's. */
export type DansLoss = "no-instance" | "unclaimed" | "overflow";

export type LossListener<Routed> = (reason: DansLoss, object: Routed) => void;

interface Kept<Routed> {
  readonly object: Routed;
  claimed: boolean;
}

/** Sends the objects of one input of a node, choosing the instances for each by itself (3.2.1). */
export class DansSender<Routed extends DansObject = DansObject> {
  private readonly host: DansHost;
  private readonly route: DansRoute;
  private readonly input: number;
  private readonly grid: Grid;
  private readonly lose: LossListener<Routed>;
  private readonly rangeRule: RangeRule;
  private readonly reuse: Reuse | undefined;
  private readonly kept = new Map<number, Kept<Routed>>();
  private readonly detach: Cancel;

  constructor(host: DansHost, route: DansRoute, input: number, grid: Grid, lose: LossListener<Routed>) {
    this.host = host;
    this.route = route;
    this.input = input;
    this.grid = grid;
    this.lose = lose;
    this.rangeRule = new RangeRule(route);
    this.reuse = route.reuse ? new Reuse(route.id) : undefined;
    this.detach = host.addSender(this);
  }

  /** The objects that an instance may still claim. */
  get waiting(): number {
    return this.kept.size;
  }

  send(object: Routed): void {
    if (this.kept.size >= MOST_WAITING) {
      this.lose("overflow", object);
      return;
    }
    const serial = this.host.nextSerial();
    this.kept.set(serial, { object, claimed: false });
    this.grid.whenReady(() => this.inject(serial));
  }

  claimed({ serial, stay }: Claim, instance: PeerId): void {
    const kept = this.kept.get(serial);
    if (!kept) return;
    const { substrate } = this.host;
    kept.claimed = true;
    this.reuse?.claimed(instance, stay);
    if (substrate.backlog(instance) > MOST_BACKLOG) {
      this.lose("overflow", kept.object);
      return;
    }
    const now = substrate.clock.now();
    substrate.send<Delivery>(
      instance,
      { type: "dans.object", route: this.route.id, serial, object: kept.object, midway: now },
      "data",
    );
  }

  close(): void {
    this.detach();
    this.kept.clear();
    this.grid.close();
  }

  private inject(serial: number): void {
    const { host, reuse } = this;
    const injectedAt = host.substrate.clock.now();
    if (reuse?.instance !== undefined && host.shuns(reuse.instance)) reuse.forget();
    const settled = reuse?.next(injectedAt, this.patience());
    if (settled !== undefined) this.mark(serial, injectedAt, new Set([settled]));
    else {
      this.search((candidates) => {
        if (reuse?.instance !== undefined) candidates.add(reuse.instance);
        this.mark(serial, injectedAt, candidates);
      });
    }
  }

  /** How long after a marker leaves a claim may come. */
  private patience(): Micros {
    return markerLife(this.route, this.host.distances) + 2 * this.host.distances.longest();
  }

  private search(done: (candidates: Set<PeerId>) => void): void {
    const { host, grid, rangeRule } = this;
    const { prune, inputs: dimensions } = this.route;
    const isSuitable = (peer: PeerId): boolean =>
      !host.shuns(peer) && (prune === undefined || host.distances.to(peer) <= prune);
    const find: CellFinder = (cell, found) =>
      grid.find(cell, (instances) => found(instances.filter(isSuitable)));
    const nearShare = prune === undefined ? 1 : host.distances.shareWithin(prune);
    const levels = grid.levels();
    const all = new Set<PeerId>();
    let unfinished = levels.length;
    for (const level of levels) {
      const range = rangeRule.choose(2 ** level, grid.poolSize(), nearShare);
      const start = randomInteger(host.substrate.random, 0, 2 ** level - 1);
      searchTracks({ dimensions, level, axis: this.input, start, range }, find, (candidates, harvest) => {
        if (level === levels[0]) rangeRule.learn(range, harvest);
        for (const candidate of candidates) all.add(candidate);
        if (--unfinished === 0) done(all);
      });
    }
  }

  private mark(serial: number, injectedAt: Micros, candidates: ReadonlySet<PeerId>): void {
    const kept = this.kept.get(serial);
    if (!kept) return;
    const { substrate } = this.host;
    const sentAt = substrate.clock.now();
    const marker: Marker = {
      type: "dans.marker",
      route: this.route.id,
      input: this.input,
      serial,
      time: kept.object.header.time,
      key: kept.object.header.key,
      injectedAt,
      sentAt,
      candidates: Array.from(candidates, hashText),
      stay: this.reuse?.willStay(sentAt) ?? false,
    };
    for (const candidate of candidates) substrate.send(candidate, marker, "control");
    substrate.clock.at(sentAt + this.patience(), () => {
      if (this.kept.delete(serial) && !kept.claimed)
        this.lose(candidates.size > 0 ? "unclaimed" : "no-instance", kept.object);
    });
  }
}
