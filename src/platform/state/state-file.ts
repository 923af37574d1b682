import { createHash, subtle } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { appendFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { Encoder } from "cbor-x";
import { readWholeFile } from "../../connectors/read-whole-file.ts";
import { writeAtomically } from "../../connectors/write-atomically.ts";
import { messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { fileMistake } from "../file-mistake.ts";
import { sha256 } from "../sha256.ts";
import { writtenParams } from "./written-params.ts";

/** In version 2 a node may have several parts. A file that needs none of that is written as version 1. */
const VERSION = 2;
const JOURNAL_HEAD_BYTES = 4 + 32;
const FIRST_LINE = /^tutti-state (\d+)(?: ([0-9a-f]{64}))?.*\n/;
const LONGEST_FIRST_LINE = 200;

const cbor = new Encoder({ useRecords: false, mapsAsObjects: true, structuredClone: true });

/** Typed arrays in the result are views of the copy. Checks decode this way too, since cbor-x goes by alignment. */
function decodeCopy(bytes: Uint8Array): unknown {
  return cbor.decode(new Uint8Array(bytes));
}

interface SavedKey {
  readonly key: string | undefined;
  readonly state: Record<string, unknown>;
  readonly timer: Micros | undefined;
  /** Of the last object that the key saw. */
  readonly time: Micros;
  readonly id: number;
  readonly source: string;
}

/** A node's state, or a part of it that is laid over the parts before it. */
export interface SavedNode {
  readonly name: string;
  /** Tells whether the state still suits the node. A hash, because parameters may hold secrets. */
  readonly fingerprint: string;
  /** `SavedKey`s, encoded. */
  readonly keys: Uint8Array;
  /** What its fusion holds, encoded. */
  readonly held?: Uint8Array;
  /** When it last changed, so that a mesh can take the newest of its peers' copies. */
  readonly savedAt?: Micros;
  /** Keys of the earlier parts that have gone, or all of them. */
  readonly removed?: readonly (string | undefined)[];
  readonly startsAfresh?: boolean;
}

/** A workflow's name may hold anything, so all but plain characters are escaped. */
export function stateFileIn(folder: string, workflowName: string): string {
  const escaped = workflowName.replace(/[^\w-]/gu, (char) => `%${Buffer.from(char).toString("hex")}`);
  return join(folder, `${escaped.length > 200 ? sha256(workflowName) : escaped}.state`);
}

/** Covers `use`, and the parameters that the node writes and that its operator declares as not adjustable. */
export function fingerprintOf(workflow: Workflow, { name, use, operator, behaviors }: WorkflowNode): string {
  const fixed = Object.entries(behaviors[0]?.params ?? {}).filter(
    ([param]) => operator?.params?.[param] && !operator.params[param].adjustable,
  );
  const written = ownMember(workflow.definition?.nodes, name);
  return sha256(JSON.stringify([use, writtenParams(workflow, Object.fromEntries(fixed), [written])]));
}

/** Throws if the state is not plain data. */
export function encodeKeys(records: readonly KeyRecord[]): Uint8Array {
  const saved = records.map(
    ({ state, timer, header: { key, time, id, source } }): SavedKey => ({
      key,
      state,
      timer,
      time,
      id,
      source,
    }),
  );
  // The encoder reuses its buffer.
  return Uint8Array.from(cbor.encode(saved));
}

export function decodeKeys(bytes: Uint8Array, now: Micros): KeyRecord[] {
  const quality = { precision: 1, size: 0, delayMs: 0, resource: 0 };
  return (decodeCopy(bytes) as SavedKey[]).map(({ key, state, timer, time, id, source }) => ({
    state,
    timer,
    header: { id, time, key, source, enteredAt: now, quality, trace: undefined },
  }));
}

export function decodeParts(parts: readonly SavedNode[], now: Micros): KeyRecord[] {
  const records = new Map<string | undefined, KeyRecord>();
  for (const { keys, removed = [], startsAfresh } of parts) {
    if (startsAfresh) records.clear();
    for (const key of removed) records.delete(key);
    for (const record of decodeKeys(keys, now)) records.set(record.header.key, record);
  }
  return [...records.values()];
}

export function encodeHeld(held: unknown): Uint8Array {
  return Uint8Array.from(cbor.encode(held));
}

export function decodeHeld(bytes: Uint8Array): unknown {
  return decodeCopy(bytes);
}

/** One line of text with the version and the SHA-256 of the rest, and then the nodes in CBOR. */
async function encodeStateFile(parts: readonly SavedNode[]): Promise<{ checksum: string; bytes: Buffer }> {
  const body = Buffer.from(cbor.encode(parts));
  // Off this thread, since the state may be large.
  const checksum = Buffer.from(await subtle.digest("SHA-256", body)).toString("hex");
  const isPlain = new Set(parts.map(({ name }) => name)).size === parts.length;
  return {
    checksum,
    bytes: Buffer.concat([Buffer.from(`tutti-state ${isPlain ? 1 : VERSION} ${checksum}\n`), body]),
  };
}

/** Removes the journal too, since the new file holds all that was in it. */
export async function writeStateFile(
  file: string,
  parts: readonly SavedNode[],
): Promise<{ checksum: string; bytes: number }> {
  const { checksum, bytes } = await encodeStateFile(parts);
  await writeAtomically(file, bytes, 0o600);
  await rm(journalOf(file), { force: true });
  return { checksum, bytes: bytes.length };
}

function journalOf(file: string): string {
  return `${file}.journal`;
}

/** It covers the file's checksum too, so that a journal is never laid over another file than its own. */
function digestOf(checksum: string, body: Uint8Array): Buffer {
  return createHash("sha256").update(checksum).update(body).digest();
}

/** Each record of the journal is its length, its digest, and parts in CBOR. Gives the bytes that were added. */
export async function appendToJournal(
  file: string,
  checksum: string,
  parts: readonly SavedNode[],
): Promise<number> {
  const body = cbor.encode(parts);
  const record = Buffer.concat([Buffer.alloc(4), digestOf(checksum, body), body]);
  record.writeUInt32BE(body.length);
  await appendFile(journalOf(file), record, { mode: 0o600, flush: true });
  return record.length;
}

/** A power cut may leave the last record unfinished, so it reads as far as they are whole. */
export function decodeJournal(bytes: Buffer, checksum: string): SavedNode[] {
  const parts: SavedNode[] = [];
  for (let at = 0; at + JOURNAL_HEAD_BYTES <= bytes.length; ) {
    const start = at + JOURNAL_HEAD_BYTES;
    const body = bytes.subarray(start, start + bytes.readUInt32BE(at));
    const record =
      digestOf(checksum, body).equals(bytes.subarray(at + 4, start)) && listIn(body, isSavedNode);
    if (!record) break;
    parts.push(...(record as SavedNode[]));
    at = start + body.length;
  }
  return parts;
}

function isSavedKey(saved: unknown): boolean {
  if (!isRecord(saved)) return false;
  const { key = "", timer = 0, time, id, source } = saved;
  const isNamed = typeof key === "string" && typeof id === "number" && typeof source === "string";
  return isNamed && Number.isFinite(timer) && Number.isFinite(time);
}

function isSavedNode(saved: unknown): boolean {
  if (!isRecord(saved)) return false;
  const { name, fingerprint, keys, held, removed = [] } = saved;
  const isNamed = typeof name === "string" && typeof fingerprint === "string";
  const holds = held === undefined || (held instanceof Uint8Array && decodedOrNothing(held) !== undefined);
  const hasKeys = keys instanceof Uint8Array && listIn(keys, isSavedKey) !== undefined;
  return isNamed && holds && hasKeys && Array.isArray(removed);
}

/** A right checksum does not show that Tutti wrote the file. */
function decodedOrNothing(bytes: Uint8Array): unknown {
  try {
    return decodeCopy(bytes);
  } catch {
    return undefined;
  }
}

function listIn(bytes: Uint8Array, isItem: (item: unknown) => boolean): unknown[] | undefined {
  const list = decodedOrNothing(bytes);
  return Array.isArray(list) && list.every(isItem) ? list : undefined;
}

export function decodeStateFile(bytes: Buffer, file: string): SavedNode[] {
  const [line = "", version, checksum] =
    FIRST_LINE.exec(bytes.toString("latin1", 0, LONGEST_FIRST_LINE)) ?? [];
  if (Number(version) > VERSION) {
    const message = `The saved state has version ${version}, and this Tutti reads 1 to ${VERSION}.`;
    throw fileMistake(file, message, "Upgrade Tutti.");
  }
  const body = bytes.subarray(line.length);
  const nodes = checksum === sha256(body) && listIn(body, isSavedNode);
  if (nodes) return nodes as SavedNode[];
  throw fileMistake(
    file,
    "The saved state is damaged, and has been left as it is.",
    "Restore it from a backup, or move it away to start afresh.",
  );
}

export function readStateFile(file: string): SavedNode[] {
  let bytes: Buffer;
  try {
    bytes = readWholeFile(file);
  } catch (error) {
    if (ownMember(error, "code") === "ENOENT") return [];
    const message = `The saved state cannot be read: ${messageOf(error)}`;
    throw fileMistake(file, message, "Check the folder given to --state.");
  }
  const [, , checksum = ""] = FIRST_LINE.exec(bytes.toString("latin1", 0, LONGEST_FIRST_LINE)) ?? [];
  const journal = existsSync(journalOf(file)) ? readFileSync(journalOf(file)) : Buffer.alloc(0);
  return [...decodeStateFile(bytes, file), ...decodeJournal(journal, checksum)];
}
