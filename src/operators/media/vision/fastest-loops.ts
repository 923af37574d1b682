import type { Background, PixelLoops } from "./pixel-loops.ts";
import { plainLoops } from "./plain/index.ts";
import { simdLoops } from "./simd/index.ts";
import { canRunKernels } from "./simd/workspace.ts";

let chosen: PixelLoops | undefined;

/** The kernels are compiled at the first call, so a workflow without video never pays for them. */
export function fastestLoops(): PixelLoops {
  chosen ??= canRunKernels() ? simdLoops : plainLoops;
  return chosen;
}

/** Each WebAssembly memory takes 10 GB of addresses, so a `ulimit -v` may allow the first and refuse the next. */
export function fastestBackground(columns: number, rows: number): Background {
  try {
    return fastestLoops().newBackground(columns, rows);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return plainLoops.newBackground(columns, rows);
  }
}
