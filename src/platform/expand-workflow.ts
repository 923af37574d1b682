import { realpathSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { MistakeError } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import type { ParsedWorkflow } from "../workflow/parse.ts";
import {
  type ExpandOptions,
  expandSubWorkflows,
  type FlatWorkflow,
  type Used,
} from "../workflow/sub-workflows/expand.ts";
import { findOperator, findSubWorkflow } from "./find-operator.ts";
import { resolvePackage } from "./packages.ts";
import { wayTo } from "./paths.ts";
import { readWorkflowFile } from "./workflow-file.ts";

/** Names a module from the main folder, through its package where it can, since that is how a peer finds it. */
async function useFor(written: string, modulePath: string, main: string): Promise<string> {
  const way = wayTo(modulePath, main);
  for (const name of [written, ...way.split("node_modules/").slice(1).slice(-1)]) {
    if (!name.startsWith(".") && (await resolvePackage(name, main)) === modulePath) return name;
  }
  return isAbsolute(way) || way.startsWith("../") ? way : `./${way}`;
}

/** Loads what `use` names. It was written in a file that lies `within` the main workflow's `folder`. */
export async function findUsed(use: string, within: string, folder: string): Promise<Used> {
  const from = resolve(folder, within);
  const path = await findSubWorkflow(use, from);
  if (path === undefined) {
    const answer = await findOperator(use, from);
    const modulePath = ownMember(answer, "modulePath");
    const isMoved = within !== "" && typeof modulePath === "string";
    return { use: isMoved ? await useFor(use, modulePath, realpathSync(folder)) : use, answer };
  }
  try {
    const parsed = await readWorkflowFile(relative(".", path).startsWith("..") ? path : relative(".", path));
    return { file: { identity: realpathSync(path), folder: wayTo(dirname(path), folder), parsed } };
  } catch (error) {
    if (error instanceof MistakeError) return { unreadable: error.diagnostics };
    throw error;
  }
}

/** Loads the modules and sub-workflows that a workflow in `folder` uses, and gives its flat form. */
export function expandWorkflow(
  parsed: ParsedWorkflow,
  folder: string,
  options: Omit<ExpandOptions, "find">,
): Promise<FlatWorkflow> {
  return expandSubWorkflows(parsed, { ...options, find: (use, within) => findUsed(use, within, folder) });
}
