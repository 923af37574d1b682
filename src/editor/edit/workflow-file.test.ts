import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/support/command.ts";
import { prepareWrite, readContents } from "./workflow-file.ts";

const TEXT = "# Café 🎭\nnodes:\n  tick: { use: timer }";
const EDITED = `${TEXT}\n  new: { from: tick }\n`;
const ENCODERS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-16LE": (text) => Buffer.from(text, "utf16le"),
  "UTF-16BE": (text) => Buffer.from(text, "utf16le").swap16(),
};

async function afterEditing(bytes, edit) {
  const file = join(folderWith({ "flow.yaml": bytes }), "flow.yaml");
  const { text, version } = await readContents(file);
  await (await prepareWrite(file, edit(text), version))();
  return readFileSync(file);
}

test.each(Object.keys(ENCODERS))("an edit to %s keeps the encoding, mark and line ends", async (encoding) => {
  for (const mark of ["", "\uFEFF"]) {
    for (const end of ["\n", "\r\n", "\r"]) {
      const saved = (text) => ENCODERS[encoding](mark + text.replaceAll("\n", end));
      expect(await afterEditing(saved(TEXT), (text) => text + EDITED.slice(TEXT.length))).toEqual(
        saved(EDITED),
      );
    }
  }
});

test("Windows-1252 and mixed line ends stay until there is an edit, which loses no letter", async () => {
  const bytes = Buffer.from("# Caf\xe9 \x80\r\nnodes:\n", "latin1");
  expect(await afterEditing(bytes, (text) => text)).toEqual(bytes);
  expect(String(await afterEditing(bytes, (text) => `${text}# 舞\n`))).toBe("# Café €\r\nnodes:\r\n# 舞\r\n");
});
