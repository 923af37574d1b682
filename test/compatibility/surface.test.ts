import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { publicSurface } from "./surface.ts";

const RECORD = new URL("surface.txt", import.meta.url);

test("all that a release has offered is still offered, and all that is offered is on record", async () => {
  const offered = await publicSurface();
  const recorded = readFileSync(RECORD, "utf8").split("\n").filter(Boolean);
  const gone = recorded.filter((line) => !offered.includes(line));
  expect(gone, "Users depend on these. Bring them back.").toEqual([]);
  // `vitest run -u` records additions. It cannot hide a removal, which has failed above.
  await expect(`${offered.join("\n")}\n`).toMatchFileSnapshot(RECORD.pathname);
});
