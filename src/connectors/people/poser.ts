// Finds each person's joints, and carries them from one frame to the next.
import type { VideoFrame } from "../../core/kinds.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { areaOf, isBox, WHOLE_FRAME } from "../../operators/media/positions/boxes.ts";
import { type Box, pointsIn } from "../../operators/media/positions/points.ts";
import { JOINTS } from "../../operators/media/positions/skeleton.ts";
import { checkedFrame, isFrame } from "../../operators/media/values.ts";
import { POSE_HASHES, type PoseModelName } from "../models/catalog.ts";
import type { Session, SessionSettings } from "../models/runtime.ts";
import { type Figure, findFigure, MARGIN, openPoseModel, type Square } from "./pose-model.ts";

const LEAST_PRESENCE = 0.5;
/** After this long, the last pose says nothing of the next. */
const LONGEST_GAP = 0.5 * SECOND;
/** A joint that moves this many squares a second is smoothed half as much. */
const BRISK = 0.5;
const SHOULDERS = [JOINTS.indexOf("leftShoulder"), JOINTS.indexOf("rightShoulder")];

/** In fractions of the frame. `z` is in fractions of its width. */
interface Joint {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly score: number;
}

/** What is kept of a person with an id. It is saved state. */
export interface LastPose {
  readonly id: unknown;
  readonly time: Micros;
  readonly joints: readonly Joint[];
  /** Where to look next, from the centre of the person's box, in fractions of the frame's height. */
  readonly next: Square;
}

interface Settings {
  readonly model: PoseModelName;
  readonly smoothing: Micros;
  readonly maxPeople: number;
}

type Person = Record<string, unknown>;

function squareFor(frame: VideoFrame, box: Box, next: Square | undefined): Square {
  const { width, height } = frame;
  const [x, y] = [(box.left + box.width / 2) * width, (box.top + box.height / 2) * height];
  if (next)
    return { x: x + next.x * height, y: y + next.y * height, side: next.side * height, angle: next.angle };
  return { x, y, side: MARGIN * Math.max(box.width * width, box.height * height), angle: 0 };
}

/** In a crowd the model can slide onto a neighbour. */
function belongsIn(frame: VideoFrame, box: Box, { presence, joints }: Figure): boolean {
  const neck = (axis: "x" | "y"): number =>
    SHOULDERS.reduce((sum, at) => sum + (joints[at]?.[axis] ?? 0) / 2, 0);
  const [x, y] = [neck("x") / frame.width - box.left, neck("y") / frame.height - box.top];
  return presence >= LEAST_PRESENCE && x >= 0 && x <= box.width && y >= 0 && y <= box.height;
}

/** As in the 1€ filter of Casiez, Roussel and Vogel: a still joint is steadied, and a quick one does not lag. */
function smoothed(last: Joint, now: Joint, seconds: number, smoothing: Micros, size: number): Joint {
  const speed = Math.hypot(now.x - last.x, now.y - last.y) / size / seconds;
  const gain = seconds / (seconds + smoothing / SECOND / (1 + (speed / BRISK) ** 2));
  const mix = (member: keyof Joint): number => last[member] + gain * (now[member] - last[member]);
  return { x: mix("x"), y: mix("y"), z: mix("z"), score: mix("score") };
}

export class Poser {
  private readonly sessions: ReadonlyMap<PoseModelName, Session>;

  private constructor(sessions: ReadonlyMap<PoseModelName, Session>) {
    this.sessions = sessions;
  }

  /** Loads every model, so that a change of plan does not stall the show. */
  static async open(settings: SessionSettings): Promise<Poser> {
    const sessions = new Map<PoseModelName, Session>();
    const poser = new Poser(sessions);
    try {
      for (const name of Object.keys(POSE_HASHES) as PoseModelName[])
        sessions.set(name, await openPoseModel(name, settings));
    } catch (error) {
      await poser.close();
      throw error;
    }
    return poser;
  }

  async close(): Promise<void> {
    for (const session of this.sessions.values()) await session.close();
  }

  /** Takes a frame of one person, or a fusion of a frame with people's boxes. */
  async find(
    value: unknown,
    before: readonly LastPose[],
    time: Micros,
    settings: Settings,
  ): Promise<{ people: Person[]; poses: LastPose[] }> {
    const members = isRecord(value) && !isFrame(value) ? Object.values(value) : [value];
    const video = members.find(isFrame);
    if (!video) throw new Error("no input is video: give this node a window, and a camera among its inputs");
    const frame = checkedFrame(video);
    const people: Person[] =
      video === value
        ? [{ id: 1, x: 0.5, y: 0.5, box: WHOLE_FRAME }]
        : members.flatMap((member) => (isFrame(member) ? [] : pointsIn(member)));
    const chosen = people
      .filter(({ box, hidden }) => !hidden && isBox(box) && box.width > 0 && box.height > 0)
      .sort((a, b) => areaOf(b.box as Box) - areaOf(a.box as Box))
      .slice(0, settings.maxPeople);
    const poses: LastPose[] = [];
    for (const person of chosen) {
      const last = before.find(
        (pose) => pose.id === person.id && time > pose.time && time - pose.time <= LONGEST_GAP,
      );
      const pose = await this.poseOf(frame, person, last, time, settings);
      if (!pose) continue;
      if (person.id !== undefined) poses.push(pose);
      const joints = Object.fromEntries(JOINTS.map((name, index) => [name, pose.joints[index]]));
      people[people.indexOf(person)] = { ...person, joints };
    }
    return { people: video === value ? people.filter(({ joints }) => joints) : people, poses };
  }

  private async poseOf(
    frame: VideoFrame,
    person: Person,
    last: LastPose | undefined,
    time: Micros,
    settings: Settings,
  ): Promise<LastPose | undefined> {
    const { width, height } = frame;
    const { model, smoothing } = settings;
    const box = person.box as Box;
    const square = squareFor(frame, box, last?.next);
    const figure = await findFigure(this.sessions.get(model) as Session, frame, square);
    if (!belongsIn(frame, box, figure)) return last && this.poseOf(frame, person, undefined, time, settings);
    const joints = figure.joints.map(({ x, y, z, score }, index) => {
      const now = { x: x / width, y: y / height, z: z / width, score };
      if (!last) return now;
      return smoothed(
        last.joints[index] as Joint,
        now,
        (time - last.time) / SECOND,
        smoothing,
        square.side / height,
      );
    });
    const centre = squareFor(frame, box, undefined);
    const { x, y, side, angle } = figure.next;
    const next = { x: (x - centre.x) / height, y: (y - centre.y) / height, side: side / height, angle };
    return { id: person.id, time, joints, next };
  }
}
