import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { folderWith } from "../../../test/support/command.ts";
import { read, readPaths, utc } from "../../../test/support/logs.ts";
import { logIn } from "./log-in.ts";

const rowsFrom = (first, count) =>
  Array.from({ length: count }, (_, row) => `${first + row}.5,${first + row}\n`).join("");
const log = (first, count = 2) => `time,v\n${rowsFrom(first, count)}`;

function readFiles(files, paths, params = {}) {
  const folder = folderWith(files);
  return readPaths(
    paths.map((path) => join(folder, path)),
    { value: "v", ...params },
  );
}

describe("a gzip file", () => {
  it("reads as the plain one, also in several members", async () => {
    const packed = Buffer.concat([gzipSync(log(0, 9000)), gzipSync(rowsFrom(9000, 10))]);
    expect(await read(packed)).toEqual(await read(log(0, 9010)));
  });

  it("gives the whole rows of one that is cut off, and says so", async () => {
    const packed = gzipSync(log(0, 9000));
    const { values, warnings } = await read(packed.subarray(0, packed.length >> 1), { value: "v" });
    expect(values.length).toBeGreaterThan(3000);
    expect([values, warnings]).toEqual([[...values.keys()], [expect.stringContaining("cut off")]]);
  });

  it("reads one that unpacks faster than its rows are taken", async () => {
    const packed = gzipSync(`time,v\n${"0.5,1.0000000000000\n".repeat(150_000)}`);
    expect((await read(packed, { value: "v" })).values).toHaveLength(150_000);
  });

  it("is refused when it is damaged, or cut off before any row", async () => {
    await expect(read(gzipSync(log(0, 9000)).fill(7, 3000, 3100))).rejects.toThrow("damaged");
    await expect(read(gzipSync(log(0)).subarray(0, 12))).rejects.toThrow("cut off");
  });
});

describe("several files", () => {
  it("reads a pattern's in the order of their numbers, whatever their form", async () => {
    const files = {
      "a[1]/2.csv": log(0),
      "a[1]/10.csv.gz": gzipSync(log(2).replaceAll(",", ";")),
      "a[1]/x.txt": log(9),
    };
    expect(await readFiles(files, ["a[1]/*.csv*"])).toMatchObject({
      values: [0, 1, 2, 3],
      notes: [],
      warnings: [],
    });
    expect((await readFiles(files, ["**/?.txt"])).values).toEqual([9, 10]);
  });

  it("merges a list whose times overlap, and reads a file that is named twice once", async () => {
    const { values } = await readFiles({ a: log(0, 3), b: log(1), empty: "" }, ["a", "empty", "b", "a"]);
    expect(values).toEqual([0, 1, 1, 2, 2]);
  });

  it("reads rotated logs from the oldest, with no sort", async () => {
    const files = { log: log(17e8 + 4), "log.1": log(17e8 + 2), "log.2": log(17e8) };
    const { values, notes } = await readFiles(files, ["log*"]);
    expect([values.map((v) => v - 17e8), notes]).toEqual([[0, 1, 2, 3, 4, 5], []]);
  });

  it("carries the header, the count of rows and the order of dates from one to the next", async () => {
    expect((await readFiles({ a: log(0), b: rowsFrom(2, 2) }, ["a", "b"])).values).toEqual([0, 1, 2, 3]);
    expect((await readFiles({ a: "v\n7\n3\n", b: "v\n5\n" }, ["*"], { rate: 1 })).times).toEqual([
      0, 1e6, 2e6,
    ]);
    const { times } = await readFiles({ a: "time,v\n12/05/2024,1\n", b: "time,v\n13/05/2024,2\n" }, ["*"]);
    expect(times).toEqual([utc("2024-05-12T00:00"), utc("2024-05-13T00:00")]);
  });

  it("judges a file anew where it only starts with the same header", async () => {
    const { times } = await readFiles({ a: "time,v\n1700000000,1\n", b: "time,v\n1700000001000,2\n" }, ["*"]);
    expect(times).toEqual([17e14, 17e14 + 1e6]);
  });

  it("names the file of a bad row, of a restart and of other columns", async () => {
    const { drops, warnings } = await readFiles({ a: log(0, 4), b: "time,v,w\n0.5,1,2\n1\n" }, ["*"]);
    expect(drops).toEqual([expect.stringMatching(/b:3: /)]);
    expect(warnings).toEqual([
      expect.stringMatching(/b has a column "w"/),
      expect.stringMatching(/b:2: .*restarted/),
    ]);
  });

  it("refuses a pattern with no match, or with a link that leaves the folder which was granted", async () => {
    const folder = folderWith({ "in/a.csv": log(0), "secret.csv": log(5) });
    const path = [join(folder, "in/*.csv")];
    expect(logIn.access({ path })).toEqual([`read:${join(folder, "in/")}`]);
    await expect(readPaths([join(folder, "*.tsv")])).rejects.toThrow("No file matches");
    symlinkSync(join(folder, "secret.csv"), join(folder, "in/b.csv"));
    await expect(readPaths(path)).rejects.toThrow(/b.csv: This is a link out/);
  });

  it.each([[["a", "b"]], [["*.csv"]], [["a.gz"]]])("refuses %j as live input", (path) => {
    expect(logIn.check({ path, live: true })).toMatchObject([{ param: "path" }]);
  });
});
