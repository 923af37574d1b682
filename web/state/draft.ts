import { type History, recorded, redone, undone } from "../document/history.ts";
import { outlineOf } from "../document/outline.ts";
import { edit, type Keys } from "../document/yaml-edit.ts";
import { complain } from "./act.ts";
import { ask } from "./link.ts";
import { editor, shownPart, showsText } from "./state.ts";
import { noteFile, showText, sync, whenInStep } from "./sync.ts";

/** Changes to one thing that come closer than this, as from a slider, are undone together. */
const SAME_ACT_MS = 1_000;
const UNSETTLED = "First choose which of the clashing edits to keep.";

let lastAct: { name: string | undefined; at: number } | undefined;
let saving: Promise<unknown> = Promise.resolve();

function show({ text, past, future }: History): void {
  showText(text);
  editor.set({ past, future, complaint: undefined });
  // Typing 100 passes through 1 and 10, which must not reach the lights, so the text view waits for Apply.
  void sync(!showsText(editor.state));
}

/** Gives whether the text is now as `make` has it. */
export function change(make: (text: string) => string, act?: string): boolean {
  const { text, conflict } = editor.state;
  try {
    if (conflict) throw new Error(UNSETTLED);
    const changed = make(text);
    if (changed === text) return true;
    const continues = act !== undefined && act === lastAct?.name && Date.now() - lastAct.at < SAME_ACT_MS;
    lastAct = { name: act, at: Date.now() };
    show(recorded(editor.state, changed, continues));
    return true;
  } catch (error) {
    if (outlineOf(text)) complain(error);
    else
      editor.set({
        showsSource: true,
        view: "Edit",
        complaint: "Mend the text first: it is not valid YAML.",
      });
    return false;
  }
}

export function setAt(path: Keys, value: unknown): void {
  change((text) => edit(text, [path, value]), path.join("."));
}

function step(history: History | undefined, skipped: Partial<History>): void {
  lastAct = undefined;
  if (editor.state.conflict) complain(UNSETTLED);
  else if (history) show(history);
  else
    editor.set({
      ...skipped,
      complaint: "That step was skipped, since its lines have been changed elsewhere.",
    });
}

export function undo(): void {
  const { past } = editor.state;
  if (past.length > 0) step(undone(editor.state), { past: past.slice(0, -1) });
}

export function redo(): void {
  const { future } = editor.state;
  if (future.length > 0) step(redone(editor.state), { future: future.slice(1) });
}

/** Undo brings the edits back. */
export function discard(): void {
  change((text) => editor.state.base?.text ?? text);
}

/** Gives whether it was saved. If not, the reason shows in the banner. */
export function save(): Promise<boolean> {
  const attempt = async (): Promise<boolean> => {
    const { text, base, conflict } = editor.state;
    if (conflict) throw new Error(UNSETTLED);
    const file = shownPart(editor.state)?.file;
    noteFile(await ask({ type: "save", file, text, base: base?.version ?? "" }));
    editor.set({ complaint: undefined });
    return true;
  };
  const saved = saving
    .then(() => whenInStep(attempt))
    .catch((error) => {
      complain(error);
      return false;
    });
  saving = saved;
  return saved;
}

export async function startOrStop(): Promise<void> {
  const { run, review, paced } = editor.state;
  if (run.phase !== "stopped") await ask({ type: "stop" }).catch(complain);
  else if (await save()) await ask({ type: "start", paced: paced && !!review?.recorded }).catch(complain);
}
