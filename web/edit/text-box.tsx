import { type KeyboardEvent, type ReactNode, useEffect, useState } from "react";
import { editor } from "../state/state.ts";

/** About as many characters as fit across a field. */
export const LINE_LENGTH = 32;
const MOST_ROWS = 12;

interface TextBoxProps {
  readonly id?: string;
  readonly label?: string;
  readonly value: string;
  readonly placeholder?: string;
  readonly secret?: boolean;
  /** The id of a list of suggestions. */
  readonly list?: string;
  /** Whether Shift-Enter starts a new line. A text with several lines always has room for them. */
  readonly wraps?: boolean;
  onCommit(text: string): unknown;
}

/** Commits its text on Enter or on leaving, so that half a word is never run. */
export function TextBox({
  id,
  label,
  value,
  placeholder,
  secret,
  list,
  wraps,
  onCommit,
}: TextBoxProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  // A block of text ends with a line feed, which is not the user's to keep or lose.
  const ending = value.endsWith("\n") ? "\n" : "";
  const shown = value.slice(0, value.length - ending.length);
  const isChanged = typed !== undefined && typed !== shown;
  useEffect(() => {
    if (!isChanged) return undefined;
    editor.set({ isTyping: true });
    return () => editor.set({ isTyping: false });
  }, [isChanged]);
  const commit = (): void => {
    if (isChanged) onCommit(typed + ending);
    setTyped(undefined);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Escape") setTyped(undefined);
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    commit();
  };
  const props = {
    id,
    placeholder,
    onKeyDown,
    "aria-label": label,
    autoComplete: "off",
    spellCheck: false,
    value: typed ?? shown,
    onChange: ({ target }: { target: { value: string } }) => setTyped(target.value),
    onBlur: commit,
  };
  // An input would silently drop the line feeds.
  if (value.includes("\n") || (wraps && !secret)) {
    const rows = props.value
      .split("\n")
      .reduce((sum, { length }) => sum + Math.max(1, Math.ceil(length / LINE_LENGTH)), 0);
    return <textarea {...props} rows={Math.min(rows, MOST_ROWS)} />;
  }
  return <input {...props} type={secret ? "password" : "text"} list={list} />;
}
