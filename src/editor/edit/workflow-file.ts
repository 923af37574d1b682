import { access, constants, readFile, realpath, stat } from "node:fs/promises";
import { dirname } from "node:path";
import { decodeByLine } from "../../connectors/line-decoder.ts";
import { decodeText, detectEncoding } from "../../connectors/text.ts";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { fileMistake } from "../../platform/file-mistake.ts";
import { sha256 } from "../../platform/sha256.ts";
import { LIMITS } from "../../workflow/limits.ts";
import { tooLarge } from "../../workflow/syntax.ts";

export interface Contents {
  readonly bytes: Buffer;
  /** With lines ended by line feeds. */
  readonly text: string;
  readonly version: string;
  readonly exists: boolean;
}

function contentsOf(bytes: Buffer, exists = true): Contents {
  const version = sha256(bytes);
  return { bytes, text: decodeByLine(bytes).replace(/\r\n?/g, "\n"), version, exists };
}

/** A file that is not there yet reads as an empty one. */
export async function readContents(file: string): Promise<Contents> {
  try {
    const facts = await stat(file);
    if (!facts.isFile()) throw fileMistake(file, "This is not a file.", "Name a workflow file.");
    if (facts.size > LIMITS.fileBytes) throw new MistakeError(tooLarge(file));
    return contentsOf(await readFile(file));
  } catch (error) {
    if (error instanceof MistakeError) throw error;
    if (ownMember(error, "code") === "ENOENT") return contentsOf(Buffer.alloc(0), false);
    throw fileMistake(file, `The file cannot be read: ${messageOf(error)}`);
  }
}

/** Gives text the line ends, encoding and byte order mark of the bytes that it was edited from. */
function encodeLike(text: string, bytes: Buffer): Buffer {
  const lined = text.replaceAll("\n", /\r\n|\r|\n/.exec(decodeText(bytes))?.[0] ?? "\n");
  const encoding = detectEncoding(bytes);
  const hasMark = new TextDecoder(encoding, { ignoreBOM: true }).decode(bytes).startsWith("\uFEFF");
  const encoded = Buffer.from(
    hasMark ? `\uFEFF${lined}` : lined,
    encoding.startsWith("utf-16") ? "utf16le" : "utf8",
  );
  return encoding === "utf-16be" ? encoded.swap16() : encoded;
}

/**
 * Throws unless the file can be written, and is still at the version `base` or has gone. Gives the function that
 * writes it, which leaves a file with the same text alone.
 */
export async function prepareWrite(
  file: string,
  text: string,
  base: string,
): Promise<() => Promise<Contents>> {
  const present = await readContents(file);
  if (present.exists && present.text === text) return async () => present;
  if (present.exists && present.version !== base) {
    const message = "The file was changed outside the editor, so nothing was saved.";
    throw fileMistake(file, message, "Open it here to bring the two together, and save again.");
  }
  const fail = (error: unknown): never => {
    throw fileMistake(file, `The file cannot be saved: ${messageOf(error)}`);
  };
  const bytes = encodeLike(text, present.bytes);
  // Renaming over the file would pass over its permissions.
  const target = await realpath(file).catch(() => file);
  for (const path of [dirname(target), ...(present.exists ? [target] : [])])
    await access(path, constants.W_OK).catch(fail);
  return async () => {
    await writeAtomically(target, bytes).catch(fail);
    return contentsOf(bytes);
  };
}
