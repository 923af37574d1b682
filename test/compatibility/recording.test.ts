import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, jsonLines, tutti } from "../support/command.ts";
import { SAMPLES } from "./samples.ts";

test.each([
  ["exact.mcap", "same"],
  ["lossy.mcap", "near"],
])("%s, of version 2, replays every value, time and port, under its plan", async (file, picture) => {
  const cwd = folderWith();
  cpSync(join(SAMPLES, "0.2.0/recording"), cwd, { recursive: true });
  const { status, stdout } = await tutti(["replay", "flow.yaml", file], { cwd });
  expect(status).toBe(0);
  expect(jsonLines(stdout)).toEqual([
    ...[...Array(7).fill("same"), picture].map((is, index) => ({
      time: (index - 1) * 1_000,
      value: { is, plan: "recorded" },
    })),
    { time: 1305031102175304, value: "aside" },
  ]);
});
