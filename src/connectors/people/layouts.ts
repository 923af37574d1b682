// How the common families of detector want a picture, and how their outputs are read.
import { type Numbers, type PictureSettings, sigmoid } from "../models/tensors.ts";

export type Outputs = Readonly<Record<string, Numbers>>;

/** The picture that the model was given, and what is wanted from it. */
export interface Reading {
  readonly columns: number;
  readonly rows: number;
  readonly minScore: number;
  readonly classIndex: number;
  /** Takes a box by its centre and size, in the model's pixels. */
  found(score: number, x: number, y: number, width: number, height: number): void;
}

export interface Layout {
  readonly picture: Omit<PictureSettings, "size">;
  /** Where the person is among the classes, if not first. */
  readonly personIndex?: number;
  /** The side of its finest cells in pixels, if not 8. Larger cells miss small people. */
  readonly cellSide?: number;
  /** The number of classes, or 0 if the outputs for a picture of this size are not laid out so. */
  classes(outputs: Outputs, columns: number, rows: number): number;
  read(outputs: Outputs, reading: Reading): void;
}

const STRIDES = [8, 16, 32];
const UNIT_RGB = { range: [0, 1], mean: [0], deviation: [1], order: "rgb", fit: "pad" } as const;
const NANODET_PICTURE = {
  range: [0, 255],
  mean: [103.53, 116.28, 123.675],
  deviation: [57.375, 57.12, 58.395],
  order: "bgr",
  fit: "stretch",
} as const;

function numberAt({ data }: Numbers, index: number): number {
  return data[index] as number;
}

function side({ shape }: Numbers, index: number): number {
  return shape[index] ?? 0;
}

/** The only output, if it has this many sides. Otherwise one with none. */
function soleOutput(outputs: Outputs, rank: number): Numbers {
  const [only, ...others] = Object.values(outputs);
  return only?.shape.length === rank && others.length === 0 ? only : { shape: [], data: [] };
}

function cellCount(columns: number, rows: number, strides: readonly number[]): number {
  return strides.reduce((sum, stride) => sum + Math.ceil(columns / stride) * Math.ceil(rows / stride), 0);
}

/** Visits the cells of each stride's grid in turn, with their top left corners. */
function forEachCell(
  { columns, rows }: Reading,
  strides: readonly number[],
  visit: (cell: number, x: number, y: number, stride: number) => void,
): void {
  let cell = 0;
  for (const stride of strides) {
    for (let y = 0; y < rows; y += stride)
      for (let x = 0; x < columns; x += stride) visit(cell++, x, y, stride);
  }
}

/** NanoDet gives each side's distance from a point as a distribution over whole strides. */
function foundByBins(
  reading: Reading,
  score: number,
  [x, y, stride]: readonly [number, number, number],
  sides: Numbers,
  start: number,
  bins: number,
): void {
  const [left, top, right, bottom] = [0, 1, 2, 3].map((which) => {
    let [weights, sum] = [0, 0];
    for (let bin = 0; bin < bins; bin++) {
      const weight = Math.exp(numberAt(sides, start + which * bins + bin));
      weights += weight;
      sum += weight * bin;
    }
    return (stride * sum) / weights;
  }) as [number, number, number, number];
  reading.found(score, x + (right - left) / 2, y + (bottom - top) / 2, left + right, top + bottom);
}

/** A stride's scores and sides. The sides are 4 × 8 or 4 × 11 numbers a cell. */
function nanodetLevel(outputs: Outputs, cells: number): [Numbers, Numbers] | undefined {
  const pair = Object.values(outputs).filter(({ shape }) => shape.length === 3 && shape[1] === cells);
  const sides = pair.findLast((output) => [32, 44].includes(side(output, 2)));
  const scores = pair.find((output) => output !== sides);
  return scores && sides && [scores, sides];
}

const nanodet: Layout = {
  picture: NANODET_PICTURE,
  classes(outputs, columns, rows) {
    const levels = STRIDES.map((stride) => nanodetLevel(outputs, cellCount(columns, rows, [stride])));
    return levels[0] && levels.every(Boolean) ? side(levels[0][0], 2) : 0;
  },
  read(outputs, reading) {
    for (const stride of [...STRIDES, 64]) {
      const level = nanodetLevel(outputs, cellCount(reading.columns, reading.rows, [stride]));
      if (!level) continue;
      const [scores, sides] = level;
      const [classes, width] = [side(scores, 2), side(sides, 2)];
      forEachCell(reading, [stride], (cell, x, y) => {
        const score = numberAt(scores, cell * classes + reading.classIndex);
        if (score < reading.minScore) return;
        foundByBins(reading, score, [x + stride / 2, y + stride / 2, stride], sides, cell * width, width / 4);
      });
    }
  },
};

const nanodetPlus: Layout = {
  picture: NANODET_PICTURE,
  classes(outputs, columns, rows) {
    const table = soleOutput(outputs, 3);
    return side(table, 1) === cellCount(columns, rows, [...STRIDES, 64]) ? side(table, 2) - 32 : 0;
  },
  read(outputs, reading) {
    const table = soleOutput(outputs, 3);
    const width = side(table, 2);
    forEachCell(reading, [...STRIDES, 64], (cell, x, y, stride) => {
      const score = numberAt(table, cell * width + reading.classIndex);
      if (score >= reading.minScore)
        foundByBins(reading, score, [x, y, stride], table, (cell + 1) * width - 32, 8);
    });
  },
};

const fastestdet: Layout = {
  picture: { ...UNIT_RGB, order: "bgr", fit: "stretch" },
  cellSide: 16,
  classes(outputs, columns, rows) {
    const planes = soleOutput(outputs, 4);
    return side(planes, 2) === rows / 16 && side(planes, 3) === columns / 16 ? side(planes, 1) - 5 : 0;
  },
  read(outputs, reading) {
    const planes = soleOutput(outputs, 4);
    const cells = side(planes, 2) * side(planes, 3);
    forEachCell(reading, [16], (cell, x, y, stride) => {
      const plane = (index: number): number => numberAt(planes, index * cells + cell);
      // Its author's score is about the square root of other detectors'.
      const score = (plane(0) ** 0.6 * plane(5 + reading.classIndex) ** 0.4) ** 2;
      if (score < reading.minScore) return;
      reading.found(
        score,
        x + stride * Math.tanh(plane(1)),
        y + stride * Math.tanh(plane(2)),
        reading.columns * sigmoid(plane(3)),
        reading.rows * sigmoid(plane(4)),
      );
    });
  },
};

const yolox: Layout = {
  picture: { ...UNIT_RGB, range: [0, 255], order: "bgr" },
  classes(outputs, columns, rows) {
    const table = soleOutput(outputs, 3);
    return side(table, 1) === cellCount(columns, rows, STRIDES) ? side(table, 2) - 5 : 0;
  },
  read(outputs, reading) {
    const table = soleOutput(outputs, 3);
    const width = side(table, 2);
    forEachCell(reading, STRIDES, (cell, x, y, stride) => {
      const at = (index: number): number => numberAt(table, cell * width + index);
      const score = at(4) * at(5 + reading.classIndex);
      if (score < reading.minScore) return;
      reading.found(
        score,
        x + stride * at(0),
        y + stride * at(1),
        stride * Math.exp(at(2)),
        stride * Math.exp(at(3)),
      );
    });
  },
};

const yolov5: Layout = {
  picture: UNIT_RGB,
  classes(outputs, columns, rows) {
    const table = soleOutput(outputs, 3);
    return side(table, 1) === 3 * cellCount(columns, rows, STRIDES) ? side(table, 2) - 5 : 0;
  },
  read(outputs, { minScore, classIndex, found }) {
    const table = soleOutput(outputs, 3);
    for (let row = 0; row < table.data.length; row += side(table, 2)) {
      const at = (index: number): number => numberAt(table, row + index);
      const score = at(4) * at(5 + classIndex);
      if (score >= minScore) found(score, at(0), at(1), at(2), at(3));
    }
  },
};

const yolov8: Layout = {
  picture: UNIT_RGB,
  classes(outputs, columns, rows) {
    const planes = soleOutput(outputs, 3);
    return side(planes, 2) === cellCount(columns, rows, STRIDES) ? side(planes, 1) - 4 : 0;
  },
  read(outputs, { minScore, classIndex, found }) {
    const planes = soleOutput(outputs, 3);
    const cells = side(planes, 2);
    for (let cell = 0; cell < cells; cell++) {
      const at = (index: number): number => numberAt(planes, index * cells + cell);
      if (at(4 + classIndex) >= minScore) found(at(4 + classIndex), at(0), at(1), at(2), at(3));
    }
  },
};

/** Rows of two corners, a score and a class. */
const yolov10: Layout = {
  picture: UNIT_RGB,
  classes: (outputs) => (side(soleOutput(outputs, 3), 2) === 6 ? Infinity : 0),
  read(outputs, { minScore, classIndex, found }) {
    const table = soleOutput(outputs, 3);
    for (let row = 0; row < table.data.length; row += 6) {
      const at = (index: number): number => numberAt(table, row + index);
      if (at(4) >= minScore && at(5) === classIndex)
        found(at(4), (at(0) + at(2)) / 2, (at(1) + at(3)) / 2, at(2) - at(0), at(3) - at(1));
    }
  },
};

function queryClasses({ logits, pred_boxes: boxes }: Outputs): number {
  return logits && boxes && side(logits, 1) === side(boxes, 1) ? side(logits, 2) : 0;
}

function queryReader(scoreOf: (logits: readonly number[], index: number) => number): Layout["read"] {
  return (outputs, { columns, rows, minScore, classIndex, found }) => {
    const [logits, boxes] = [outputs.logits, outputs.pred_boxes] as [Numbers, Numbers];
    const classes = side(logits, 2);
    for (let query = 0; query < side(logits, 1); query++) {
      const own = Array.from({ length: classes }, (_, index) => numberAt(logits, query * classes + index));
      const at = (index: number): number => numberAt(boxes, query * 4 + index);
      const score = scoreOf(own, classIndex);
      if (score >= minScore) found(score, at(0) * columns, at(1) * rows, at(2) * columns, at(3) * rows);
    }
  };
}

/** COCO's 91 numbers, which start the person at 1, and one more for nothing. */
const DETR_CLASSES = 92;

const detr: Layout = {
  picture: { ...UNIT_RGB, mean: [0.485, 0.456, 0.406], deviation: [0.229, 0.224, 0.225], fit: "stretch" },
  personIndex: 1,
  classes: queryClasses,
  read: queryReader(
    (logits, index) =>
      1 / logits.reduce((sum, logit) => sum + Math.exp(logit - (logits[index] as number)), 0),
  ),
};

const rtDetr: Layout = {
  picture: { ...UNIT_RGB, fit: "stretch" },
  classes: queryClasses,
  read: queryReader((logits, index) => sigmoid(logits[index] as number)),
};

export const LAYOUTS = {
  fastestdet,
  nanodet,
  "nanodet-plus": nanodetPlus,
  yolox,
  yolov5,
  yolov8,
  yolov10,
  "rt-detr": rtDetr,
  detr,
} as const;

export type LayoutName = keyof typeof LAYOUTS;

export function recognizeLayout(outputs: Outputs, columns: number, rows: number): LayoutName | undefined {
  // The two families of transformer have the same outputs.
  if (queryClasses(outputs) === DETR_CLASSES) return "detr";
  const names = Object.keys(LAYOUTS) as LayoutName[];
  return names.find((name) => LAYOUTS[name].classes(outputs, columns, rows) > 0);
}
