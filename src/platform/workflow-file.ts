import { createReadStream } from "node:fs";
import { decodeByLine } from "../connectors/line-decoder.ts";
import { MistakeError, messageOf } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import { LIMITS } from "../workflow/limits.ts";
import { type ParsedWorkflow, parseWorkflow } from "../workflow/parse.ts";
import { tooLarge } from "../workflow/syntax.ts";
import { suggestFile } from "./find-operator.ts";

type Kind = "workflow" | "settings" | "machines";

function unreadable(file: string, kind: Kind, error: unknown): MistakeError {
  const reasons: Record<string, [string, string]> = {
    ENOENT: [
      "There is no such file.",
      suggestFile(file) ??
        (kind === "workflow" ? 'Check the path, or start a workflow with "tutti init".' : "Check the path."),
    ],
    EISDIR: ["This is a folder.", `Name the ${kind} file within it.`],
    EACCES: ["You may not read this file.", "Check its permissions."],
  };
  const [message, hint] = reasons[String(ownMember(error, "code"))] ?? [
    `The file cannot be read: ${messageOf(error)}`,
    "Check the path.",
  ];
  return new MistakeError({ message, hint, location: { file } });
}

/** Read as a stream, because a pipe or a device does not tell its size. */
export async function readFileText(file: string, kind: Kind): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of createReadStream(file)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > LIMITS.fileBytes) break;
    }
  } catch (error) {
    throw unreadable(file, kind, error);
  }
  if (size > LIMITS.fileBytes) throw new MistakeError(tooLarge(file));
  return decodeByLine(Buffer.concat(chunks));
}

export async function readWorkflowFile(file: string): Promise<ParsedWorkflow> {
  return parseWorkflow(await readFileText(file, "workflow"), file);
}
