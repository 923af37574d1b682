import type { NodeContext } from "../../core/context.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import type { VideoFrame } from "../../core/kinds.ts";
import { areaOf, boxAround, WHOLE_FRAME, withinFrame } from "../../operators/media/positions/boxes.ts";
import type { Box, Point } from "../../operators/media/positions/points.ts";
import { type DetectorName, detectorPath } from "../models/catalog.ts";
import { type ModelInput, openSession, type Session, type SessionSettings } from "../models/runtime.ts";
import { type Numbers, pictureTensor, type View } from "../models/tensors.ts";
import { crop } from "./crop.ts";
import { LAYOUTS, type Layout, type LayoutName, type Outputs, recognizeLayout } from "./layouts.ts";
import { type Candidate, mergeCandidates } from "./merge.ts";
import { isCutOff, tilesOf } from "./tiles.ts";

/** Detectors halve a picture five times, so its sides must be multiples of this. */
const SIDE_STEP = 32;
const BLANK: VideoFrame = { width: 4, height: 3, format: "rgb24", data: new Uint8Array(36) };
const BLANK_SIZE = 256;
const MOST_TILES = 64;

export interface Effort {
  readonly size: number;
  readonly minScore: number;
}

export interface DetectorChoices {
  readonly layout: LayoutName | "auto";
  readonly class: number | undefined;
}

/** DETR also asks which pixels are padding. None are. */
function fullMask({ shape: declared }: ModelInput, { rows, columns }: View): Numbers {
  const shape = [1, rows, columns].map((side, axis) =>
    Number(declared[axis]) > 0 ? Number(declared[axis]) : side,
  );
  return { shape, data: new Uint8Array(shape.reduce((count, side) => count * side)).fill(1) };
}

async function runOn(
  session: Session,
  frame: VideoFrame,
  picture: Layout["picture"],
  longSide: number,
): Promise<{ outputs: Outputs; view: View }> {
  const [{ type, shape: declared }, mask] = session.inputs as [ModelInput, ModelInput?];
  // Hugging Face's exports leave even the number of channels open.
  const shape =
    declared.length === 4 && !declared.some((side) => side === 3) && typeof declared[1] === "string"
      ? declared.with(1, 3)
      : declared;
  const scale = longSide / Math.max(frame.width, frame.height);
  const size = [frame.width, frame.height].map(
    (side) => SIDE_STEP * Math.max(1, Math.round((side * scale) / SIDE_STEP)),
  );
  const range = type === "uint8" ? undefined : picture.range;
  const tensor = pictureTensor(frame, shape, type, { ...picture, range, size });
  return {
    outputs: await session.run(mask ? [tensor, fullMask(mask, tensor.view)] : [tensor]),
    view: tensor.view,
  };
}

/** Finds one class of object in frames, with a model of any known layout. */
export class Detector {
  readonly session: Session;
  private readonly layout: Layout;
  private readonly classIndex: number;
  /** How many pixels the model takes, where that is fixed. */
  private readonly fixedArea: number | undefined;

  private constructor(session: Session, layout: Layout, classIndex: number) {
    this.session = session;
    this.layout = layout;
    this.classIndex = classIndex;
    const { shape } = session.inputs[0] as ModelInput;
    const [rows, columns] = shape[1] === 3 ? shape.slice(2) : shape.slice(1);
    const area = Number(rows) * Number(columns);
    this.fixedArea = Number(rows) > 0 && area > 0 ? area : undefined;
  }

  /** Runs the model on a blank picture, since few models declare the shapes of their outputs in full. */
  static async open(session: Session, file: string, choices: DetectorChoices): Promise<Detector> {
    const refusal = (reason: string): MistakeError =>
      new MistakeError({
        message: `It cannot be used to find people: ${reason}.`,
        hint: "docs/people.md lists the layouts that are known. The onnx operator runs any other model.",
        location: { file },
      });
    if (session.inputs.length !== (session.inputs[1]?.name === "pixel_mask" ? 2 : 1))
      throw refusal(`it has ${session.inputs.length} inputs, and not one picture`);
    const { outputs, view } = await runOn(session, BLANK, LAYOUTS.yolov8.picture, BLANK_SIZE).catch(
      (error) => {
        throw refusal(messageOf(error));
      },
    );
    const name =
      choices.layout === "auto" ? recognizeLayout(outputs, view.columns, view.rows) : choices.layout;
    const classes = name ? LAYOUTS[name].classes(outputs, view.columns, view.rows) : 0;
    if (!name || classes <= 0) {
      const shapes = Object.values(outputs).map(({ shape }) => `[${shape.join(", ")}]`);
      throw refusal(
        `it gives ${shapes.join(" and ")}, which is not ${name ? `the layout ${name}` : "a known layout"}`,
      );
    }
    const classIndex = choices.class ?? LAYOUTS[name].personIndex ?? 0;
    if (classIndex >= classes)
      throw refusal(`it has ${classes} classes, so none has the number ${classIndex}`);
    return new Detector(session, LAYOUTS[name], classIndex);
  }

  async find(frame: VideoFrame, effort: Effort): Promise<(Point & Candidate)[]> {
    return mergeCandidates(await this.candidates(frame, effort)).map(({ score, box }) => ({
      x: box.left + box.width / 2,
      y: box.top + box.height / 2,
      score,
      box,
    }));
  }

  /** Every box that the model proposes, in fractions of the frame. One person has many. */
  async candidates(frame: VideoFrame, effort: Effort): Promise<Candidate[]> {
    // A model of a fixed size gets enough tiles to see as much detail as in a 4:3 picture of the wanted size.
    const wantedArea = 0.75 * ((effort.size * (this.layout.cellSide ?? 8)) / 8) ** 2;
    const count = Math.min(MOST_TILES, wantedArea / (this.fixedArea ?? wantedArea));
    const tiles = tilesOf(frame.width / frame.height, count);
    // The coarse look at the whole frame serves only for people who are too near to fit in a tile.
    const candidates = (await this.lookAt(frame, WHOLE_FRAME, effort)).filter(({ box }) =>
      tiles.every((tile) => isCutOff(box, tile)),
    );
    for (const tile of tiles) candidates.push(...(await this.lookAt(frame, tile, effort)));
    return candidates;
  }

  private async lookAt(frame: VideoFrame, tile: Box, { size, minScore }: Effort): Promise<Candidate[]> {
    const [left, top] = [Math.floor(tile.left * frame.width), Math.floor(tile.top * frame.height)];
    const part = crop(
      frame,
      left,
      top,
      Math.ceil(tile.width * frame.width),
      Math.ceil(tile.height * frame.height),
    );
    const { outputs, view } = await runOn(this.session, part, this.layout.picture, size);
    const across = (view.width * part.width) / view.columns / frame.width;
    const down = (view.height * part.height) / view.rows / frame.height;
    const originX = (left + view.left * part.width) / frame.width;
    const originY = (top + view.top * part.height) / frame.height;
    const candidates: Candidate[] = [];
    this.layout.read(outputs, {
      columns: view.columns,
      rows: view.rows,
      minScore,
      classIndex: this.classIndex,
      found(score, x, y, width, height) {
        const box = withinFrame(
          boxAround(originX + x * across, originY + y * down, width * across, height * down),
        );
        if (areaOf(box) > 0 && score > 0 && score < Infinity && !isCutOff(box, tile))
          candidates.push({ score, box });
      },
    });
    return candidates;
  }
}

type Settings = DetectorChoices &
  SessionSettings & { readonly model: string | undefined; readonly detector: DetectorName };

export async function openDetector(context: NodeContext<Settings>): Promise<Detector> {
  const { params } = context;
  const file = params.model ?? (await detectorPath(params.detector));
  const session = await openSession(file, params);
  if (session.accelerator !== "cpu") context.note(`The model runs on ${session.accelerator}.`);
  return Detector.open(session, file, params).catch(async (error) => {
    await session.close();
    throw error;
  });
}
