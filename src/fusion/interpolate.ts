import { isPlainRecord, ownMember } from "../core/value-path.ts";
import type { Rotation } from "../workflow/graph.ts";
import { blendAngles, blendQuaternions, quaternionParts } from "./rotations.ts";

const DEEPEST_NESTING = 64;
const NONE: readonly Rotation[] = [];
const TURNS = { degrees: 360, radians: 2 * Math.PI };

/** The declared rotations that lie within the member `name`, with their paths from there. */
function within(rotations: readonly Rotation[], name: string): readonly Rotation[] {
  if (rotations.length === 0) return NONE;
  return rotations.flatMap((rotation) => {
    const { steps } = rotation;
    // A column's name may hold dots, and so be the whole path.
    if (steps.length > 1 && steps.join(".") === name) return { ...rotation, steps: [] };
    return steps[0] === name || steps[0] === "*" ? { ...rotation, steps: steps.slice(1) } : [];
  });
}

/**
 * `earlier`, with each number moved `share` of the way to the number at the same place in `later`. Members that are
 * declared as `rotations` take the short way round.
 */
export function interpolate(
  earlier: unknown,
  later: unknown,
  share: number,
  rotations: readonly Rotation[] = NONE,
  parents: object[] = [],
): unknown {
  if (earlier === later) return earlier;
  const kind = rotations.length > 0 ? rotations.find(({ steps }) => steps.length === 0)?.kind : undefined;
  if (typeof earlier === "number" && typeof later === "number") {
    if (kind === "degrees" || kind === "radians") return blendAngles(earlier, later, share, TURNS[kind]);
    return earlier + (later - earlier) * share;
  }
  const parts = kind === "quaternions" ? quaternionParts(earlier) : undefined;
  if (!parts && (!isPlain(earlier) || !isPlain(later) || Array.isArray(earlier) !== Array.isArray(later)))
    return earlier;
  const from = earlier as Record<string, unknown>;
  const to = later as Record<string, unknown>;
  if (parents.length === DEEPEST_NESTING || parents.includes(from)) return earlier;
  // Half a quaternion cannot be blended part by part.
  if (parts && quaternionParts(later) !== parts) return earlier;
  const isList = Array.isArray(from) || ArrayBuffer.isView(from);
  const blend = (isList ? (from as unknown as unknown[]).slice() : { ...from }) as Record<string, unknown>;
  parents.push(from);
  for (const name of Object.keys(from)) {
    if (Object.hasOwn(to, name))
      blend[name] = interpolate(from[name], to[name], share, within(rotations, name), parents);
  }
  parents.pop();
  if (parts) {
    const partsOf = (value: Record<string, unknown>): number[] => parts.map((name) => value[name] as number);
    const turned = blendQuaternions(partsOf(from), partsOf(to), share);
    for (const [index, name] of parts.entries()) blend[name] = turned[index];
  }
  return blend;
}

/** False where a value shows that a rotation's path is wrong. A null or an empty list shows nothing. */
export function mayHold(value: unknown, rotation: Rotation): boolean {
  if (value === null) return true;
  if (rotation.steps.length === 0)
    return rotation.kind === "quaternions" ? quaternionParts(value) !== undefined : typeof value === "number";
  if (!isPlain(value)) return false;
  if (Array.isArray(value) && value.length === 0) return true;
  return Object.keys(value).some((name) =>
    within([rotation], name).some((rest) => mayHold(ownMember(value, name), rest)),
  );
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return Array.isArray(value) || isPlainRecord(value);
}
