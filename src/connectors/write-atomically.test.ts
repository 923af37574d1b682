import { mkdtempSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeAtomically } from "./write-atomically.ts";

test("a write removes the drafts of its file that killed processes left, and no others", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tutti-drafts-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const old = ["a.state.1.draft", "b.state.1.draft", "a.state.notes.draft"];
  for (const name of [...old, "a.state.2.draft"]) writeFileSync(join(folder, name), "half");
  for (const name of old) utimesSync(join(folder, name), 0, 0);
  await writeAtomically(join(folder, "a.state"), "whole");
  expect(readFileSync(join(folder, "a.state"), "utf8")).toBe("whole");
  expect(readdirSync(folder).sort()).toEqual([
    "a.state",
    "a.state.2.draft",
    "a.state.notes.draft",
    "b.state.1.draft",
  ]);
});
