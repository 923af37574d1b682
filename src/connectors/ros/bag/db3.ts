import {
  CHUNK_BYTES,
  Contents,
  microsOf,
  type Steps,
  type StoredMessage,
} from "../../containers/contents.ts";
import type { FileBytes } from "../../containers/file-bytes.ts";
import { type Column, MissingPage, type Row, SqliteFile } from "./sqlite.ts";

export class Db3Contents extends Contents {
  /** The release of ROS 2 that wrote it, where it says. */
  distribution: string | undefined;
}

/** Nothing for a row that the file's cut runs through. */
function columnsOf(database: SqliteFile, row: Row, isWhole = true): Column[] | undefined {
  try {
    return row.columns(isWhole);
  } catch (error) {
    if (error instanceof MissingPage && database.isCut) return undefined;
    throw error;
  }
}

/** Each row's columns, with its id first. */
function rowsOf(database: SqliteFile, root: number | undefined): Column[][] {
  const rows =
    root === undefined ? [] : [...database.leavesOf(root)].flatMap((leaf) => database.rowsOn(leaf));
  return rows.flatMap((row) => {
    const columns = columnsOf(database, row);
    return columns ? [[row.id, ...columns.slice(1)]] : [];
  });
}

function messagesOn(
  database: SqliteFile,
  leaf: number,
  isWhole: boolean,
): (StoredMessage & { bytes: number })[] {
  return database.rowsOn(leaf).flatMap((row) => {
    const columns = columnsOf(database, row, isWhole);
    if (!columns) return [];
    const [, channel, time, data] = columns;
    const isTime = typeof time === "bigint" || Number.isInteger(time);
    if (typeof channel !== "number" || !isTime || !Buffer.isBuffer(data))
      throw new Error("a row is no message");
    return [{ channel, time: microsOf(BigInt(time as number)), data, bytes: row.bytes }];
  });
}

/** The pages that lead to a table's rows may lie past a cut, so there every page is looked at. */
function* leavesLeft(database: SqliteFile, otherRoots: readonly number[]): Generator<number> {
  const others = new Set(otherRoots.flatMap((root) => [...database.leavesOf(root)]));
  for (let page = 2; page <= database.pageCount; page++)
    if (!others.has(page) && database.isLeaf(page)) yield page;
}

function describeTopics(
  database: SqliteFile,
  roots: ReadonlyMap<unknown, number>,
  contents: Db3Contents,
): void {
  const table = (name: string): string[][] => rowsOf(database, roots.get(name)).map((row) => row.map(String));
  const schemas = new Map(
    table("message_definitions").map(([, type, encoding = "", text = ""]) => [type, { encoding, text }]),
  );
  for (const [id, topic = "", type = "", encoding = ""] of table("topics"))
    contents.channels.set(Number(id), { topic, type, encoding, schema: schemas.get(type) });
  contents.distribution = table("schema")[0]?.[1];
}

/** Lists a ROS 2 bag in SQLite, by one pass over the starts of its rows. */
export function* readDb3(file: FileBytes, wal?: FileBytes): Steps<Db3Contents> {
  const database = new SqliteFile(file, wal);
  const tables = [...database.leavesOf(1)]
    .flatMap((leaf) => database.rowsOn(leaf))
    .map((row) => row.columns());
  const roots = new Map(tables.filter(([kind]) => kind === "table").map((row) => [row[1], Number(row[3])]));
  const root = roots.get("messages");
  const contents = new Db3Contents();
  if (database.isCut) contents.flaw = { kind: "cut", offset: file.size };
  if (root === undefined || !roots.has("topics")) {
    if (database.isCut) return contents;
    throw file.mistake("This SQLite file is not a ROS 2 bag: it has no tables of topics and messages.");
  }
  describeTopics(database, roots, contents);

  const offsetOf = (page: number): number => (page - 1) * database.pageBytes;
  let group = { leaves: [] as number[], found: [] as { channel: number; time: number }[], bytes: 0 };
  const endGroup = (): void => {
    const leaves = Uint32Array.from(group.leaves);
    const read = (): StoredMessage[] => [...leaves].flatMap((leaf) => messagesOn(database, leaf, true));
    contents.addChunk(offsetOf(leaves[0] ?? 1), group.found, read);
    group = { leaves: [], found: [], bytes: 0 };
  };
  const others = [1, ...[...roots.values()].filter((other) => other !== root)];
  let offset = offsetOf(root);
  try {
    for (const leaf of database.isCut ? leavesLeft(database, others) : database.leavesOf(root)) {
      offset = offsetOf(leaf);
      const messages = messagesOn(database, leaf, database.isCut);
      if (!messages.every(({ channel }) => contents.channels.has(channel)))
        throw new Error("a row has no topic");
      group.leaves.push(leaf);
      for (const { channel, time, bytes } of messages) {
        group.found.push({ channel, time });
        group.bytes += bytes;
      }
      if (group.bytes >= CHUNK_BYTES) endGroup();
      yield;
    }
  } catch {
    contents.flaw = { kind: "damaged", offset };
  }
  endGroup();
  return contents;
}
