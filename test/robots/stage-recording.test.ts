import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folderWith, jsonLines, tutti } from "../support/command.ts";
import { lacksPythonModules, python } from "../support/python.ts";

const READER = new URL("read_recording.py", import.meta.url);
const FRAMES = 15;
/** The pixels and samples alone, which is less than version 1 took. */
const RAW_BYTES = FRAMES * 640 * 480 * 3 + 8_000 * 6 * 4;

const DIGEST = `import { createHash } from "node:crypto";
export default ({ data, channels = [data] }) =>
  channels.reduce((hash, part) => hash.update(part), createHash("sha256")).digest("hex");`;

/** The stage example, which prints what its sensors, its fusion and its picture give. */
async function recordStage(...flags) {
  const flow = parse(readFileSync(new URL("../../examples/stage/flow.yaml", import.meta.url), "utf8"));
  const { nodes } = flow;
  delete nodes.monitor;
  for (const name of ["camera", "microphones"])
    nodes[name].with = { ...nodes[name].with, live: false, duration: "500ms" };
  for (const name of ["camera", "microphones", "picture"]) {
    nodes[`${name}-digest`] = { use: "./digest.mjs", from: name };
    nodes[`${name}-log`] = { use: "log-out", from: `${name}-digest`, with: { path: `${name}.jsonl` } };
  }
  nodes.log = { use: "log-out", from: "target", with: { path: "target.jsonl" } };
  const cwd = folderWith({ "flow.json": { nodes }, "digest.mjs": DIGEST });
  expect(await tutti(["record", "flow.json", "take.mcap", ...flags], { cwd })).toMatchObject({ status: 0 });
  return {
    file: join(cwd, "take.mcap"),
    logs: () =>
      ["camera", "microphones", "picture", "target"].map((name) =>
        jsonLines(readFileSync(join(cwd, `${name}.jsonl`), "utf8")),
      ),
    replay: (file = "take.mcap") => tutti(["replay", "flow.json", file], { cwd }),
  };
}

const lacksReader = lacksPythonModules(
  "mcap",
  "mcap_protobuf",
  "foxglove_schemas_protobuf",
  "jsonschema",
  "PIL",
);

test("the stage's recording takes at most three quarters, replays to the same bytes, and survives Python's mcap", async () => {
  const { file, logs, replay } = await recordStage();
  expect(statSync(file).size / RAW_BYTES).toBeLessThanOrEqual(0.75);
  const recorded = logs();
  expect(recorded.map(({ length }) => length)).toEqual([FRAMES, FRAMES, FRAMES, FRAMES]);
  expect((await replay()).status).toBe(0);
  expect(logs()).toEqual(recorded);

  if (lacksReader) return;
  const topics = await python(READER, file);
  expect(topics.camera).toEqual({
    schema: "foxglove.RawImage",
    values: recorded[0].map(({ value }) => ["rgb8", 640, 480, 1_920, value]),
  });
  expect(topics.microphones.schema).toBe("foxglove.RawAudio");
  expect(topics.microphones.values[0]).toEqual(["pcm-s16", 16_000, 6, 533 * 6 * 2]);
  expect(topics["camera.truth"].values).toHaveLength(FRAMES);

  await python(new URL("rewrite_recording.py", import.meta.url), file, `${file}.lz4`);
  expect(await replay(`${file}.lz4`)).toMatchObject({
    status: 0,
    stderr: expect.not.stringContaining("warning"),
  });
  expect(logs()).toEqual(recorded);
});

test("with lossy frames it takes at most a fifth, and the sound is still exact", async () => {
  const { file, logs, replay } = await recordStage("--lossy");
  expect(statSync(file).size / RAW_BYTES).toBeLessThanOrEqual(0.2);
  const [, sound, , targets] = logs();
  expect(await replay()).toMatchObject({ status: 0, stderr: expect.stringContaining("kept lossy") });
  expect(logs()[1]).toEqual(sound);
  const near = ({ value }) => ({ value: { x: expect.closeTo(value.x, 2), y: expect.closeTo(value.y, 2) } });
  expect(logs()[3]).toMatchObject(targets.map(near));

  if (lacksReader) return;
  expect((await python(READER, file)).camera).toEqual({
    schema: "foxglove.CompressedImage",
    values: Array(FRAMES).fill(["jpeg", "JPEG", 640, 480]),
  });
});
