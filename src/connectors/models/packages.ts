import { createRequire } from "node:module";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { FaultError } from "../../core/errors.ts";

/** A package too large to be a dependency, which `tutti setup` installs. */
export interface HeavyPackage {
  readonly name: string;
  readonly version: string;
  /** What needs it, as the subject of "need". */
  readonly neededBy: string;
  readonly faultCode: string;
}

export const ONNX_RUNTIME: HeavyPackage = {
  name: "onnxruntime-node",
  version: "1.31.1",
  neededBy: "ONNX models",
  faultCode: "no-onnxruntime",
};

export const POSE_MODELS: HeavyPackage = {
  name: "@mediapipe/pose",
  version: "0.5.1675469404",
  neededBy: "Poses",
  faultCode: "no-model",
};

/** Holds the models and the packages that run them. */
export function modelsFolder(): string {
  const { TUTTI_MODELS, XDG_CACHE_HOME } = process.env;
  return resolve(TUTTI_MODELS || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "tuttiflow", "models"));
}

/** The package's entry file, from beside Tutti or else from the models' folder. */
export function locatePackage({ name }: HeavyPackage): URL | undefined {
  for (const from of [import.meta.url, join(modelsFolder(), "package.json")]) {
    try {
      return pathToFileURL(createRequire(from).resolve(name));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "MODULE_NOT_FOUND") throw error;
    }
  }
  return undefined;
}

export function findPackage(wanted: HeavyPackage): URL {
  const url = locatePackage(wanted);
  if (url) return url;
  throw new FaultError(
    wanted.faultCode,
    `${wanted.neededBy} need the package ${wanted.name}, which is not installed. ` +
      'Run "tutti setup" once, while this machine is online.',
  );
}
