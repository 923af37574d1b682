import { createReadStream } from "node:fs";
import { decodeText } from "../connectors/text.ts";
import { MistakeError, messageOf } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import { LIMITS } from "../workflow/limits.ts";
import { type ParsedWorkflow, parseWorkflow } from "../workflow/parse.ts";
import { tooLarge } from "../workflow/syntax.ts";
import { suggestFile } from "./find-operator.ts";

function unreadable(file: string, error: unknown): MistakeError {
  const reasons: Record<string, [string, string]> = {
    ENOENT: [
      "There is no such file.",
      suggestFile(file) ?? 'Check the path, or start a workflow with "tutti init".',
    ],
    EISDIR: ["This is a folder.", "Name the workflow file within it."],
    EACCES: ["You may not read this file.", "Check its permissions."],
  };
  const [message, hint] = reasons[String(ownMember(error, "code"))] ?? [
    `The file cannot be read: ${messageOf(error)}`,
    "Check the path.",
  ];
  return new MistakeError({ message, hint, location: { file } });
}

/** Read as a stream, because a pipe or a device does not tell its size. */
export async function readWorkflowFile(file: string): Promise<ParsedWorkflow> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > LIMITS.fileBytes) break;
    }
  } catch (error) {
    throw unreadable(file, error);
  }
  if (size > LIMITS.fileBytes) throw new MistakeError(tooLarge(file));
  return parseWorkflow(decodeText(Buffer.concat(chunks)), file);
}
