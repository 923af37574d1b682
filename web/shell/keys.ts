import { duplicateSelected, select, tidy } from "../graph/actions.ts";
import { redo, save, startOrStop, undo } from "../state/draft.ts";
import { editor, VIEWS } from "../state/state.ts";

export const SHORTCUTS = [
  ["/", "Add a node"],
  ["Tab, Enter", "Choose a node"],
  ["Delete", "Remove a node or a wire"],
  ["Shift drag, Ctrl click", "Choose several"],
  ["Ctrl D", "Duplicate"],
  ["L", "Lay out"],
  ["Ctrl Z, Ctrl Y", "Undo, redo"],
  ["Ctrl S", "Save and apply"],
  ["Ctrl Enter", "Run or stop"],
  ["1 to 4", "Change view"],
] as const;

/** A field commits its text when it loses the focus. */
function afterTyping(act: () => unknown): () => void {
  return () => {
    const field = document.activeElement;
    if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) field.blur();
    act();
  };
}

let isAtGraph = true;

/** Whether the user's last click or move of the focus was on the graph or the palette, and not on some control. */
export function graphHasKeys(): boolean {
  return isAtGraph;
}

function search(): void {
  editor.set({ view: "Edit", showsSource: false });
  queueMicrotask(() => document.querySelector<HTMLElement>(".palette input")?.focus());
}

function actFor({
  key,
  ctrlKey,
  metaKey,
  shiftKey,
  altKey,
  target,
}: KeyboardEvent): (() => void) | undefined {
  const isWithin = (controls: string): boolean =>
    target instanceof Element && target.closest(controls) !== null;
  const isTyping = isWithin("input:not([type=range], [type=checkbox], [type=color]), textarea, .source");
  const name = (ctrlKey || metaKey ? "ctrl " : "") + key.toLowerCase();
  if (name === "ctrl s") return afterTyping(save);
  if (name === "ctrl enter") return afterTyping(startOrStop);
  if (isTyping || altKey || (isWithin("input, select") && !name.startsWith("ctrl "))) return undefined;
  const view = VIEWS[Number(name) - 1];
  if (view) return () => editor.set({ view });
  const edits = editor.state.view === "Edit" && graphHasKeys();
  return new Map([
    ["ctrl z", shiftKey ? redo : undo],
    ["ctrl y", redo],
    ["ctrl d", editor.state.view === "Edit" ? duplicateSelected : undefined],
    ["l", edits ? tidy : undefined],
    ["/", search],
    ["escape", () => select(undefined)],
  ]).get(name);
}

export function listenToKeys(): void {
  // The focus alone cannot tell: a button that removes itself leaves it with the whole page.
  for (const type of ["pointerdown", "focusin"]) {
    addEventListener(
      type,
      ({ target }) => {
        if (target instanceof Element) isAtGraph = target.closest(".canvas, .palette") !== null;
      },
      { capture: true },
    );
  }
  addEventListener("keydown", (event) => {
    const act = actFor(event);
    if (act) event.preventDefault();
    act?.();
  });
}
