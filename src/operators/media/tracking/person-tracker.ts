// Follows people. Sightings are paired with tracks by likelihood, in one assignment that weighs place, size, score
// and time out of sight. As in ByteTrack, a weak sighting can continue a track but cannot start one.
import { type Micros, SECOND } from "../../../core/time.ts";
import { assign } from "../positions/assignment.ts";
import { areaOf, sharedArea } from "../positions/boxes.ts";
import { type Box, distance, type Point } from "../positions/points.ts";
import {
  type Body,
  boxOf,
  correctBody,
  type Extent,
  extentOf,
  predictBody,
  restartBody,
  startBody,
  surprise,
} from "./body.ts";
import {
  type Course,
  expectedAt,
  MOST_TRACKS,
  moveTo,
  type Position,
  type Reported,
  report,
  type Step,
  startCourse,
} from "./course.ts";
import type { Space } from "./spaces.ts";

/** A person's size and course tell them apart for this many times as long as a bare point's. */
export const KEEP_FACTOR = 5;

/** Scores, in multiples of `minScore`: to continue a track, to count for one who stands still, and to count twice. */
const [WEAK, STEADY, SURE] = [0.6, 1.35, 1.5];
/** A sighting's error grows as its score falls below this multiple. */
const CLEAR = 1.75;
/** The seconds over which a track's scores are averaged. One sighting stands for at most `LONGEST_SIGHTING`. */
const [SCORE_MEMORY, LONGEST_SIGHTING] = [0.5, 0.3];

/** Costs are in the unit of `surprise`. */
const [UNCONFIRMED_COST, WEAKNESS_COST] = [2, 3];
/** Several sightings in a row earn this much more benefit of the doubt than one. */
const RETURN_ALLOWANCE = 2;
/** A box that shares more than this with a track's is another view of the same person. */
const DUPLICATE = 0.6;
/** Furniture that looks like a person never moves this many widths. */
const MOVED = 1;
/** The most that a height changes in a leap, as a ratio. */
const LEAP_GROWTH = 1.3;

export interface PersonTrack extends Course {
  /** As of `seenAt`. */
  body: Body;
  /** The last sighting, whose other members are passed on. */
  position: Position;
  /** The mean of its latest scores. */
  score: number;
  /** When `score` was last high enough to report it. */
  believedAt: Micros;
  /** Counts towards `confirm`. */
  evidence: number;
  bornAt: Micros;
  origin: Point;
  hasMoved: boolean;
  /** Whether it has been looked for since `seenAt`, and not found. */
  isMissing: boolean;
}

interface Sighting {
  readonly position: Position;
  readonly extent: Extent;
  /** In multiples of `minScore`. */
  readonly strength: number;
  readonly doubt: number;
}

/** A track as it is expected to be now. */
interface Forecast {
  readonly track: PersonTrack;
  readonly seconds: number;
  readonly body: Body;
  readonly extent: Extent;
  readonly box: Box;
  /** The share of its box that another person's covers. */
  covered: number;
}

class PersonTracker {
  tracks: PersonTrack[];
  private readonly space: Space;
  private readonly step: Step;
  private readonly found = new Set<PersonTrack>();

  constructor(before: readonly PersonTrack[], space: Space, step: Step) {
    const { time, params } = step;
    this.tracks = before.filter(({ believedAt }) => Math.abs(time - believedAt) <= KEEP_FACTOR * params.keep);
    this.space = space;
    this.step = step;
  }

  /** Takes what one camera sees. */
  look(positions: readonly Position[]): void {
    const sightings = positions.map((one) => this.sightingOf(one)).filter(({ strength }) => strength >= WEAK);
    const forecasts = this.tracks.map((track) => this.forecast(track));
    const inSight = forecasts.filter(({ track }) => track.id > 0 && !track.isMissing);
    for (const own of forecasts) {
      for (const other of inSight) {
        if (other !== own)
          own.covered = Math.max(own.covered, sharedArea(own.box, other.box) / areaOf(own.box));
      }
    }
    const likely = forecasts.map((forecast) => sightings.map((sighting) => this.cost(forecast, sighting)));
    const costs = forecasts.map((forecast, row) =>
      sightings.map((sighting, column) => {
        const cost = likely[row]?.[column] as number;
        return cost < 0 ? cost : this.leapCost(forecast, sighting);
      }),
    );
    const chosen = assign(this.step.params.pairing, costs, 0);
    const taken: Box[] = [];
    chosen.forEach((column, row) => {
      const [forecast, sighting] = [forecasts[row] as Forecast, sightings[column]];
      if (!sighting) return;
      this.continue(forecast, sighting, !((likely[row]?.[column] as number) < 0));
      taken.push(boxOf(extentOf(forecast.track.body)));
    });
    sightings.forEach((sighting, column) => {
      if (sighting.strength < 1 || chosen.includes(column) || this.tracks.length >= MOST_TRACKS) return;
      const box = boxOf(sighting.extent);
      if (taken.some((other) => sharedArea(box, other) > DUPLICATE * Math.min(areaOf(box), areaOf(other))))
        return;
      this.start(sighting);
      taken.push(box);
    });
  }

  /** Call it once all the cameras of this object have been looked at. */
  conclude(): Reported[] {
    const { time, params } = this.step;
    for (const track of this.tracks) {
      track.isMissing = !this.found.has(track) && Math.abs(time - track.seenAt) >= this.space.patience;
    }
    this.tracks = this.tracks.filter(({ id, isMissing, score }) => id > 0 || (!isMissing && score >= 1));
    for (const track of this.tracks.filter(({ id, evidence }) => id === 0 && evidence >= params.confirm)) {
      const earlier = this.returnOf(track);
      track.id = earlier?.id ?? this.step.nextId();
      this.tracks = this.tracks.filter((other) => other !== earlier);
    }
    return this.tracks.flatMap((track) => this.reportOn(track) ?? []);
  }

  private sightingOf(position: Position): Sighting {
    const { score } = position;
    const strength = Number.isFinite(score)
      ? Math.min(CLEAR * 2, Number(score) / this.step.params.minScore)
      : CLEAR;
    const doubt = Math.max(1, CLEAR / strength) ** 1.5;
    return { position, extent: this.space.extentOf(position), strength, doubt };
  }

  private forecast(track: PersonTrack): Forecast {
    const seconds = Math.max(0, this.step.time - track.seenAt) / SECOND;
    const body = predictBody(track.body, seconds, this.space.scatter);
    const extent = extentOf(body);
    return { track, seconds, body, extent, box: boxOf(extent), covered: 0 };
  }

  /** Below 0 where the pair is likelier than a newcomer. */
  private cost(forecast: Forecast, seen: Omit<Sighting, "position">): number {
    const { track, seconds, body, extent, covered } = forecast;
    return (
      surprise(body, extent, seen.extent, seen.doubt * (1 + covered), this.space.scatter) +
      WEAKNESS_COST * Math.max(0, Math.log(SURE / seen.strength)) +
      (track.isMissing ? Math.log1p(3 * seconds) : 0) +
      (track.id === 0 ? UNCONFIRMED_COST : 0) -
      this.space.newcomer
    );
  }

  /** A dancer or a knocked camera outruns the motion model. Such a pair is taken only when no other wants either. */
  private leapCost({ track, extent }: Forecast, { extent: seen, strength }: Sighting): number {
    const gap = distance(extent, seen) / this.step.params.reach;
    const growth = Math.max(seen.height / extent.height, extent.height / seen.height);
    return !track.isMissing && strength >= SURE && gap <= 1 && growth < LEAP_GROWTH
      ? (gap - 2) / 1_000
      : Infinity;
  }

  private continue(forecast: Forecast, sighting: Sighting, isLeap: boolean): void {
    const { track, seconds, body, extent, covered } = forecast;
    const { scatter } = this.space;
    track.body = isLeap
      ? restartBody(track.body, sighting.extent, seconds, scatter)
      : correctBody(body, sighting.extent, sighting.doubt * (1 + covered), scatter);
    // One who is partly hidden scores less without being any less there.
    const weight = Math.min(LONGEST_SIGHTING, seconds) * (1 - covered / 2);
    track.score += -Math.expm1(-weight / SCORE_MEMORY) * (sighting.strength - track.score);
    track.hasMoved ||= distance(extentOf(track.body), track.origin) > MOVED * extent.width;
    this.record(track, sighting, 1 - covered);
  }

  private start(sighting: Sighting): void {
    const { position, extent, strength, doubt } = sighting;
    const { time } = this.step;
    const track: PersonTrack = {
      ...startCourse(position, time),
      body: startBody(extent, doubt, this.space.scatter),
      position,
      score: strength,
      believedAt: time,
      evidence: 0,
      bornAt: time,
      origin: { x: extent.x, y: extent.y },
      hasMoved: false,
      isMissing: false,
    };
    this.tracks.push(track);
    this.record(track, sighting, 1);
  }

  private record(track: PersonTrack, { position, strength }: Sighting, weight: number): void {
    const counts = strength >= (track.hasMoved ? 1 : STEADY) ? 1 : 0;
    track.evidence += weight * (strength >= SURE && position.score !== undefined ? 2 : counts);
    if (track.score >= 1) track.believedAt = this.step.time;
    track.position = position;
    moveTo(track, this.space.place(position, extentOf(track.body), false) ?? position, this.step);
    this.found.add(track);
  }

  /** The missing person whom a new track most likely is, if any. */
  private returnOf({ body, bornAt }: PersonTrack): PersonTrack | undefined {
    const seen = { extent: extentOf(body), strength: CLEAR, doubt: 1 };
    let [best, least]: [PersonTrack | undefined, number] = [undefined, RETURN_ALLOWANCE];
    for (const track of this.tracks) {
      if (track.id === 0 || !track.isMissing || track.seenAt >= bornAt) continue;
      const cost = this.cost(this.forecast(track), seen);
      if (cost < least) [best, least] = [track, cost];
    }
    return best;
  }

  private reportOn(track: PersonTrack): Reported | undefined {
    const { space, step } = this;
    const { id, score, hasMoved, isMissing, position, seenAt } = track;
    if (id === 0 || score < (hasMoved ? 1 : STEADY)) return undefined;
    const { body, extent } = this.forecast(track);
    const isVague = Math.sqrt(body.x.atVariance) > space.greatestGuess * extent.width;
    if (isMissing && (isVague || Math.abs(step.time - seenAt) > step.params.keep)) return undefined;
    const placed = space.place(position, extent, isMissing);
    const guessed = isMissing && {
      ...(!space.movesPoint(position) && expectedAt(track, step.time)),
      hidden: true,
    };
    return placed && report(track, { ...placed, ...guessed }, step);
  }
}

/** `views` has a list of positions for each camera. */
export function followPeople(
  before: readonly PersonTrack[],
  views: readonly (readonly Position[])[],
  space: Space,
  step: Step,
): { tracks: PersonTrack[]; reported: Reported[] } {
  const tracker = new PersonTracker(before, space, step);
  for (const view of views) tracker.look(view);
  const reported = tracker.conclude();
  return { tracks: tracker.tracks, reported };
}
