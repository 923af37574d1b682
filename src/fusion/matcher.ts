import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { FusionSettings } from "../workflow/graph.ts";
import { forEachCombination, hasAllCombinations, hasCandidates } from "./all.ts";
import { type Entry, HURRIED, WITHDRAWN } from "./entry.ts";
import { MOST_HELD_OBJECTS } from "./limits.ts";
import { NearestSearch } from "./nearest.ts";
import { Needs, type Patience } from "./needs.ts";
import type { FusionCounts, FusionOutput } from "./output.ts";
import { PreviousLeads } from "./previous-leads.ts";
import type { Side } from "./side.ts";
import { SoloSearch } from "./solo.ts";
import { UniqueSearch } from "./unique.ts";

const NO_MEMBERS: readonly Entry[] = [];

/** Settles one lead object at a time: applies the match rules, and sends out what they give. */
export class Matcher {
  readonly needs: Needs;
  readonly leadSide: Side;
  readonly joint: readonly Side[];
  readonly solos: readonly SoloSearch[];
  readonly unique: UniqueSearch | undefined;
  readonly previousLeads: PreviousLeads | undefined;
  private readonly nearest: NearestSearch | undefined;
  /** The other input, where there is just one and it is matched by `nearest`. */
  private readonly partnerSide: Side | undefined;
  private readonly sides: readonly Side[];
  private readonly window: Micros;
  private readonly output: FusionOutput;
  private readonly counts: FusionCounts;
  /** The result being put together, by input. */
  private readonly values: unknown[];
  private readonly headers: (Header | undefined)[];

  constructor(
    sides: readonly Side[],
    { lead, match, window }: FusionSettings,
    output: FusionOutput,
    counts: FusionCounts,
    isLive: boolean,
  ) {
    const leadSide = sides[lead] as Side;
    const joint = sides.filter((side) => side.isJoint);
    const leadPlace = joint.filter((side) => side.index < lead).length;
    const jointRule = joint.length > 0 ? match : undefined;
    this.needs = new Needs(sides.length);
    this.leadSide = leadSide;
    this.joint = joint;
    this.solos = sides
      .filter((side) => side !== leadSide && !side.isJoint)
      .map((side) => new SoloSearch(side));
    this.unique =
      jointRule === "unique" ? new UniqueSearch(leadSide, joint, leadPlace, window, isLive) : undefined;
    const listWindows = this.solos.flatMap(({ side }) => (side.rule === "between" ? side.window : []));
    const mostKeys = isLive ? MOST_HELD_OBJECTS : Infinity;
    this.previousLeads =
      listWindows.length > 0 ? new PreviousLeads(Math.max(...listWindows), mostKeys) : undefined;
    this.nearest = jointRule === "nearest" ? new NearestSearch(joint, leadPlace, window) : undefined;
    this.partnerSide = jointRule === "nearest" && sides.length === 2 ? joint[0] : undefined;
    this.sides = sides;
    this.window = window;
    this.output = output;
    this.counts = counts;
    this.values = sides.map(() => undefined);
    this.headers = sides.map(() => undefined);
  }

  admit(lead: Entry): void {
    // Only `unique` searches among lead objects.
    if (this.unique === undefined) lead.flags |= WITHDRAWN;
    else this.leadSide.pool.add(lead);
  }

  /** Sends out the lead object's results and lets go of it, or else leaves in `needs` what it waits for. */
  settle(lead: Entry, patience: Patience): boolean {
    const { needs, nearest, unique, joint } = this;
    needs.begin(patience);
    if (!needs.require(this.leadSide, lead.time)) return false;
    if (this.partnerSide !== undefined) return this.settlePair(lead, this.partnerSide);
    let members: readonly Entry[] | undefined = NO_MEMBERS;
    let isHopeless = false;
    if (nearest !== undefined) {
      const isFound = nearest.find(lead);
      isHopeless = nearest.isFinal(needs, Infinity) && !isFound;
      members = nearest.best.members;
    } else if (unique !== undefined) {
      if (lead.partners === undefined) unique.decide(lead, needs);
      // Even a lead object that fails on another input takes its partners from its rivals.
      if (lead.partners === undefined) return false;
      members = lead.partners;
      isHopeless = members.length === 0;
    } else if (joint.length > 0) {
      isHopeless =
        hasAllCombinations(lead, joint, this.window, needs) && !hasCandidates(lead, joint, this.window);
      members = undefined;
    }
    if (!isHopeless && this.solos.length > 0) isHopeless = this.failsAlone(lead);
    if (!isHopeless && needs.isBlocked) return false;

    const fusedBefore = this.counts.fused;
    if (needs.isCutShort || (lead.flags & HURRIED) !== 0) this.counts.cutShort++;
    if (!isHopeless) {
      if (members === undefined) this.emitAll(lead);
      else this.emit(lead, members, true);
    }
    this.finish(lead, this.counts.fused > fusedBefore);
    return true;
  }

  /** The commonest fusion. It keeps nothing in this object, since V8 pays for each new thing that an old one holds. */
  private settlePair(lead: Entry, side: Side): boolean {
    const { needs, window, leadSide, sides } = this;
    const partner = side.pool.closest(lead, window);
    const reach = partner === undefined ? window : Math.abs(partner.time - lead.time);
    if (!needs.require(side, lead.time + reach)) return false;
    if (needs.isCutShort || (lead.flags & HURRIED) !== 0) this.counts.cutShort++;
    if (partner !== undefined) {
      leadSide.use(lead);
      side.use(partner);
      side.matches++;
      const first = leadSide.index === 0 ? lead : partner;
      const second = leadSide.index === 0 ? partner : lead;
      const value: Record<string, unknown> = {};
      value[(sides[0] as Side).name] = first.value;
      value[(sides[1] as Side).name] = second.value;
      this.counts.fused++;
      this.output.fused(value, lead.header, [first.header, second.header]);
    }
    this.finish(lead, partner !== undefined);
    return true;
  }

  /** Whether an input that is matched alone is now known to have nothing for the lead object. */
  private failsAlone(lead: Entry): boolean {
    const { needs } = this;
    const wasCutShort = needs.isCutShort;
    for (const solo of this.solos) {
      if (solo.find(lead)) {
        needs.require(solo.side, solo.needed);
      } else if (needs.require(solo.side, solo.needed)) {
        needs.isCutShort = wasCutShort || solo.side.progress < solo.needed;
        return true;
      }
    }
    return false;
  }

  private emitAll(lead: Entry): void {
    let isFirst = true;
    forEachCombination(lead, this.joint, this.window, (members) => {
      this.emit(lead, members, isFirst);
      isFirst = false;
    });
  }

  private emit(lead: Entry, members: readonly Entry[], isFirst: boolean): void {
    const { values, headers, sides, joint, leadSide } = this;
    if (isFirst) {
      values[leadSide.index] = lead.value;
      headers[leadSide.index] = lead.header;
      leadSide.use(lead);
      if (this.solos.length > 0) this.takeSolos(lead);
    }
    for (let place = 0; place < joint.length; place++) {
      const side = joint[place] as Side;
      const member = members[place] as Entry;
      side.use(member);
      side.matches++;
      values[side.index] = member.value;
      headers[side.index] = member.header;
    }
    // The first two are spelled out, since V8 makes a store fast only while it sees a single name.
    const value: Record<string, unknown> = {};
    value[(sides[0] as Side).name] = values[0];
    if (sides.length > 1) value[(sides[1] as Side).name] = values[1];
    for (let index = 2; index < sides.length; index++) value[(sides[index] as Side).name] = values[index];
    this.counts.fused++;
    this.output.fused(value, lead.header, headers);
  }

  private takeSolos(lead: Entry): void {
    const previousLeadTime = this.previousLeads?.timeBefore(lead) ?? -Infinity;
    for (const solo of this.solos) {
      this.values[solo.side.index] = solo.take(lead, previousLeadTime);
      this.headers[solo.side.index] = solo.header;
    }
  }

  private finish(lead: Entry, isFused: boolean): void {
    const { value, partners } = lead;
    this.previousLeads?.note(lead);
    if (partners !== undefined) {
      for (let place = 0; place < partners.length; place++) {
        (this.joint[place] as Side).release(partners[place] as Entry);
      }
    }
    this.leadSide.release(lead);
    if (isFused) return;
    this.counts.unmatched++;
    this.output.unmatched(value, lead.header);
  }
}
