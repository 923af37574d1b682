import type { Operator } from "../../core/operator.ts";
import { audioLevel } from "./audio/audio-level.ts";
import { onset } from "./audio/onset.ts";
import { soundDirection } from "./audio/sound-direction.ts";
import { overlay } from "./overlay/overlay.ts";
import { fusePositions } from "./positions/fuse-positions.ts";
import { stageCamera, stageFloor, stageMicrophones } from "./stage/sensors.ts";
import { track } from "./tracking/track.ts";
import { colorBlobs } from "./vision/color-blobs.ts";
import { motion } from "./vision/motion.ts";
import { resize } from "./vision/resize.ts";
import { shapes } from "./vision/shapes.ts";

export const mediaOperators: readonly Operator[] = [
  stageCamera,
  stageMicrophones,
  stageFloor,
  resize,
  colorBlobs,
  shapes,
  motion,
  track,
  audioLevel,
  onset,
  soundDirection,
  fusePositions,
  overlay,
];
