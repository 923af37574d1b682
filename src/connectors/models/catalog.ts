// The models that Tutti knows by name. Each comes from its publisher, and is pinned by its hash.
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { fileURLToPath } from "node:url";
import { FaultError } from "../../core/errors.ts";
import { findPackage, modelsFolder, POSE_MODELS } from "./packages.ts";

export interface PublishedFile {
  readonly file: string;
  readonly url: string;
  readonly bytes: number;
  readonly sha256: string;
  readonly licence: string;
}

export type DetectorName = "fastestdet" | "yolox-s";

export function publishedDetector(name: DetectorName): PublishedFile {
  if (name === "fastestdet") {
    return {
      file: "FastestDet.onnx",
      url: "https://raw.githubusercontent.com/dog-qiuqiu/FastestDet/50473cd155cb088aa4a99e64ff6a4b3c24fa07e1/example/onnx-runtime/FastestDet.onnx",
      bytes: 998_169,
      sha256: "31cb14c017fce347cb4c846ec62fdf00d76bb3beecdf4be21e7116ac67feb880",
      licence: "BSD-3-Clause",
    };
  }
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
  return {
    file: "object_detection_yolox_2022nov.onnx",
    url: `${hub}/opencv/object_detection_yolox/resolve/main/object_detection_yolox_2022nov.onnx`,
    bytes: 35_858_002,
    sha256: "c5c2d13e59ae883e6af3b45daea64af4833a4951c92d116ec270d9ddbe998063",
    licence: "Apache-2.0",
  };
}

export const POSE_HASHES = {
  heavy: "59e42d71bcd44cbdbabc419f0ff76686595fd265419566bd4009ef703ea8e1fe",
  full: "e9a5c5cb17f736fafd4c2ec1da3b3d331d6edbe8a0d32395855aeb2cdfd64b9f",
  lite: "f17bfbecadb61c3be1baa8b8d851cc6619c870a87167b32848ad20db306b9d61",
} as const;

export type PoseModelName = keyof typeof POSE_HASHES;

export async function hasHash(path: string, sha256: string): Promise<boolean> {
  if (!existsSync(path)) return false;
  const hash = createHash("sha256");
  await pipeline(createReadStream(path), hash);
  return hash.digest("hex") === sha256;
}

/** A run never downloads, so that a show does not depend on the network. */
export async function detectorPath(name: DetectorName): Promise<string> {
  const { file, sha256 } = publishedDetector(name);
  const path = join(modelsFolder(), file);
  if (await hasHash(path, sha256)) return path;
  const state = existsSync(path) ? "is damaged" : "is not there";
  throw new FaultError(
    "no-model",
    `The model ${name} ${state}, at ${path}. Run "tutti setup" with this workflow's file, while this machine is ` +
      "online. Or set `model` to a detector of your own.",
  );
}

export async function poseModelPath(name: PoseModelName): Promise<string> {
  const path = fileURLToPath(new URL(`pose_landmark_${name}.tflite`, findPackage(POSE_MODELS)));
  if (await hasHash(path, POSE_HASHES[name])) return path;
  throw new FaultError(
    "no-model",
    `${path} is not the file of ${POSE_MODELS.name} ${POSE_MODELS.version}. Remove that package, and run "tutti setup".`,
  );
}
