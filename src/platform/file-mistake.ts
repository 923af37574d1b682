import { MistakeError } from "../core/errors.ts";

/** A mistake in a file as a whole. */
export function fileMistake(file: string, message: string, hint?: string): MistakeError {
  return new MistakeError({ message, hint, location: { file } });
}
