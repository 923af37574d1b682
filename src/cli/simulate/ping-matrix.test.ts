import { describe, expect, test } from "vitest";
import { lacksSharedData, sharedData } from "../../../test/support/needs.ts";
import { parsePingMatrix, readPingMatrix } from "./ping-matrix.ts";

const TRIPS = [
  [1, 20.5],
  [30, 2],
];

test.each([
  ["names on both sides", ",Oslo,Rome\nOslo,1,20.5\nRome,30,2\n"],
  ["no names", "1,20.5\n30,2"],
  ["a heading alone", "Oslo,Rome\n1,20.5\n30,2"],
  ["names down the side alone", "Oslo,1,20.5\nRome,30,2"],
  ["numbered sites", ",0,1\n0,1,20.5\n1,30,2"],
  ["columns in another order", "from,Rome,Oslo\nOslo,20.5,1\nRome,2,30"],
  ["semicolons and decimal commas", ";Oslo;Rome\r\nOslo;1;20,5\r\nRome;30;2\r\n"],
  ["tabs and units", "\tOslo\tRome\nOslo\t1 ms\t20.5ms\nRome\t30\t2"],
  ["spaces", "  1  20.5\n 30   2\n"],
  [
    "a title, comments and empty cells",
    'Pings\n# 2024\n,"Oslo, NO",Rome,,\n,,,\n"Oslo, NO",1,20.5,,\nRome,30,2,,\n',
  ],
])("reads a table with %s", (_, text) => {
  expect(parsePingMatrix(text, "pings.csv")).toEqual(TRIPS);
});

test.each([",a,b,c\na,-,4,6\nb,,-,8\nc,,,0", ",a,b,c\na,,,\nb,4,,\nc,6,8,", ",a,b,c\na,,4,6\nb,,,8\nc,,,"])(
  "fills the blank half of %j",
  (text) => {
    expect(parsePingMatrix(text, "pings.csv")).toEqual([
      [0, 4, 6],
      [4, 0, 8],
      [6, 8, 0],
    ]);
  },
);

test.each([
  ["", "pings.csv: There are no round trips here."],
  ["1,2,3\n4,5,6", "pings.csv:2: The table has 2 rows of figures and 3 columns."],
  [",a,b\na,1,2\nb,-3,4", 'pings.csv:3: The round trip from site 2 to site 1 is "-3".'],
  [",a,b\na,1,slow\nb,3,4", 'pings.csv:2: The round trip from site 1 to site 2 is "slow".'],
  [",a,b\na,1,\nb,,4", "pings.csv:2: The round trip from site 1 to site 2 is missing."],
])("refuses %j", (text, message) => {
  expect(() => parsePingMatrix(text, "pings.csv")).toThrow(message);
});

describe.skipIf(lacksSharedData())("the AWS table", () => {
  test("has 21 regions, and differs by direction", async () => {
    const trips = await readPingMatrix(sharedData("aws-pings.csv"));
    expect([trips.length, trips[0].length, trips[0][1], trips[1][0]]).toEqual([21, 21, 302.56, 283.19]);
  });
});
