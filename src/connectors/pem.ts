import { MistakeError, messageOf } from "../core/errors.ts";
import { readWholeFile } from "./read-whole-file.ts";
import { decodeText } from "./text.ts";

const LARGEST_PEM_BYTES = 16 * 2 ** 20;

/** The text of a certificate or a private key, if a file is named. */
export function readPem(file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  let pem: string;
  try {
    pem = decodeText(readWholeFile(file, LARGEST_PEM_BYTES));
  } catch (error) {
    throw new MistakeError({ message: `It cannot be read: ${messageOf(error)}`, location: { file } });
  }
  if (pem.includes("-----BEGIN ")) return pem;
  const hint = "A PEM file has a line that starts with -----BEGIN.";
  throw new MistakeError({ message: "This is not a PEM file.", hint, location: { file } });
}
