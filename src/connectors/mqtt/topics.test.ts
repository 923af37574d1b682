import fc from "fast-check";
import { expect, test } from "vitest";
import { disjointCover, filterMistake, overlaps, wants } from "./topics.ts";

function matches(filter, topic) {
  if (topic.startsWith("$") && /^[+#]/.test(filter)) return false;
  const pattern = filter
    .replaceAll("$", "\\$")
    .replaceAll("+", "[^/]*")
    .replace("/#", "(/.*)?")
    .replace("#", ".*");
  return new RegExp(`^${pattern}$`).test(topic);
}

const longer = (topics) =>
  topics.flatMap((topic) => ["a", "b", "", "$s"].map((level) => `${topic}/${level}`));
const FIRST = ["a", "b", "$s"];
const TOPICS = [...FIRST, ...longer(FIRST), ...longer(longer(FIRST))];

test("a cover matches every wanted topic, and none twice", () => {
  const filter = fc
    .array(fc.constantFrom("a", "b", "$s", "+", "#"), { minLength: 1, maxLength: 3 })
    .map((levels) => levels.join("/"))
    .filter((written) => filterMistake(written) === undefined);
  const covers = fc.property(fc.array(filter, { minLength: 1, maxLength: 4 }), (filters) => {
    const cover = disjointCover(filters);
    return TOPICS.every((topic) => {
      const copies = cover.filter((each) => matches(each, topic)).length;
      const agrees = filters.every((each) => overlaps(each, topic) === matches(each, topic));
      return agrees && (filters.some((each) => matches(each, topic)) ? copies === 1 : copies <= 1);
    });
  });
  fc.assert(covers, { seed: 1, numRuns: 300 });
});

test("filters that do not overlap are not widened", () => {
  expect(disjointCover(["a/+", "b/#", "$SYS/#", "a"]).sort()).toEqual(["$SYS/#", "a", "a/+", "b/#"]);
});

test.each(["", "a/#/b", "a+", "a/b#", "a\0", "a\uffff"])("%j is no filter", (filter) => {
  expect(filterMistake(filter)).toBeTypeOf("string");
});

test("a shared subscription wants the topics that follow its group's name", () => {
  expect(["a/b", "c/b"].map((topic) => wants("$share/group/a/+", topic))).toEqual([true, false]);
});
