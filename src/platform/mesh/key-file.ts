import { randomBytes } from "node:crypto";
import { open, writeFile } from "node:fs/promises";
import { decodeText } from "../../connectors/text.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";

const VERSION = 1;
const KEY_BYTES = 32;
const LONGEST_FILE_BYTES = 1_024;
const MAKE_ONE = 'Make one with "tutti keygen FILE", and copy it to each machine.';

export async function writeNewKey(file: string): Promise<void> {
  const text = `tutti-mesh-key ${VERSION} ${randomBytes(KEY_BYTES).toString("hex")}\n`;
  await writeFile(file, text, { flag: "wx", mode: 0o600 }).catch((error) => {
    throw new MistakeError(
      ownMember(error, "code") === "EEXIST"
        ? { message: "This file exists.", hint: "A mesh may depend on it. Name another.", location: { file } }
        : { message: `The key cannot be written: ${messageOf(error)}`, location: { file } },
    );
  });
}

async function readStart(file: string): Promise<{ text: string; isShared: boolean }> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(LONGEST_FILE_BYTES), 0, LONGEST_FILE_BYTES);
    const stats = await handle.stat();
    const isShared = process.platform !== "win32" && stats.isFile() && (stats.mode & 0o004) !== 0;
    return { text: decodeText(buffer.subarray(0, bytesRead)), isShared };
  } finally {
    await handle.close();
  }
}

export function parseMeshKey(text: string, file: string): Uint8Array {
  const mistake = (message: string, hint = MAKE_ONE): MistakeError =>
    new MistakeError({ message, hint, location: { file } });
  const [, version, digits = ""] = /^\s*tutti-mesh-key\s+(\d+)\s+(.*)$/s.exec(text) ?? [];
  if (version === undefined) throw mistake("This is not a mesh key.");
  if (Number(version) !== VERSION)
    throw mistake(
      `The key has version ${version}, but this Tutti reads version ${VERSION}.`,
      "Upgrade Tutti.",
    );
  const hex = digits.replace(/\s/g, "");
  if (hex.length !== 2 * KEY_BYTES || /[^0-9a-f]/i.test(hex))
    throw mistake("The key is damaged or cut short.", "Copy it again from another machine.");
  return Buffer.from(hex, "hex");
}

export async function readMeshKey(file: string, warn: (message: string) => void): Promise<Uint8Array> {
  // The key itself must not be shown as the name of a missing file, even where only its digits were pasted.
  if (/^\W*(?:tutti-mesh-key\s|[0-9a-f]{64}\W*$)/i.test(file))
    return parseMeshKey(file, "the key that was given");
  const { text, isShared } = await readStart(file).catch((error) => {
    const isMissing = ownMember(error, "code") === "ENOENT";
    const message = isMissing ? "There is no such key file." : `The key cannot be read: ${messageOf(error)}`;
    throw new MistakeError({ message, hint: MAKE_ONE, location: { file } });
  });
  const key = parseMeshKey(text, file);
  if (isShared) warn(`Every user of this machine can read the key. Run: chmod 600 ${file}`);
  return key;
}
