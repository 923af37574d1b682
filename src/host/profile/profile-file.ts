import { readFile, stat } from "node:fs/promises";
import { arch, availableParallelism, cpus, platform } from "node:os";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { writeAtomically } from "../write-atomically.ts";
import { PROFILE_FILE, PROFILE_VERSION, type Profile } from "./format.ts";

const MOST_BYTES = 64 * 2 ** 20;

/** Machines that are built alike share a profile. */
export function thisMachine(): string {
  return `${availableParallelism()} × ${cpus()[0]?.model.trim() ?? "unknown"}, ${platform()} ${arch()}`;
}

function unusable(file: string, why: string): MistakeError {
  const hint = 'It is left as it is. Remove it, or replace it by "tutti profile --force".';
  return new MistakeError({ message: `This profile ${why}.`, hint, location: { file } });
}

async function readJson(file: string): Promise<unknown> {
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > MOST_BYTES) throw new Error(`it is over the limit of ${MOST_BYTES / 2 ** 20} MB`);
    const bytes = await readFile(file);
    const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
    return JSON.parse(new TextDecoder(encoding).decode(bytes));
  } catch (error) {
    if (ownMember(error, "code") === "ENOENT") return undefined;
    throw unusable(
      file,
      `${error instanceof SyntaxError ? "is damaged" : "cannot be read"}: ${messageOf(error)}`,
    );
  }
}

/** Every machine's profile in a file, which may be absent. Throws a `MistakeError` if it is damaged. */
export async function readProfiles(file: string): Promise<Profile[]> {
  const written = await readJson(file);
  if (written === undefined) return [];
  const version = ownMember(written, "version");
  if (typeof version === "number" && version > PROFILE_VERSION)
    throw unusable(file, `has version ${version}, and this Tutti reads version ${PROFILE_VERSION}`);
  const { data, error } = PROFILE_FILE.safeParse(written);
  if (data) return data.profiles;
  const [issue] = error.issues;
  throw unusable(file, `is damaged at ${issue?.path.join(".") || "its top"}: ${issue?.message}`);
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
