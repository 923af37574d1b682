import { accessSync, constants } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { checkFileClashes } from "../connectors/file-clashes.ts";
import type { Diagnostic } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import type { AccessChecks } from "../workflow/access.ts";
import { checkWorkflow } from "../workflow/check.ts";
import type { WorkflowDefinition } from "../workflow/definition.ts";
import type { Workflow, WorkflowNode } from "../workflow/graph.ts";
import type { Environment } from "../workflow/variables.ts";
import { expandWorkflow } from "./expand-workflow.ts";
import { suggestFile } from "./find-operator.ts";
import { readWorkflowFile } from "./workflow-file.ts";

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
  const { set, env = process.env, checkFiles } = options;
  const folder = dirname(resolve(path));
  const flat = await expandWorkflow(await readWorkflowFile(path), folder, { set, env });
  const workflow = checkWorkflow(flat.definition, {
    ...flat,
    findOperator: (use, node) => {
      const answer = flat.findOperator(use, node);
      const isFound = answer !== "elsewhere" && "operator" in answer;
      return isFound && isElsewhere(ownMember(ownMember(flat.definition, "nodes"), node))
        ? "elsewhere"
        : answer;
    },
    env,
    resolvePath: (file) => resolve(folder, file),
    ...(checkFiles && FILE_CHECKS),
    name: parse(path).name,
  });
  return { ...workflow, folder };
}

/** Checks a workflow that a program has put together. Throws a `MistakeError` with all that is wrong. */
export async function buildWorkflow(
  definition: WorkflowDefinition,
  options: BuildOptions = {},
): Promise<Workflow> {
  const { env = process.env } = options;
  const folder = resolve(options.folder ?? ".");
  const flat = await expandWorkflow({ definition, locate: () => undefined, mistakes: [] }, folder, { env });
  const resolvePath = (file: string): string => resolve(folder, file);
  return { ...checkWorkflow(flat.definition, { ...flat, env, resolvePath }), folder };
}
