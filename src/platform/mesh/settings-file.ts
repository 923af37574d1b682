import { dirname, isAbsolute, resolve, sep } from "node:path";
import { MistakeError } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import { type ParsedWorkflow, parseWorkflow } from "../../workflow/parse.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { present, readAmount, readBoolean, readKeys, readText } from "../../workflow/read.ts";
import { checkVersion, readEach } from "../read-settings.ts";
import { readFileText } from "../workflow-file.ts";
import { checkGrant } from "./grants.ts";
import { splitAddress } from "./network/address.ts";
import { checkPeerName } from "./peer-name.ts";
import type { MeshOptions } from "./types.ts";

const VERSION = 1;
const KEYS = "version name key listen join mdns tags operators allow bandwidth state metrics".split(" ");

type PeerSettings = Partial<Omit<MeshOptions, "onEvent">> & { readonly metrics?: string };

/** Reads text, and reports here what `check` finds wrong with it. */
function readChecked(value: unknown, place: Place, check: (text: string) => unknown): string | undefined {
  const text = readText(value, place);
  try {
    if (text !== undefined) check(text);
    return text;
  } catch (error) {
    if (!(error instanceof MistakeError)) throw error;
    for (const { message, hint } of error.diagnostics) place.report(message, hint);
    return undefined;
  }
}

function readList(value: unknown, place: Place, check = (_: string): unknown => true): string[] | undefined {
  if (value === undefined || value === null) return undefined;
  const items = readEach(value, place, (item, at) => readChecked(item, at, check));
  return items.filter((item) => item !== undefined);
}

/** A program with no folder in its name is looked for on the PATH. */
function grantFrom(folder: string, grant: string): string {
  const [, kind, path] = /^(read|write|exec(?=:.*[/\\])):(.*)$/s.exec(grant) ?? [];
  return path === undefined || isAbsolute(path) ? grant : `${kind}:${folder}${sep}${path}`;
}

function checkSettings(
  { definition, locate, mistakes: found }: ParsedWorkflow,
  folder: string,
): PeerSettings {
  const mistakes = new Mistakes();
  const root = new Place(mistakes, locate);
  const version = ownMember(definition, "version");
  if (ownMember(definition, "nodes") !== undefined)
    root.report(
      "This is a workflow, and not a peer's settings.",
      'Start it with "tutti run" or "tutti deploy".',
    );
  else if (version === undefined)
    root.report(
      "A peer's settings are a map that gives its version.",
      `Begin it with "version: ${VERSION}".`,
    );
  else checkVersion(version, root, VERSION);
  mistakes.throwIfAny();
  for (const mistake of found) mistakes.add(mistake);
  const written = readKeys(definition, root, Object.fromEntries(KEYS.map((key) => [key, ""]))) ?? {};
  const pathAt = (key: string): string | undefined => {
    const path = readText(written[key], root.at(key));
    return path && resolve(folder, path);
  };
  const settings = present({
    name: readChecked(written.name, root.at("name"), checkPeerName),
    key: pathAt("key"),
    listen: readChecked(written.listen, root.at("listen"), splitAddress),
    join: readList(written.join, root.at("join"), (address) => splitAddress(address, 1)),
    mdns: readBoolean(written.mdns, root.at("mdns")),
    tags: readList(written.tags, root.at("tags")),
    operators: readList(written.operators, root.at("operators"))?.map((path) => resolve(folder, path)),
    allow: readList(written.allow, root.at("allow"), checkGrant)?.map((grant) => grantFrom(folder, grant)),
    bandwidth: readAmount(written.bandwidth, root.at("bandwidth"), "bytesPerSecond"),
    state: pathAt("state"),
    metrics: readText(written.metrics, root.at("metrics")),
  });
  mistakes.throwIfAny();
  return settings;
}

/** Paths in it start from its own folder. Throws a `MistakeError` with all that is wrong. */
export function parseSettings(text: string, file: string): PeerSettings {
  return checkSettings(parseWorkflow(text, file), dirname(resolve(file)));
}

export async function readSettings(file: string): Promise<PeerSettings> {
  return parseSettings(await readFileText(file, "settings"), file);
}
