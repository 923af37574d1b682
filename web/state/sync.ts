import type { FileState, FileVersion } from "../../src/editor/protocol.ts";
import { type Choice, type Merge, merge } from "../document/merge.ts";
import { outlineOf } from "../document/outline.ts";
import { complain } from "./act.ts";
import { ask, isLinked } from "./link.ts";
import { editor, shownPart } from "./state.ts";

/**
 * Keeps this page's text and the draft that the command holds for all pages the same. The command takes an edit
 * only if it was made from its newest draft. Otherwise the page merges, and sends the result.
 */

/** The newest state of the shown file that the command has sent, if it has not been taken in yet. */
let news: FileState | undefined;
let wanted: { live: boolean } | undefined;
let syncing: Promise<void> | undefined;
let isHeld = false;

function draftOf(file: FileState): { text: string; base: FileVersion } {
  return file.draft ?? { text: file.text, base: { text: file.text, version: file.version } };
}

export function showText(text: string): void {
  if (text !== editor.state.text) editor.set({ text, outline: outlineOf(text) ?? editor.state.outline });
}

/** Whether the command has all that this page has. */
export function isInStep(): boolean {
  const { file, text, base } = editor.state;
  return !file || (draftOf(file).text === text && draftOf(file).base.version === base?.version);
}

/** Goes on with the merged text, at once or when the user has chosen. */
function settle(merged: Merge, other: string, proceed: (text: string) => void): void {
  const resolve = (choices: readonly Choice[]): void => {
    editor.set({ conflict: undefined });
    proceed(merged.text(choices));
    void sync(false);
  };
  if (merged.clashes.length > 0)
    editor.set({ conflict: { clashes: merged.clashes, other, resolve }, view: "Edit" });
  else resolve([]);
}

function takeIn(file: FileState): void {
  const { file: known, text } = editor.state;
  const theirs = draftOf(file);
  const withDraft = known ? merge(draftOf(known).text, text, theirs.text) : merge("", "", theirs.text);
  settle(withDraft, file.draft ? "Another tab" : file.name, (merged) => {
    showText(merged);
    editor.set({ file, base: theirs.base });
    if (theirs.base.version === file.version) return;
    settle(merge(theirs.base.text, merged, file.text), file.name, (whole) => {
      showText(whole);
      editor.set({ base: { text: file.text, version: file.version } });
    });
  });
}

async function exchange(): Promise<void> {
  while (!isHeld) {
    const heard = news;
    news = undefined;
    if (heard && heard.serial > (editor.state.file?.serial ?? -1)) takeIn(heard);
    const { file, base, text, conflict } = editor.state;
    if (!wanted || !file || !base || conflict) return;
    const { live } = wanted;
    wanted = undefined;
    const part = shownPart(editor.state);
    const command = {
      type: "edit",
      file: part?.file,
      within: part?.node,
      serial: file.serial,
      text,
      base,
      live,
    } as const;
    // A lost link shows by itself, and the draft is sent again when it is back.
    const answer = await ask(command).catch((error) => void (isLinked() && complain(error)));
    if (answer?.review) editor.set({ file: answer.file, review: answer.review });
    else if (answer) {
      noteFile(answer.file);
      void sync(live);
    }
  }
}

/** Sends the newest text to be kept and reviewed. `live` lets its changes reach the run at once. */
export function sync(live: boolean): Promise<void> {
  wanted = { live: live || (wanted?.live ?? false) };
  return keepExchanging();
}

function keepExchanging(): Promise<void> {
  syncing ??= Promise.resolve()
    .then(exchange)
    .finally(() => {
      syncing = undefined;
      if (!isHeld && (news || (wanted && editor.state.file && !editor.state.conflict))) void keepExchanging();
    });
  return syncing;
}

export function noteFile(file: FileState): void {
  if (!news || file.serial > news.serial) news = file;
  void keepExchanging();
}

/** Does something once the command has this page's text, with no exchange under way meanwhile. */
export async function whenInStep<Result>(work: () => Promise<Result>): Promise<Result> {
  while (syncing) await syncing;
  isHeld = true;
  try {
    return await work();
  } finally {
    isHeld = false;
    void sync(false);
  }
}

/** For when another file is shown. */
export function startWith(file: FileState): void {
  news = file;
  editor.set({ file: undefined, review: undefined, conflict: undefined });
  takeIn(file);
}

/** The command may have been started again, and its serials then start from zero. */
export function reconnect(): void {
  const { file } = editor.state;
  news = undefined;
  if (file) editor.set({ file: { ...file, serial: -1 } });
  void sync(false);
}
