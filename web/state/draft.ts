import { messageOf } from "../../src/core/errors.ts";
import type { FileState } from "../../src/editor/protocol.ts";
import { outlineOf } from "../document/outline.ts";
import { edit, type Keys } from "../document/yaml-edit.ts";
import { ask } from "./link.ts";
import { editor, isUnsaved, showsText } from "./state.ts";

const MOST_UNDOS = 200;
/** Changes to one thing that come closer than this, as from a slider, are undone together. */
const SAME_ACT_MS = 1_000;

let lastAct: { name: string | undefined; at: number } | undefined;
let wanted: { live: boolean } | undefined;
let reviewing = false;
let saving: Promise<unknown> | undefined;

function complain(error: unknown): void {
  editor.set({ complaint: messageOf(error) });
}

/** One at a time, and always of the newest text. */
export async function requestReview(live: boolean): Promise<void> {
  wanted = { live: live || (wanted?.live ?? false) };
  if (reviewing) return;
  reviewing = true;
  while (wanted) {
    const command = { type: "review", text: editor.state.text, ...wanted } as const;
    wanted = undefined;
    // A lost link shows by itself, and the draft is reviewed again when it is back.
    const review = await ask(command).catch(() => undefined);
    if (review) editor.set({ review });
  }
  reviewing = false;
}

function show(text: string, past: readonly string[], future: readonly string[], live = true): void {
  const outline = outlineOf(text) ?? editor.state.outline;
  editor.set({ text, outline, past: past.slice(-MOST_UNDOS), future, complaint: undefined });
  // Typing 100 passes through 1 and 10, which must not reach the lights, so the text view waits for Apply.
  void requestReview(live && !showsText(editor.state));
}

export function change(make: (text: string) => string, act?: string): void {
  const { text, past } = editor.state;
  try {
    const changed = make(text);
    if (changed === text) return;
    const continues = act !== undefined && act === lastAct?.name && Date.now() - lastAct.at < SAME_ACT_MS;
    lastAct = { name: act, at: Date.now() };
    show(changed, continues ? past : [...past, text], []);
  } catch (error) {
    editor.set({ showsSource: true, view: "Edit", complaint: `Mend the text first. ${messageOf(error)}` });
  }
}

export function setAt(path: Keys, value: unknown): void {
  change((text) => edit(text, [path, value]), path.join("."));
}

export function undo(): void {
  const { text, past, future } = editor.state;
  lastAct = undefined;
  if (past.length > 0) show(past.at(-1) as string, past.slice(0, -1), [text, ...future]);
}

export function redo(): void {
  const { text, past, future } = editor.state;
  if (future.length > 0) show(future[0] as string, [...past, text], future.slice(1));
}

/** The draft that it replaces can be had back by undoing. */
export function load(file: FileState): void {
  const { base, text, past } = editor.state;
  editor.set({ base: file, conflict: undefined });
  show(file.text, base && text !== file.text ? [...past, text] : past, [], false);
}

export async function noteFile(file: FileState): Promise<void> {
  // News of this page's own save may overtake the reply to it.
  await saving;
  const { state } = editor;
  if (file.version === state.base?.version) editor.set({ conflict: undefined });
  else if (isUnsaved(state) && state.text !== file.text) editor.set({ conflict: file });
  else load(file);
}

export function save(): Promise<boolean> {
  const attempt = async (): Promise<boolean> => {
    const { text, base } = editor.state;
    const file = await ask({ type: "save", text, base: base?.version ?? "" });
    // A secret that was just typed comes back hidden.
    if (editor.state.text === text && file.text !== text) load(file);
    editor.set({ base: file, conflict: undefined, complaint: undefined });
    return true;
  };
  const saved = Promise.resolve(saving)
    .then(attempt)
    .catch((error) => Boolean(complain(error)));
  saving = saved;
  return saved;
}

export async function startOrStop(): Promise<void> {
  const { run, review, paced } = editor.state;
  if (run.phase !== "stopped") await ask({ type: "stop" }).catch(complain);
  else if (await save()) await ask({ type: "start", paced: paced && !!review?.recorded }).catch(complain);
}
