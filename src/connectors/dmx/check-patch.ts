import { MistakeError, messageOf } from "../../core/errors.ts";
import type { ParamMistake } from "../../core/params.ts";
import { mistakesOf, ParamError } from "../nested-params.ts";
import { failsafeOf } from "./look.ts";
import type { PatchParams } from "./params.ts";
import { loadPatch, type Patch, patchOf } from "./patch.ts";

/** It reads no fixture file, since a peer checks a workflow before it knows what that may read. */
export function checkPatch(params: PatchParams, { min, max }: { min: number; max: number }): ParamMistake[] {
  return mistakesOf(() => {
    let needsFiles = false;
    const patch = patchOf(params, () => {
      needsFiles = true;
      return undefined;
    });
    const beyond = patch.universes.findIndex((universe) => universe < min || universe > max);
    if (beyond >= 0) {
      const message = `There is no universe ${patch.universes[beyond]}: they run from ${min} to ${max}.`;
      throw new ParamError(beyond < params.universes ? "universes" : "fixtures", message);
    }
    if (!needsFiles || params.failsafe === undefined) failsafeOf(patch);
  });
}

/** Reads a node's fixture files, and makes a mistake of whatever then does not fit. */
export async function checkedPatch(params: PatchParams): Promise<Patch> {
  try {
    const patch = await loadPatch(params);
    failsafeOf(patch);
    return patch;
  } catch (error) {
    throw error instanceof ParamError ? new MistakeError({ message: messageOf(error) }) : error;
  }
}
