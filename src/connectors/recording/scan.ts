import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { type Contents, type Flaw, runSteps } from "../containers/contents.ts";
import { FileBytes } from "../containers/file-bytes.ts";
import { isMcap, type McapContents, readMcap } from "../containers/mcap.ts";
import { CHANNEL_KEYS, LIBRARY, MANIFEST_RECORD, type Manifest, READABLE_VERSIONS } from "./format.ts";

export interface RecordedPort {
  readonly topic: string;
  readonly sensor: string;
  readonly port: string;
  /** Absent in version 1. */
  readonly form: string | undefined;
}

export interface Recording {
  readonly file: string;
  readonly manifest: Manifest;
  /** False where a tool has dropped the manifest, so that the plan and the end are unknown. */
  readonly hasManifest: boolean;
  readonly contents: Contents;
  /** The channels that are sensors' ports. A tool may have merged others in. */
  readonly channels: ReadonlyMap<number, RecordedPort>;
  readonly objects: number;
  /** The least and greatest time of any object. */
  readonly earliest: Micros;
  readonly latest: Micros;
  readonly flaw?: Flaw;
}

function parseManifest(text = ""): Manifest | undefined {
  let manifest: unknown;
  try {
    manifest = JSON.parse(text);
  } catch {
    return undefined;
  }
  const { sensors, plan, end } = isRecord(manifest) ? manifest : ({} as Record<string, unknown>);
  const areNames = (list: unknown): boolean =>
    Array.isArray(list) && list.every((name) => typeof name === "string");
  const isNamed = areNames(sensors) && isRecord(plan) && areNames(Object.values(plan));
  const wholeEnd = typeof end === "number" ? Math.floor(end) : (end ?? undefined);
  if (!isNamed || !Number.isSafeInteger(wholeEnd ?? 0)) return undefined;
  return { ...(manifest as Manifest), end: wholeEnd as Micros | undefined };
}

function checkVersion(file: FileBytes, version: string | undefined): void {
  if (READABLE_VERSIONS.includes(version)) return;
  const message = `This recording has format ${version}, and this Tutti reads formats ${READABLE_VERSIONS.join(" and ")}.`;
  throw file.mistake(message, "Upgrade Tutti.");
}

/** The last manifest that is sound, and whether a later one is not. */
function manifestIn(file: FileBytes, { metadata }: McapContents): [Manifest | undefined, boolean] {
  const records = metadata.filter(({ name }) => name === MANIFEST_RECORD).map((record) => record.metadata);
  for (const record of records) checkVersion(file, record.get("version"));
  const manifests = records.map((record) => parseManifest(record.get("manifest")));
  return [manifests.findLast(Boolean), manifests.includes(undefined)];
}

function portsIn(file: FileBytes, contents: Contents, manifest?: Manifest): Map<number, RecordedPort> {
  const ports = new Map<number, RecordedPort>();
  for (const [id, { topic, metadata, schema, encoding }] of contents.channels) {
    const [sensor = "", ...port] = topic.split(".");
    const version = metadata?.get(CHANNEL_KEYS.version);
    if (version !== undefined) checkVersion(file, version);
    const isOfVersion1 =
      !schema && ["json", "tutti"].includes(encoding) && manifest?.sensors.includes(sensor);
    if (version === undefined && !isOfVersion1) continue;
    ports.set(id, {
      topic,
      sensor,
      port: port.join(".") || MAIN_PORT,
      form: metadata?.get(CHANNEL_KEYS.form),
    });
  }
  return ports;
}

/** The least and greatest time on some channels. A chunk that holds others too has to be read. */
function spanOf(file: FileBytes, contents: Contents, ids: ReadonlySet<number>): [Micros, Micros] {
  let [earliest, latest] = [Infinity, -Infinity];
  const isAllOurs = ids.size === contents.channels.size;
  for (const chunk of contents.chunksWith(ids)) {
    let times = [chunk.earliest, chunk.latest];
    try {
      if (!isAllOurs) times = chunk.read(file).flatMap(({ channel, time }) => (ids.has(channel) ? time : []));
    } catch {
      // Playing it will report the damage.
    }
    for (const time of times) [earliest, latest] = [Math.min(earliest, time), Math.max(latest, time)];
  }
  return [earliest, latest];
}

function describe(file: FileBytes): Recording {
  if (!isMcap(file)) {
    const message = file.size === 0 ? "This file is empty." : "This is not an MCAP recording.";
    throw file.mistake(message, "Make one with tutti record.");
  }
  const contents = runSteps(readMcap(file, { summaryNeedsChecksum: true }));
  const [found, isSpoiled] = manifestIn(file, contents);
  const channels = portsIn(file, contents, found);
  if (!found && channels.size === 0) {
    if (contents.flaw?.kind === "cut" && contents.chunks.length === 0)
      throw file.mistake("This recording was cut off before its first object.");
    const hint = "To read a ROS bag, give the workflow a bag-in node.";
    throw file.mistake("This MCAP file was not made by tutti record, or its start is damaged.", hint);
  }
  const sensors = [
    ...new Set([...(found?.sensors ?? []), ...[...channels.values()].map((each) => each.sensor)]),
  ];
  const manifest = { workflow: "", plan: {}, ...found, sensors };
  const objects = [...channels.keys()].reduce((sum, id) => sum + (contents.counts.get(id) ?? 0), 0);
  const [earliest, latest] = spanOf(file, contents, new Set(channels.keys()));
  // Channels outside a chunk have no checksum, and one that lost its name must not pass for another tool's.
  const hasStrays = contents.library === LIBRARY && channels.size < contents.channels.size;
  const flaw: Flaw | undefined =
    contents.flaw ?? (isSpoiled || hasStrays ? { kind: "damaged", offset: file.size } : undefined);
  const hasManifest = found !== undefined;
  return { file: file.path, manifest, hasManifest, contents, channels, objects, earliest, latest, flaw };
}

/**
 * Opens a recording as far as it is sound, and throws where that is not at all. One with a checked index is not
 * read through, so a damaged chunk in it is found when it is played.
 */
export function scanRecording(path: string): Recording {
  const file = FileBytes.open(path);
  try {
    return describe(file);
  } finally {
    file.close();
  }
}
