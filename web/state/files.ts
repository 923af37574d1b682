import type { Example, FileState, Update } from "../../src/editor/protocol.ts";
import { extractNodes } from "../document/extract.ts";
import type { History } from "../document/history.ts";
import { complain } from "./act.ts";
import { change } from "./draft.ts";
import { ask } from "./link.ts";
import { cardFor, editor, type Part, runNameOf, shownPart } from "./state.ts";
import { isInStep, noteFile, startWith, sync, whenInStep } from "./sync.ts";

/** Moves between the workflow's file and those of its sub-workflows. */

const MAIN = "";
/** The newest state of each file that the command has sent, by name. */
const heard = new Map<string, FileState>();
const histories = new Map<string, Omit<History, "text">>();

function shownName(): string {
  return shownPart(editor.state)?.file ?? MAIN;
}

export function noteFiles({ file, parts, notices }: Update): void {
  const states = [...(file ? [[MAIN, file] as const] : []), ...Object.entries(parts ?? {})];
  const changed = states.filter(([name, { serial }]) => heard.get(name)?.serial !== serial);
  for (const [name, state] of states) heard.set(name, state);
  if (file) editor.set({ workflowName: file.name });
  if (notices) editor.set({ notices });
  const shown = states.find(([name]) => name === shownName());
  if (shown) noteFile(shown[1]);
  // The command has been started again, and has not opened this one.
  else if (parts && shownName() !== MAIN) void goBack(0);
  // A review covers all the files, and what has been granted.
  if (notices || changed.some(([name]) => name !== shownName())) void sync(false);
}

async function go(trail: readonly Part[], opened?: FileState): Promise<void> {
  await whenInStep(async () => {
    const { past, future, file, conflict } = editor.state;
    if (!conflict && !isInStep())
      throw new Error("The editor is not connected, and this file has edits to send.");
    histories.set(shownName(), { past, future });
    if (file && file.serial > (heard.get(shownName())?.serial ?? -1)) heard.set(shownName(), file);
    const name = trail.at(-1)?.file ?? MAIN;
    const left = editor.state.trail[trail.length]?.node.slice((trail.at(-1)?.node.length ?? -1) + 1);
    editor.set({
      trail,
      selected: left === undefined ? undefined : { node: left, port: "out" },
      selection: [],
      outline: { definition: null, nodes: [] },
      text: "",
      ...(histories.get(name) ?? { past: [], future: [] }),
    });
    startWith((opened ?? heard.get(name)) as FileState);
  }).catch(complain);
}

/** Opens the sub-workflow that a node of the shown file uses. */
export async function openPart(node: string): Promise<void> {
  const { outline, trail } = editor.state;
  const use = outline.nodes.find(({ name }) => name === node)?.use ?? "";
  const opened = await whenInStep(() => ask({ type: "open", file: trail.at(-1)?.file, use })).catch(complain);
  if (opened) await go([...trail, { file: opened.name, node: runNameOf(editor.state, node) }], opened);
}

/** Goes back to the file at this depth, where 0 is the workflow's own. */
export async function goBack(depth: number): Promise<void> {
  if (depth < editor.state.trail.length) await go(editor.state.trail.slice(0, depth));
}

/** Moves nodes into a new file, which is written when the workflow is next saved. */
export async function makePart(names: readonly string[], name: string): Promise<void> {
  const { text, outline } = editor.state;
  const use = `./${name}.yaml`;
  const staying = outline.nodes.filter((node) => !names.includes(node.name));
  if (staying.some((node) => node.name === name || node.use === use))
    return complain(`There is a node or a sub-workflow named ${name} already.`);
  const emits = outline.nodes.filter(
    (node) => names.includes(node.name) && cardFor(editor.state, node.use)?.role !== "actuator",
  );
  try {
    const { outer, inner } = extractNodes(text, { names, name, use, last: emits.at(-1)?.name });
    await ask({ type: "create", file: shownPart(editor.state)?.file, name: `${name}.yaml`, text: inner });
    if (editor.state.text !== text) throw new Error("The workflow was edited meanwhile. Try again.");
    change(() => outer);
    editor.set({ selected: { node: name, port: "out" }, selectedBy: "node", selection: [] });
  } catch (error) {
    complain(error);
  }
}

export async function startFrom({ text, parts }: Example): Promise<void> {
  const file = shownPart(editor.state)?.file;
  try {
    for (const [name, part] of Object.entries(parts)) await ask({ type: "create", file, name, text: part });
    // Any comments that the file has stay on top.
    change((old) => (old.match(/^#.*\n?/gm) ?? []).map((line) => `${line.trimEnd()}\n`).join("") + text);
  } catch (error) {
    complain(error);
  }
}
