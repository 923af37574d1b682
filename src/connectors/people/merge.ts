import { areaOf, overlap, sharedArea } from "../../operators/media/positions/boxes.ts";
import type { Box } from "../../operators/media/positions/points.ts";

export interface Candidate {
  readonly score: number;
  readonly box: Box;
}

/** Boxes that overlap by more than this show one person. */
const SAME_PERSON = 0.45;
/** A box that shares more than this of itself with a better one, or of that one, is a limb or a group. */
const PART = 0.8;
/** One with this score is a person all the same, who stands behind another. */
const SURE = 0.5;
/** Merging takes quadratic time, and a model of the wrong kind may find a person in every cell. */
const MOST_CANDIDATES = 3_000;
const MOST_PEOPLE = 256;

function isPart({ score, box }: Candidate, better: Box): boolean {
  return score < SURE && sharedArea(box, better) > PART * Math.min(areaOf(box), areaOf(better));
}

/** A mean is steadier from frame to frame than the best box alone. */
function meanBox(group: readonly Candidate[]): Box {
  const total = group.reduce((sum, { score }) => sum + score ** 3, 0);
  const mean = (member: keyof Box): number =>
    group.reduce((sum, { score, box }) => sum + score ** 3 * box[member], 0) / total;
  return { left: mean("left"), top: mean("top"), width: mean("width"), height: mean("height") };
}

/** Makes one box of those that show one person, with the best one's score. Best first. */
export function mergeCandidates(candidates: readonly Candidate[]): Candidate[] {
  const groups: [best: Candidate, ...others: Candidate[]][] = [];
  for (const candidate of candidates.toSorted((a, b) => b.score - a.score).slice(0, MOST_CANDIDATES)) {
    let [nearest, most]: [Candidate[] | undefined, number] = [undefined, SAME_PERSON];
    for (const group of groups) {
      const shared = overlap(group[0].box, candidate.box);
      if (shared > most) [nearest, most] = [group, shared];
    }
    if (nearest) nearest.push(candidate);
    else if (groups.length < MOST_PEOPLE && !groups.some(([best]) => isPart(candidate, best.box)))
      groups.push([candidate]);
  }
  return groups.map((group) => ({ score: group[0].score, box: meanBox(group) }));
}
