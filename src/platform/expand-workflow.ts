import { realpathSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { MistakeError } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import type { OperatorAnswer } from "../workflow/check.ts";
import type { ParsedWorkflow } from "../workflow/parse.ts";
import { expandSubWorkflows, type FlatWorkflow, type Used } from "../workflow/sub-workflows/expand.ts";
import type { Environment } from "../workflow/variables.ts";
import { findOperator, findSubWorkflow } from "./find-operator.ts";
import { resolvePackage } from "./packages.ts";
import { readWorkflowFile } from "./workflow-file.ts";

export interface ExpandOptions {
  readonly set?: readonly string[];
  readonly env?: Environment;
  /** Finds an operator from a full folder. Loading a module runs it, so a caller may answer "elsewhere" instead. */
  readonly find?: (use: string, folder: string) => Promise<OperatorAnswer>;
  /** Whether a sub-workflow's file may be read. */
  readonly mayRead?: (path: string) => boolean;
}

function wayTo(path: string, from: string): string {
  return relative(from, path).replaceAll(sep, "/");
}

/** Names a module from the main folder, through its package where it can, since that is how a peer finds it. */
async function useFor(written: string, modulePath: string, main: string): Promise<string> {
  const way = wayTo(modulePath, main);
  for (const name of [written, ...way.split("node_modules/").slice(1).slice(-1)]) {
    if (!name.startsWith(".") && (await resolvePackage(name, main)) === modulePath) return name;
  }
  return isAbsolute(way) || way.startsWith("../") ? way : `./${way}`;
}

/** Loads the modules and sub-workflows that a workflow in `folder` uses, and gives its flat form. */
export function expandWorkflow(
  parsed: ParsedWorkflow,
  folder: string,
  { set, env, find = findOperator, mayRead }: ExpandOptions = {},
): Promise<FlatWorkflow> {
  const look = async (use: string, within: string): Promise<Used> => {
    const from = resolve(folder, within);
    const path = await findSubWorkflow(use, from);
    if (path === undefined) {
      const answer = await find(use, from);
      const modulePath = ownMember(answer, "modulePath");
      const isMoved = within !== "" && typeof modulePath === "string";
      return { use: isMoved ? await useFor(use, modulePath, realpathSync(folder)) : use, answer };
    }
    if (mayRead?.(path) === false) return { use, answer: "elsewhere" };
    try {
      const shown = relative(".", path).startsWith("..") ? path : relative(".", path);
      const file = {
        identity: realpathSync(path),
        folder: wayTo(dirname(path), folder),
        parsed: await readWorkflowFile(shown),
      };
      return { file };
    } catch (error) {
      if (error instanceof MistakeError) return { unreadable: error.diagnostics };
      throw error;
    }
  };
  const found = new Map<string, Promise<Used>>();
  const findOnce = (use: string, within: string): Promise<Used> => {
    const key = `${within}\0${use}`;
    if (!found.has(key)) found.set(key, look(use, within));
    return found.get(key) as Promise<Used>;
  };
  return expandSubWorkflows(parsed, { find: findOnce, set, env });
}
