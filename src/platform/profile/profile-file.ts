import { arch, availableParallelism, cpus, platform } from "node:os";
import { readWholeFile } from "../../connectors/read-whole-file.ts";
import { decodeText } from "../../connectors/text.ts";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { PROFILE_FILE, PROFILE_VERSION, type Profile } from "./format.ts";

const MOST_BYTES = 64 * 2 ** 20;

/** Machines that are built alike share a profile. */
export function thisMachine(): string {
  return `${availableParallelism()} × ${cpus()[0]?.model.trim() ?? "unknown"}, ${platform()} ${arch()}`;
}

function unusable(file: string, why: string, remedy = "Remove it"): MistakeError {
  const hint = `It is left as it is. ${remedy}, or replace it by "tutti profile --force".`;
  return new MistakeError({ message: `This profile ${why}.`, hint, location: { file } });
}

export function parseProfiles(text: string, file: string): Profile[] {
  let written: unknown;
  try {
    written = JSON.parse(text);
  } catch (error) {
    throw unusable(file, `is damaged: ${messageOf(error)}`);
  }
  const version = ownMember(written, "version");
  if (typeof version === "number" && version > PROFILE_VERSION)
    throw unusable(
      file,
      `has version ${version}, and this Tutti reads version ${PROFILE_VERSION}`,
      "Upgrade Tutti",
    );
  const { data, error } = PROFILE_FILE.safeParse(written);
  if (data) return data.profiles;
  const [issue] = error.issues;
  throw unusable(file, `is damaged at ${issue?.path.join(".") || "its top"}: ${issue?.message}`);
}

/** Every machine's profile in a file, which may be absent. Throws a `MistakeError` if it is damaged. */
export async function readProfiles(file: string): Promise<Profile[]> {
  let bytes: Buffer;
  try {
    bytes = readWholeFile(file, MOST_BYTES);
  } catch (error) {
    if (ownMember(error, "code") === "ENOENT") return [];
    throw unusable(file, `cannot be read: ${messageOf(error)}`);
  }
  return parseProfiles(decodeText(bytes), file);
}

/** Replaces this machine's profile among `others`. */
export async function writeProfile(
  file: string,
  profile: Profile,
  others: readonly Profile[],
): Promise<void> {
  const profiles = [...others.filter(({ machine }) => machine !== profile.machine), profile];
  try {
    await writeAtomically(file, `${JSON.stringify({ version: PROFILE_VERSION, profiles }, null, 2)}\n`);
  } catch (error) {
    throw new FaultError("unwritable", `Cannot write ${file}: ${messageOf(error)}`);
  }
}
