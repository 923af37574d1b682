import { mkdir } from "node:fs/promises";
import { messageOf } from "../../core/errors.ts";
import { fileMistake } from "../file-mistake.ts";

/** Makes the folder that `--state` names, if it is not there. */
export async function makeStateFolder(folder: string): Promise<void> {
  await mkdir(folder, { recursive: true }).catch((error) => {
    throw fileMistake(folder, `State cannot be kept here: ${messageOf(error)}`);
  });
}
