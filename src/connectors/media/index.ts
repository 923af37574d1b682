import type { Operator } from "../../core/operator.ts";
import { onnx } from "../models/onnx.ts";
import { audioIn, videoIn } from "./sensors.ts";
import { videoOut } from "./video-out.ts";

export const mediaConnectors: readonly Operator[] = [videoIn, audioIn, videoOut, onnx];
