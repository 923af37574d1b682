export { findColor } from "./color";
export { findFigures } from "./figures";
export { subtractBackground } from "./motion";
export { blendColumns, blendRows, gather, halve, lookUp, mixRows, stretchRow, toGray } from "./scaling";
