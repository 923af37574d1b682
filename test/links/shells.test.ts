import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../..");
/** Neither cmd nor PowerShell can run `NAME=value command`. */
const VARIABLE_FIRST = /(?:^|[\s`"'])[A-Z][A-Z\d_]+=\S+ +(?:tutti|npm|npx|node)\b.*/gm;

test("no page, example or hint sets a variable in front of a command", () => {
  const files = ["docs", "examples", "src", "web"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  const found = ["README.md", ...files]
    .filter((file) => /(?<!\.test)\.(?:md|yaml|tsx?|mjs)$/.test(file))
    .flatMap((file) =>
      (readFileSync(join(ROOT, file), "utf8").match(VARIABLE_FIRST) ?? []).map((line) => `${file}: ${line}`),
    );
  expect(found).toEqual([]);
});
