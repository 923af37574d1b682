import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "./support/command.ts";
import { lacksSharedData, sharedData } from "./support/needs.ts";

/** Joins two logs with `tutti run`, and gives the fused values. */
async function fuse([first, second], settings, { files = {}, port = "both" } = {}) {
  const nodes = {
    a: { use: "log-in", with: { path: first } },
    b: { use: "log-in", with: { path: second } },
    both: { from: ["a", "b"], ...settings },
    out: { use: "log-out", from: port },
  };
  const cwd = folderWith({ ...files, "flow.json": { nodes } });
  const { status, stdout, stderr } = await tutti(["run", "flow.json"], { cwd });
  expect(status, stderr).toBe(0);
  return { values: jsonLines(stdout).map(({ value }) => value), stderr };
}

const logOf = (unit, times) => `time_${unit},reading\n${times.map((time) => `${time},1\n`).join("")}`;

test("a lead object with no partner reaches a node that reads `unmatched`", async () => {
  const files = { "a.csv": logOf("ms", [0, 100, 200]), "b.csv": logOf("ms", [0, 200]) };
  const { values } = await fuse(Object.keys(files), { window: "10ms" }, { files, port: "both.unmatched" });
  expect(values).toEqual([{ time_ms: 100, reading: 1 }]);
});

test("logs whose clocks are 5 s apart end with their ranges and the offset", async () => {
  const files = { "a.csv": logOf("ms", [1_000, 2_000]), "b.csv": logOf("ms", [6_000, 7_000]) };
  const { values, stderr } = await fuse(Object.keys(files), { window: "10ms" }, { files });
  expect(values).toEqual([]);
  expect(stderr).toMatch(/from 1 s to 2 s.*from 6 s to 7 s.*`offset` of -5s/s);
});

describe.skipIf(lacksSharedData())("the TUM RGB-D sequence freiburg1_xyz", () => {
  const tum = (...names) => names.map((name) => sharedData(`tum/${name}.txt`));
  const imagesIn = (text) => text.match(/(rgb|depth)\/[\d.]+png/g).join(" ");
  const published = () => readFileSync(tum("associations")[0], "utf8").trim().split("\n").map(imagesIn);
  const pairsBy = async (match) => {
    const { values } = await fuse(tum("rgb", "depth"), { window: "20ms", match });
    return values.map((value) => imagesIn(JSON.stringify(value)));
  };

  test("`unique` gives exactly the 792 published pairs", async () => {
    const pairs = await pairsBy("unique");
    expect(pairs).toHaveLength(792);
    expect(pairs).toEqual(published());
  });

  test("`nearest` gives 798 pairs, 789 of them published", async () => {
    const [pairs, known] = [await pairsBy("nearest"), new Set(published())];
    expect([pairs.length, pairs.filter((pair) => known.has(pair)).length]).toEqual([798, 789]);
  });

  test("796 colour frames have a pose within 10 ms", async () => {
    expect((await fuse(tum("rgb", "groundtruth"), { window: "10ms" })).values).toHaveLength(796);
  });
});
