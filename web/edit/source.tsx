import {
  acceptCompletion,
  autocompletion,
  type CompletionContext,
  type CompletionResult,
  closeBrackets,
  closeBracketsKeymap,
  startCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, indentWithTab } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import {
  bracketMatching,
  HighlightStyle,
  type IndentContext,
  indentService,
  syntaxHighlighting,
} from "@codemirror/language";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { highlightSelectionMatches, searchKeymap } from "@codemirror/search";
import { Annotation } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactNode, useEffect, useRef } from "react";
import type { Operator } from "../../src/core/operator.ts";
import { workflowSchema } from "../../src/workflow/schema.ts";
import { suggestionsFor } from "../document/completion.ts";
import { differenceOf } from "../document/yaml-text.ts";
import { outputsIn } from "../graph/actions.ts";
import { change, redo, undo } from "../state/draft.ts";
import { editor } from "../state/state.ts";

const WORD = /[\p{L}\p{N}_./@-]*/u;
const COLOURS = HighlightStyle.define([
  { tag: tags.definition(tags.propertyName), color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: tags.labelName, color: "var(--warn)" },
  { tag: [tags.comment, tags.punctuation], color: "var(--soft)" },
]);
/** Marks a change that came from the draft, and so need not be sent back to it. */
const FROM_DRAFT = Annotation.define<boolean>();

let view: EditorView | undefined;
let soughtLine: number | undefined;

function goToSoughtLine(): void {
  if (!view || soughtLine === undefined) return;
  const { from } = view.state.doc.line(Math.min(soughtLine, view.state.doc.lines));
  soughtLine = undefined;
  view.dispatch({ selection: { anchor: from }, scrollIntoView: true });
  view.focus();
}

/** Opens the text, with the caret at the start of a line. */
export function showLine(line = 1): void {
  soughtLine = line;
  editor.set({ showsSource: true, view: "Edit" });
  goToSoughtLine();
}

function complete(context: CompletionContext): CompletionResult | null {
  const { state, pos, explicit } = context;
  const from = context.matchBefore(WORD)?.from ?? pos;
  if (from === pos && !explicit) return null;
  const { operators, review } = editor.state;
  const cards = [...operators, ...(review?.modules ?? [])];
  const schema = workflowSchema(new Map(cards.map((card) => [card.use, card as unknown as Operator])));
  const text = state.doc.toString();
  const hasColon = text[pos] === ":";
  const options = suggestionsFor(text, [from, pos], schema, outputsIn(editor.state)).map(
    ({ label, kind, summary }) => ({
      label,
      info: summary?.replaceAll("`", ""),
      apply: kind === "key" && !hasColon ? `${label}: ` : label,
    }),
  );
  // Enter after a whole word must start a new line, and not choose a longer word.
  if (!explicit && options.some(({ apply }) => apply === text.slice(from, pos))) return null;
  return { from, options };
}

/** The line below a key with no value yet is indented further, which YAML's own rules cannot know. */
function indentAfter(context: IndentContext, offset: number): number | undefined {
  const { text } = context.lineAt(offset, -1);
  const key = /^([ -]*)[^#]*:\s*(?:[|>][+-]?\s*)?(?:#.*)?$/.exec(text);
  return key && context.simulatedBreak === offset ? (key[1] ?? "").length + context.unit : undefined;
}

function diagnosticsOf({ state: { doc } }: EditorView): Diagnostic[] {
  return (editor.state.review?.mistakes ?? []).flatMap(({ line, message, hint = "" }) => {
    if (line === undefined || doc.length === 0) return [];
    const { from, to, text } = doc.line(Math.min(line, doc.lines));
    return {
      from: from + Math.max(0, text.search(/\S/)),
      to,
      severity: "error",
      message: `${message} ${hint}`,
    } as const;
  });
}

function createView(parent: HTMLElement): EditorView {
  const always = (act: () => void) => (): boolean => {
    act();
    return true;
  };
  return new EditorView({
    parent,
    doc: editor.state.text,
    extensions: [
      EditorView.cspNonce.of(document.querySelector<HTMLMetaElement>("[name=style-nonce]")?.content ?? ""),
      EditorView.contentAttributes.of({ "aria-label": "The workflow's text" }),
      lineNumbers(),
      lintGutter(),
      highlightActiveLine(),
      highlightSelectionMatches(),
      bracketMatching(),
      closeBrackets(),
      yaml(),
      indentService.of(indentAfter),
      syntaxHighlighting(COLOURS),
      autocompletion({ override: [complete], icons: false }),
      keymap.of([
        // One history covers the text, the graph and the forms.
        { key: "Mod-z", run: always(undo), shift: always(redo) },
        { key: "Mod-y", run: always(redo) },
        { key: "Mod-Enter", run: () => true },
        { key: "Mod-i", run: startCompletion },
        { key: "Tab", run: acceptCompletion },
        indentWithTab,
        ...closeBracketsKeymap,
        ...searchKeymap,
        ...defaultKeymap,
      ]),
      EditorView.updateListener.of(({ docChanged, transactions, state }) => {
        if (docChanged && !transactions.some((each) => each.annotation(FROM_DRAFT)))
          change(() => state.doc.toString(), "type");
      }),
    ],
  });
}

export function Source(): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const own = createView(frame.current as HTMLElement);
    let marked: unknown;
    const follow = (): void => {
      const { text, review } = editor.state;
      const shown = own.state.doc.toString();
      if (text !== shown)
        own.dispatch({ changes: differenceOf(shown, text), annotations: FROM_DRAFT.of(true) });
      if (review === marked) return;
      marked = review;
      own.dispatch(setDiagnostics(own.state, diagnosticsOf(own)));
    };
    // Later, since the draft also changes in the middle of the view's own update.
    const unsubscribe = editor.subscribe(() => queueMicrotask(follow));
    view = own;
    follow();
    goToSoughtLine();
    return () => {
      unsubscribe();
      view = undefined;
      own.destroy();
    };
  }, []);
  return <div className="source" ref={frame} />;
}
