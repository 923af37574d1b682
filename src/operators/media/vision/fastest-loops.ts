import type { PixelLoops } from "./pixel-loops.ts";
import { plainLoops } from "./plain/index.ts";
import { simdLoops } from "./simd/index.ts";
import { canRunKernels } from "./simd/workspace.ts";

let chosen: PixelLoops | undefined;

/** The kernels are compiled at the first call, so a workflow without video never pays for them. */
export function fastestLoops(): PixelLoops {
  chosen ??= canRunKernels() ? simdLoops : plainLoops;
  return chosen;
}
