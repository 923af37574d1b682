export { findColor } from "./color";
export { countLevels, findFigures } from "./figures";
export { subtractBackground } from "./motion";
export {
  blendColumns,
  blendRows,
  gather,
  gatherEvenly,
  halve,
  lookUp,
  mixRows,
  stretchRow,
  toGray,
} from "./scaling";
