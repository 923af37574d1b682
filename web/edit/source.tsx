import type { KeyboardEvent, ReactNode } from "react";
import { change, redo, undo } from "../state/draft.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";

function textArea(): HTMLTextAreaElement | null {
  return document.querySelector(".source textarea");
}

/** Opens the text, with the caret at the start of a line. */
export function showLine(line = 1): void {
  editor.set({ showsSource: true, view: "Edit" });
  const lines = editor.state.text.split("\n").slice(0, line - 1);
  const offset = lines.reduce((sum, { length }) => sum + length + 1, 0);
  queueMicrotask(() => {
    textArea()?.setSelectionRange(offset, offset);
    textArea()?.focus();
  });
}

function type(text: string): void {
  change(() => text, "type");
}

/** A new line is indented like the last, and further below a key with no value yet. */
function breakLine(area: HTMLTextAreaElement): void {
  const { value, selectionStart, selectionEnd } = area;
  const line = value.slice(0, selectionStart).split("\n").at(-1) ?? "";
  const indent = /^ */.exec(line)?.[0] + (line.endsWith(":") ? "  " : "");
  area.setRangeText(`\n${indent}`, selectionStart, selectionEnd, "end");
  type(area.value);
}

function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
  const { key, ctrlKey, metaKey, shiftKey, nativeEvent, currentTarget } = event;
  const name = (ctrlKey || metaKey ? "ctrl " : "") + key.toLowerCase();
  if (name === "enter" && !nativeEvent.isComposing) breakLine(currentTarget);
  // The browser's own history knows nothing of the edits that were made in the graph and the forms.
  else if (name === "ctrl z" && !shiftKey) undo();
  else if (name === "ctrl z" || name === "ctrl y") redo();
  else return;
  event.preventDefault();
}

export function Source(): ReactNode {
  const text = useStore(editor, (state) => state.text);
  const mistakes = useStore(editor, ({ review }) => review?.mistakes);
  const wrong = new Set(mistakes?.map(({ line }) => line));
  const numbers = text.split("\n").map((_, index) => index + 1);
  return (
    <div className="source">
      <pre aria-hidden="true">
        {numbers.map((line) => (wrong.has(line) ? <mark key={line}>{`${line}\n`}</mark> : `${line}\n`))}
      </pre>
      <textarea
        aria-label="The workflow's text"
        spellCheck={false}
        wrap="off"
        rows={numbers.length + 1}
        value={text}
        onChange={({ target }) => type(target.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}
