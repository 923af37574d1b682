import type { Micros } from "../core/time.ts";
import { type Entry, HURRIED } from "./entry.ts";
import { LIVE_LOOK_AHEAD_WINDOWS, LONGEST_CHAIN } from "./limits.ts";
import { NearestSearch } from "./nearest.ts";
import type { Needs } from "./needs.ts";
import type { Side } from "./side.ts";

const NO_PARTNERS: readonly Entry[] = [];

/**
 * Gives lead objects their partners as if all combinations were taken by rising distance.
 *
 * That order takes a combination exactly when no better one that is still possible shares an object with it.
 * So a lead object takes its best free combination unless a rival has a better use for one of the members, and
 * then the rival is decided first. Each rival's combination is better than the last, so the chain ends.
 */
export class UniqueSearch {
  /** A chain was longer than `LONGEST_CHAIN`. */
  hasMetLimit = false;
  private readonly leadSide: Side;
  private readonly sides: readonly Side[];
  private readonly window: Micros;
  private readonly lookAhead: Micros;
  /** 1 where a lead object yet to come could win a tie, through an input that is compared before the lead. */
  private readonly tieMargin: Micros;
  private readonly own: NearestSearch;
  private readonly rivals: NearestSearch;
  /** Lead objects that wait for a rival to be decided, each with the distance that it was after. */
  private readonly chain: { readonly lead: Entry; readonly distance: Micros }[] = [];
  /** Rivals that were decided on too little progress, only to settle another lead object in time. */
  private readonly guesses: Entry[] = [];

  constructor(leadSide: Side, sides: readonly Side[], leadPlace: number, window: Micros, isLive: boolean) {
    this.leadSide = leadSide;
    this.sides = sides;
    this.window = window;
    this.lookAhead = isLive ? LIVE_LOOK_AHEAD_WINDOWS * window : Infinity;
    this.tieMargin = sides.length > 1 && leadPlace > 0 ? 1 : 0;
    this.own = new NearestSearch(sides, leadPlace, window);
    this.rivals = new NearestSearch(sides, leadPlace, window);
  }

  /** Sets `lead.partners`, unless progress is missing. */
  decide(lead: Entry, needs: Needs): void {
    if (this.sides.length > 1 || !this.takeMutual(lead)) this.followRivals(lead, needs);
  }

  /** The usual case with two inputs: two objects are each other's closest, and none closer can still come. */
  private takeMutual(lead: Entry): boolean {
    const { leadSide, window } = this;
    const side = this.sides[0] as Side;
    const partner = side.pool.closest(lead, window);
    if (partner === undefined) return false;
    const distance = Math.abs(partner.time - lead.time);
    if (side.progress < lead.time + distance || leadSide.progress < partner.time + distance) return false;
    if (leadSide.pool.closest(partner, distance + 1) !== lead) return false;
    this.assign(lead, [partner]);
    return true;
  }

  private followRivals(lead: Entry, needs: Needs): void {
    const { chain, guesses, own } = this;
    const atMost = lead.time + this.lookAhead;
    let current = lead;
    let wanted = Infinity;
    while (lead.partners === undefined) {
      const isFound = own.find(current);
      if (current !== lead && (current.partners !== undefined || own.best.distance > wanted)) {
        // A rival that is decided, or has lost what it was after, no longer concerns the lead object before it.
        ({ lead: current, distance: wanted } = chain.pop() as (typeof chain)[number]);
        continue;
      }
      if (!own.isFinal(needs, atMost)) break;
      const rival = isFound ? this.findRival(needs, atMost) : undefined;
      if (rival !== undefined && chain.length < LONGEST_CHAIN) {
        wanted = own.best.distance;
        chain.push({ lead: current, distance: wanted });
        current = rival;
        continue;
      }
      if (needs.isBlocked) break;
      if (rival !== undefined) this.hasMetLimit = true;
      if (rival !== undefined || needs.isCutShort) current.flags |= HURRIED;
      if (needs.isCutShort && current !== lead) guesses.push(current);
      this.assign(current, isFound ? own.best.members.slice() : NO_PARTNERS);
    }
    if (chain.length > 0) chain.length = 0;
    while (guesses.length > 0) this.takeBack(guesses.pop() as Entry);
  }

  private assign(lead: Entry, partners: readonly Entry[]): void {
    lead.partners = partners;
    this.leadSide.pool.withdraw(lead);
    for (let place = 0; place < partners.length; place++) {
      (this.sides[place] as Side).pool.withdraw(partners[place] as Entry);
    }
  }

  private takeBack(lead: Entry): void {
    for (const [place, partner] of (lead.partners as Entry[]).entries()) this.sides[place]?.pool.add(partner);
    lead.partners = undefined;
    lead.flags &= ~HURRIED;
    this.leadSide.pool.add(lead);
  }

  /** A lead object with a better use for a member of `own.best`. If none is held, notes what could bring one. */
  private findRival(needs: Needs, atMost: Micros): Entry | undefined {
    const { lead, members, distance } = this.own.best;
    const reach = Math.min(distance + 1, this.window);
    if (members.length === 1) {
      const member = members[0] as Entry;
      const closest = this.leadSide.pool.closest(member, reach);
      if (closest !== lead) return closest;
    } else {
      const rival = this.scanRivals(reach, undefined, atMost);
      if (rival !== undefined) return rival;
      this.scanRivals(reach, needs, atMost);
    }
    const margin = Math.min(distance + this.tieMargin, this.window);
    for (let place = 0; place < members.length; place++) {
      needs.require(this.leadSide, (members[place] as Entry).time + margin, atMost);
    }
    return undefined;
  }

  /**
   * Goes outward from each member, since the closest lead objects are the likeliest to win it. Given `needs`,
   * also notes the progress that would rule out those that lose so far.
   */
  private scanRivals(reach: Micros, needs: Needs | undefined, atMost: Micros): Entry | undefined {
    const { best } = this.own;
    const { pool } = this.leadSide;
    for (const [place, member] of best.members.entries()) {
      const { key, time } = member;
      let before = pool.lastIn(key, time - reach + 1, time)?.time ?? -Infinity;
      let after = pool.firstIn(key, time, time + reach)?.time ?? Infinity;
      while (before > -Infinity || after < Infinity) {
        const next = time - before <= after - time ? before : after;
        for (const rival of pool.allIn(key, next, next + 1)) {
          if (rival === best.lead) continue;
          this.rivals.findWith(rival, place, member);
          if (this.rivals.best.beats(best)) return rival;
          if (needs !== undefined) this.rivals.staysBeyond(best.distance, needs, atMost);
        }
        if (next === before) before = pool.lastIn(key, time - reach + 1, next)?.time ?? -Infinity;
        else after = pool.firstIn(key, next + 1, time + reach)?.time ?? Infinity;
      }
    }
    return undefined;
  }
}
