import { createReadStream } from "node:fs";
import { realpath } from "node:fs/promises";
import { writeAtomically } from "../../write-atomically.ts";

/** The text of a CSV file that we wrote, under another header and with each row `width` fields wide. */
export async function* widened(
  chunks: AsyncIterable<string>,
  header: string,
  width: number,
): AsyncGenerator<string> {
  let isHeader = true;
  let isQuoted = false;
  let fields = 1;
  yield header;
  for await (const chunk of chunks) {
    let text = "";
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const character = chunk[at];
      if (character === '"') isQuoted = !isQuoted;
      else if (character === "," && !isQuoted) fields++;
      else if (character === "\n" && !isQuoted) {
        if (!isHeader) text += `${chunk.slice(start, at)}${",".repeat(Math.max(0, width - fields))}\n`;
        [isHeader, fields, start] = [false, 1, at + 1];
      }
    }
    yield isHeader ? text : text + chunk.slice(start);
  }
}

/** Gives a CSV file that we wrote a longer header, and pads its earlier rows to match. */
export async function widenCsv(path: string, header: string, width: number): Promise<void> {
  const target = await realpath(path);
  await writeAtomically(target, widened(createReadStream(target, "utf8"), header, width));
}
