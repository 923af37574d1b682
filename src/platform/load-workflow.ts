import { accessSync, constants, createReadStream } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { checkFileClashes } from "../connectors/logs/file-clashes.ts";
import { decodeText } from "../connectors/text.ts";
import { type Diagnostic, MistakeError, messageOf } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import type { AccessChecks } from "../workflow/access.ts";
import { type CheckOptions, checkWorkflow, type OperatorAnswer, usesOf } from "../workflow/check.ts";
import type { WorkflowDefinition } from "../workflow/definition.ts";
import type { Workflow, WorkflowNode } from "../workflow/graph.ts";
import { LIMITS } from "../workflow/limits.ts";
import { applyOverrides } from "../workflow/overrides.ts";
import { parseWorkflow } from "../workflow/parse.ts";
import { tooLarge } from "../workflow/syntax.ts";
import type { Environment } from "../workflow/variables.ts";
import { findOperator, suggestFile } from "./find-operator.ts";

export interface LoadOptions {
  /** Settings laid over the file's, each as `NODE.PARAM=VALUE`. */
  readonly set?: readonly string[];
  /** Makes it a mistake if a file that a node reads is missing here, or would be written over. */
  readonly checkFiles?: boolean;
  /** What `${NAME}` reads, if not the process's environment. */
  readonly env?: Environment;
}

export interface BuildOptions {
  /** Where relative paths start, if not the working folder. */
  readonly folder?: string;
  /** What `${NAME}` reads, if not the process's environment. */
  readonly env?: Environment;
}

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

/** A node with a `where` reads its files on some other peer. */
function checkReadable(grant: string, { where }: WorkflowNode): Diagnostic | undefined {
  if (!grant.startsWith("read:") || where !== undefined) return undefined;
  const path = grant.slice("read:".length);
  try {
    accessSync(path, constants.R_OK);
    return undefined;
  } catch (error) {
    if (ownMember(error, "code") === "EACCES")
      return { message: `You may not read ${path}.`, hint: "Check its permissions." };
    return {
      message: `There is no file ${path}.`,
      hint: suggestFile(path) ?? "Paths start from the workflow's folder.",
    };
  }
}

export const FILE_CHECKS: AccessChecks = {
  checkAccess: checkReadable,
  checkTogether: (nodes) => checkFileClashes({ name: "", nodes }),
};

/** Read as a stream, because a pipe or a device does not tell its size. */
async function readWorkflowText(file: string): Promise<string> {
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
  return decodeText(Buffer.concat(chunks));
}

async function scopeFor(
  definition: unknown,
  folder: string,
  env: Environment = process.env,
): Promise<CheckOptions> {
  const answers = new Map<string, OperatorAnswer>();
  for (const use of usesOf(definition)) answers.set(use, await findOperator(use, folder));
  return {
    env,
    findOperator: (use) => answers.get(use) ?? "elsewhere",
    resolvePath: (path) => resolve(folder, path),
  };
}

/** Reads and checks a workflow file, and loads its modules. Throws a `MistakeError` with all that is wrong. */
export function loadWorkflow(path: string, options: LoadOptions = {}): Promise<Workflow> {
  return loadWorkflowInPart(path, options, () => false);
}

/** Leaves the parameters of the nodes that `isElsewhere` picks, as written, for other peers to check. */
export async function loadWorkflowInPart(
  path: string,
  options: LoadOptions,
  isElsewhere: (node: unknown) => boolean,
): Promise<Workflow> {
  const { set = [], env, checkFiles } = options;
  const folder = dirname(resolve(path));
  const parsed = parseWorkflow(await readWorkflowText(path), path);
  const scope = await scopeFor(parsed.definition, folder, env);
  const { definition, locate, mistakes, warnings } = applyOverrides(parsed, set, scope.findOperator);
  return {
    ...checkWorkflow(definition, {
      ...scope,
      findOperator: (use, node) => {
        const answer = scope.findOperator(use, node);
        const isFound = answer !== "elsewhere" && "operator" in answer;
        return isFound && isElsewhere(ownMember(ownMember(definition, "nodes"), node)) ? "elsewhere" : answer;
      },
      locate,
      mistakes,
      warnings,
      ...(checkFiles && FILE_CHECKS),
      name: parse(path).name,
    }),
    folder,
  };
}

/** Checks a workflow that a program has put together. Throws a `MistakeError` with all that is wrong. */
export async function buildWorkflow(
  definition: WorkflowDefinition,
  options: BuildOptions = {},
): Promise<Workflow> {
  const folder = resolve(options.folder ?? ".");
  return { ...checkWorkflow(definition, await scopeFor(definition, folder, options.env)), folder };
}
