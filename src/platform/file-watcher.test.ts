import { mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { FileWatcher } from "./file-watcher.ts";

test("it sees a save at once after `add`, a save by rename, a removal, a return, and a save during a load", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tutti-watch-"));
  const [file, draft] = [join(folder, "flow.yaml"), join(folder, "draft")];
  let changes = 0;
  const watcher = new FileWatcher(() => changes++);
  onTestFinished(() => {
    watcher.close();
    rmSync(folder, { recursive: true });
  });
  writeFileSync(file, "first");
  writeFileSync(draft, "third!");
  watcher.add([file, join(folder, "never.ts")]);
  const saves = [
    () => writeFileSync(file, "second"),
    () => renameSync(draft, file),
    () => rmSync(file),
    () => writeFileSync(file, "back"),
  ];
  for (const [done, save] of saves.entries()) {
    save();
    await expect.poll(() => changes, { timeout: 20_000 }).toBe(done + 1);
  }
  const readAtMs = Date.now() - 1_000;
  writeFileSync(draft, "saved while it was being loaded");
  watcher.add([draft], readAtMs);
  await expect.poll(() => changes, { timeout: 20_000 }).toBe(saves.length + 1);
});

test("it sees files that did not exist, in a folder that did not either, and a save through a link", async () => {
  const folder = mkdtempSync(join(tmpdir(), "tutti-watch-"));
  const at = (name) => join(folder, name);
  let changes = 0;
  const watcher = new FileWatcher(() => changes++);
  onTestFinished(() => {
    watcher.close();
    rmSync(folder, { recursive: true });
  });
  writeFileSync(at("target"), "first");
  writeFileSync(at("older"), "other!");
  symlinkSync(at("target"), at("link"));
  watcher.add(["link", "a.ts", "b.ts", "lib/deep/c.ts"].map(at));
  const saves = [
    () => writeFileSync(at("target"), "second"),
    () => renameSync(at("older"), at("target")),
    () => writeFileSync(at("b.ts"), "new"),
    () => writeFileSync(at("a.ts"), "new"),
    () => {
      mkdirSync(at("lib/deep"), { recursive: true });
      writeFileSync(at("lib/deep/c.ts"), "new");
    },
    () => writeFileSync(at("lib/deep/c.ts"), "edited"),
    () => rmSync(at("a.ts")),
    () => writeFileSync(at("a.ts"), "back"),
    () => writeFileSync(at("a.ts"), "and edited"),
  ];
  for (const [done, save] of saves.entries()) {
    save();
    await expect.poll(() => changes, { timeout: 20_000 }).toBe(done + 1);
  }
});
