import { expect, test } from "vitest";
import { Roster, Watch } from "./roster.ts";

test("only a newer record brings back a member that has lapsed", () => {
  const roster = new Roster("pool", "self");
  roster.watches.add(new Watch(0, 4, 4));
  const record = { id: "other", tags: [], joinedAt: 0, activeFrom: 0, renewedAt: 10, age: 0 };
  expect(roster.learn(record, 10)).toBe(true);
  roster.lapse(roster.entries.get("other"));
  expect(roster.learn(record, 20)).toBe(false);
  expect(roster.learn({ ...record, renewedAt: 20 }, 20)).toBe(true);
});
