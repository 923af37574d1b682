import type { PixelLoops } from "../pixel-loops.ts";
import { newBackground } from "./background.ts";
import { countLevels, findColor, findFigures } from "./detectors.ts";
import { convert, resizeNearest, resizeSmoothly } from "./scaling.ts";
import { fillTensor } from "./tensor.ts";

export const simdLoops: PixelLoops = {
  findColor,
  findFigures,
  countLevels,
  newBackground,
  resizeNearest,
  resizeSmoothly,
  convert,
  fillTensor,
};
