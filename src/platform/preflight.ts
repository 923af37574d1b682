// Finds what a run would fail on as it opens its nodes, without writing a file or opening a socket or a device.

import { accessSync, constants, existsSync, statSync } from "node:fs";
import { delimiter, dirname, isAbsolute, join } from "node:path";
import { formatOf } from "../connectors/logs/log-out.ts";
import { readPem } from "../connectors/pem.ts";
import { type Diagnostic, MistakeError, messageOf } from "../core/errors.ts";
import type { Params } from "../core/params.ts";
import { MAIN_PORT } from "../core/stream.ts";
import type { Workflow, WorkflowNode } from "../workflow/graph.ts";
import { buildWorkflow } from "./load-workflow.ts";
import { isFile } from "./paths.ts";
import { startWorkflow } from "./run.ts";

/** These touch nothing but the files that they read, so they can be tried. */
const READERS = ["log-in", "bag-in", "video-in", "audio-in", "onnx"];
/** A reader that has found no fault by then is taken to be sound. */
const TRIAL_MS = 5_000;

/** Listeners on one port must be of one family. Those of none cannot share at all. */
const TCP_LISTENERS: Readonly<Record<string, string | undefined>> = {
  "websocket-in": "websocket",
  "websocket-out": "websocket",
  "http-in": "http",
  "tcp-in": "tcp",
  "tcp-out": "tcp",
  monitor: undefined,
  panel: undefined,
  "floor-view": undefined,
};

function builtInOf({ use, modulePath }: WorkflowNode): string {
  return modulePath === undefined ? (use ?? "") : "";
}

function paramsOf({ behaviors, pin }: WorkflowNode): Params {
  return (behaviors.find(({ name }) => name === pin) ?? behaviors[0])?.params ?? {};
}

function grantsOf(node: WorkflowNode): string[] {
  return node.operator?.access?.(paramsOf(node)).map(String) ?? [];
}

function targetsOf(node: WorkflowNode, kind: string): string[] {
  return grantsOf(node).flatMap((grant) => (grant.startsWith(kind) ? grant.slice(kind.length) : []));
}

function mayAccess(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

function writeFault(path: string, node: WorkflowNode): string | undefined {
  let nearest = path;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  if (!existsSync(nearest)) return undefined;
  const isFolder = statSync(nearest).isDirectory();
  // A module of the user's may well be given a folder to write in.
  if (nearest === path && isFolder && builtInOf(node)) return `${path} is a folder, and cannot be written.`;
  if (nearest !== path && !isFolder) return `${path} cannot be written, since ${nearest} is no folder.`;
  return mayAccess(nearest, constants.W_OK) ? undefined : `You may not write ${path}.`;
}

function programFault(program: string): string | undefined {
  const folders = isAbsolute(program) ? [""] : (process.env.PATH ?? "").split(delimiter);
  const endings = process.platform === "win32" ? ["", ".exe", ".com"] : [""];
  const files = folders.flatMap((folder) => endings.map((ending) => join(folder, program + ending)));
  const isFound = files.some((file) => isFile(file) && mayAccess(file, constants.X_OK));
  return isFound ? undefined : `There is no program "${program}" that you may run.`;
}

function ownFaults(node: WorkflowNode): Diagnostic[] {
  const { cwd } = paramsOf(node);
  const lacksFolder = builtInOf(node) === "subprocess" && !existsSync(cwd as string);
  const paths = [
    ...targetsOf(node, "write:").map((path) => writeFault(path, node)),
    lacksFolder ? `There is no folder ${cwd} to run in.` : undefined,
  ];
  const programs = targetsOf(node, "exec:").map(programFault);
  const faultsOf = (messages: (string | undefined)[], hint: string): Diagnostic[] =>
    messages.flatMap((message) => (message ? { message, hint, location: node.location } : []));
  return [
    ...faultsOf(paths, "Paths start from the workflow's folder."),
    ...faultsOf(programs, "Install it, or give its path."),
  ];
}

/** What a node holds while it runs, and the manner in which others may hold it too, if there is one. */
function claimOf(node: WorkflowNode): { what: string; manner?: string } | undefined {
  const [use, params] = [builtInOf(node), paramsOf(node)];
  if (grantsOf(node).includes("device:stdin")) return { what: "standard input" };
  if (use === "log-out") {
    const what = params.path === "-" ? "standard output" : String(params.path);
    return { what, manner: formatOf(params as Parameters<typeof formatOf>[0]) };
  }
  if (!Object.hasOwn(TCP_LISTENERS, use) || !params.port || params.mode === "connect") return undefined;
  return { what: `port ${params.port} of ${params.host}`, manner: TCP_LISTENERS[use] };
}

function clashesAmong(nodes: readonly WorkflowNode[]): Diagnostic[] {
  const holders = new Map<string, { name: string; manner?: string }>();
  return nodes.flatMap((node) => {
    const claim = claimOf(node);
    if (!claim) return [];
    const { what, manner } = claim;
    const first = holders.get(what);
    if (!first) holders.set(what, { name: node.name, manner });
    if (!first || (manner !== undefined && manner === first.manner)) return [];
    const manners = manner && first.manner ? `, one for ${first.manner} and one for ${manner}` : "";
    const message = `"${first.name}" and "${node.name}" both use ${what}${manners}.`;
    return { message, hint: "Give each its own.", location: node.location };
  });
}

/** Runs a reader by itself until its first object. */
async function tryReader(node: WorkflowNode): Promise<void> {
  const isSensor = node.operator?.role === "sensor";
  const feed = isSensor
    ? []
    : (await buildWorkflow({ nodes: { [`${node.name}/feed`]: { use: "input" } } })).nodes;
  const inputs = feed.map(({ name }) => ({
    name,
    node: name,
    port: MAIN_PORT,
    optional: false,
    feedback: false,
  }));
  const alone = { ...node, inputs, fusion: undefined, thread: "main" as const };
  const run = await startWorkflow({ name: "check", nodes: [...feed, alone] }, { onEvent: () => {} });
  const end = (): void => void run.abort().catch(() => {});
  const timer = setTimeout(end, isSensor ? TRIAL_MS : 0);
  run.subscribe(node.name, end);
  await run.finished.finally(() => clearTimeout(timer));
}

async function fileFaults(node: WorkflowNode): Promise<readonly Diagnostic[]> {
  const use = builtInOf(node);
  const files = targetsOf(node, "read:");
  // What is read from a pipe or a device would be lost to the run.
  const isStored = (path: string): boolean => isFile(path) || statSync(path).isDirectory();
  try {
    for (const param of use ? ["ca", "cert", "privateKey"] : []) {
      const file = paramsOf(node)[param];
      if (typeof file === "string" && isFile(file)) readPem(file);
    }
    const readsOnly = files.length > 0 && files.length === grantsOf(node).length;
    if (READERS.includes(use) && readsOnly && files.every(isStored)) await tryReader(node);
    return [];
  } catch (error) {
    if (error instanceof MistakeError) return error.diagnostics;
    return [{ message: messageOf(error), location: node.location }];
  }
}

/** Throws a `MistakeError` with all that it finds. A node with a `where` opens on some other peer, and is left out. */
export async function preflight(workflow: Workflow): Promise<void> {
  const nodes = workflow.nodes.filter(({ where }) => where === undefined);
  const mistakes = clashesAmong(nodes);
  for (const node of nodes) mistakes.push(...ownFaults(node), ...(await fileFaults(node)));
  if (mistakes.length > 0) throw new MistakeError(...mistakes);
}
