import {
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeAtomically } from "./write-atomically.ts";

function emptyFolder() {
  const folder = mkdtempSync(join(tmpdir(), "tutti-drafts-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test("a write removes the drafts of its file that killed processes left, and no others", async () => {
  const folder = emptyFolder();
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

test("writes that overlap leave the last one whole, behind the same link and permissions", async () => {
  const [file, link] = [join(emptyFolder(), "file"), join(emptyFolder(), "link")];
  writeFileSync(file, "old", { mode: 0o640 });
  symlinkSync(file, link);
  await writeAtomically(link, "first");
  await Promise.all(
    ["long".repeat(99_999), Uint8Array.of(111, 107)].map((each) => writeAtomically(link, each)),
  );
  expect([readFileSync(file, "utf8"), statSync(file).mode & 0o777]).toEqual(["ok", 0o640]);
});

test("content that breaks off fails the write, and the old stays", async () => {
  const file = join(emptyFolder(), "log.csv");
  writeFileSync(file, "old");
  async function* broken() {
    yield "half";
    throw new Error("unreadable");
  }
  await expect(writeAtomically(file, broken())).rejects.toThrow("unreadable");
  expect(readFileSync(file, "utf8")).toBe("old");
});
