import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { publicOutput } from "./output.ts";
import { publicSurface } from "./surface.ts";
import { publicTypes } from "./types.ts";

test.each([
  ["surface.txt", publicSurface],
  ["types.txt", publicTypes],
  ["output.txt", publicOutput],
])(
  "all in %s is still offered, and all that is offered is on record",
  async (name, listOffered) => {
    const record = fileURLToPath(new URL(name, import.meta.url));
    const offered = [...new Set(await listOffered())].sort();
    const recorded = readFileSync(record, "utf8").split("\n").filter(Boolean);
    const gone = recorded.filter((line) => !offered.includes(line));
    expect(gone, "Users depend on these. Bring them back.").toEqual([]);
    // `vitest run -u` records additions. It cannot hide a removal, which has failed above.
    await expect(`${offered.join("\n")}\n`).toMatchFileSnapshot(record);
  },
  180_000,
);
