import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, parse, resolve } from "node:path";
import { BUILT_INS } from "../connectors/built-ins.ts";
import { MistakeError } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import { findAmong, type OperatorAnswer } from "../workflow/check.ts";
import { likelyName } from "../workflow/read.ts";
import { isWorkflowFile } from "../workflow/sub-workflows/file-name.ts";
import { loadOperatorModule } from "./load-module.ts";
import { manifestOf, resolvePackage } from "./packages.ts";
import { isFile } from "./paths.ts";

type Answer = Exclude<OperatorAnswer, "elsewhere">;

const EXTENSIONS = [".ts", ".js", ".mts", ".mjs", ".cts", ".cjs"];

/** The built-ins of release 0.1.0, whose names no package has ever had in a workflow. The list never grows. */
const FIRST_BUILT_INS = new Set(
  `aggregate artnet-out audio-in audio-level clamp color-blobs control cooldown filter fuse-positions input
  log-in log-out map midi-in midi-out monitor motion mqtt-in mqtt-out on-change onnx onset osc-in osc-out
  overlay pick resize route sacn-out scale shapes signal smooth sound-direction stage-camera stage-floor
  stage-microphones subprocess threshold throttle timeout timer track video-in video-out websocket-in
  websocket-out`.split(/\s+/),
);

const sought = new Set<string>();

/** Each file that was read or looked for as a module, an import or a sub-workflow, even if that failed. */
export function modulesSought(): string[] {
  return [...sought];
}

/** A file with a name like that of one that is missing, as a hint. */
export function suggestFile(path: string): string | undefined {
  try {
    const names = readdirSync(dirname(path)).filter((name) => name !== basename(path));
    const likely =
      likelyName(basename(path), names) ?? names.find((name) => parse(name).name === parse(path).name);
    return likely && `Did you mean "${likely}"?`;
  } catch {
    return undefined;
  }
}

async function loadAnswer(file: string): Promise<Answer> {
  try {
    const modulePath = realpathSync(file);
    return { operator: await loadOperatorModule(modulePath, (read) => sought.add(read)), modulePath };
  } catch (error) {
    if (error instanceof MistakeError && error.diagnostics[0]) return { mistake: error.diagnostics[0] };
    throw error;
  }
}

/**
 * A package that had a name before a built-in did keeps it, if it is an operator. Any function has the shape of
 * one, so a published library that never mentions Tutti, such as npm's `delay`, must export a whole spec.
 */
async function packageInPlaceOf(builtIn: string, folder: string): Promise<Answer | undefined> {
  const file = FIRST_BUILT_INS.has(builtIn) ? undefined : await resolvePackage(builtIn, folder);
  if (file === undefined) return undefined;
  const manifest = manifestOf(file);
  const mentionsTutti = /tutti/i.test(JSON.stringify(manifest) + readFileSync(file, "utf8"));
  const answer = await loadAnswer(file);
  if (!mentionsTutti) {
    if ("mistake" in answer) return undefined;
    const isBareFunction = Object.keys(answer.operator).join() === "process";
    if (isBareFunction && ownMember(manifest, "repository") !== undefined) return undefined;
  }
  sought.add(file);
  return answer;
}

/** The file that `use` names, as a path from `folder` or as a package, and the files that it might have been. */
async function findFile(use: string, folder: string): Promise<{ found?: string; candidates: string[] }> {
  const path = resolve(folder, use);
  const isPath = use.startsWith(".") || isAbsolute(use);
  const hasExtension = isWorkflowFile(use) || EXTENSIONS.some((extension) => use.endsWith(extension));
  const candidates = isPath || hasExtension ? [path, ...EXTENSIONS.map((extension) => path + extension)] : [];
  const found = candidates.find(isFile) ?? (await resolvePackage(use, folder));
  for (const file of found === undefined ? candidates : [found]) sought.add(file);
  return { found, candidates };
}

/** The workflow file that `use` names, if it names one. */
export async function findSubWorkflow(use: string, folder: string): Promise<string | undefined> {
  const { found } = BUILT_INS.has(use) ? { found: undefined } : await findFile(use, folder);
  return found !== undefined && isWorkflowFile(found) ? found : undefined;
}

/** Finds what `use` names among the built-ins, the files around `folder` and the packages installed there. */
export async function findOperator(use: string, folder: string): Promise<Answer> {
  if (BUILT_INS.has(use)) return (await packageInPlaceOf(use, folder)) ?? findAmong(BUILT_INS, use);
  const { found, candidates } = await findFile(use, folder);
  if (found !== undefined && isWorkflowFile(found))
    return { mistake: { message: `"${use}" is a sub-workflow, and an operator is needed here.` } };
  if (found !== undefined) return loadAnswer(found);
  const [path] = candidates;
  if (path === undefined) return findAmong(BUILT_INS, use);
  const hint = suggestFile(path) ?? `Paths start from the workflow's folder, so this one is ${path}.`;
  return {
    mistake: { message: `There is no ${isWorkflowFile(use) ? "file" : "module"} "${use}".`, hint },
  };
}
