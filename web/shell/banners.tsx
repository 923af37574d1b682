import type { ReactNode } from "react";
import type { AccessRequest } from "../../src/editor/protocol.ts";
import { act, complain } from "../state/act.ts";
import { discard, save } from "../state/draft.ts";
import { ask } from "../state/link.ts";
import { editor, unappliedEdit } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { IconButton } from "./parts.tsx";

function Wishes({ title, requests }: { title: string; requests: readonly AccessRequest[] }): ReactNode {
  return (
    <div>
      {title}
      <ul>
        {requests.map(({ id, node, what }) => (
          <li key={id}>
            <b>{node}</b> {what}
          </li>
        ))}
      </ul>
    </div>
  );
}

function AccessBanners(): ReactNode {
  const requests = useStore(editor, ({ review }) => review?.requests) ?? [];
  const { hasTerminal, isAsking } = useStore(editor, ({ notices }) => notices);
  const [here = [], there = []] = ["page", "terminal"].map((grantor) =>
    requests.filter(({ by }) => by === grantor),
  );
  const grant = (): void => void act({ type: "grant", ids: here.map(({ id }) => id) });
  const askTerminal = (): void =>
    void ask({ type: "askTerminal", ids: there.map(({ id }) => id) }).then(
      (agrees) => editor.set({ complaint: agrees ? undefined : "That was not allowed at the terminal." }),
      complain,
    );
  return (
    <>
      {here.length > 0 && (
        <section className="banner request" aria-label="Access">
          <Wishes title="Before it is saved or run, allow this workflow to:" requests={here} />
          <button type="button" className="primary" onClick={grant}>
            Allow
          </button>
        </section>
      )}
      {there.length > 0 && (
        <section className="banner request" aria-label="Access at the terminal">
          <Wishes title="Only the terminal can allow this workflow to:" requests={there} />
          {hasTerminal ? (
            <button type="button" disabled={isAsking} onClick={askTerminal}>
              {isAsking ? "Answer at the terminal…" : "Ask at the terminal"}
            </button>
          ) : (
            <span>
              Start the editor again with{" "}
              <code>{[...new Set(there.map(({ grant }) => `--allow ${grant}`))].join(" ")}</code>. Your edits
              are kept.
            </span>
          )}
        </section>
      )}
    </>
  );
}

export function Banners(): ReactNode {
  const state = useStore(editor, (all) => all);
  const { link, complaint, run, file, conflict, view } = state;
  // A complaint covers the run's failure, which must not be dismissed unseen.
  const dismiss = (): void =>
    editor.set(complaint === undefined ? { run: { ...run, error: undefined } } : { complaint: undefined });
  const trouble = complaint ?? (run.error && `The run failed: ${run.error}`);
  const unapplied = unappliedEdit(state);
  return (
    <div role="alert" className="banners">
      {file && link !== "open" && (
        <div className="banner warning">
          {link === "lost"
            ? "Tutti is not answering, and this page keeps trying. If the command has ended, start it again: it opens with your unsaved edits."
            : "Tutti has been started again. Open the new address that it printed, and this page will catch up."}
        </div>
      )}
      {file?.missing && (
        <div className="banner warning">
          {file.name} has been moved, renamed or deleted. This is what it last held.
          <button type="button" onClick={save}>
            Save it here again
          </button>
        </div>
      )}
      {file?.draft?.restored && !conflict && (
        <div className="banner warning">
          These are unsaved edits from the last time that {file.name} was open.
          <button type="button" onClick={discard}>
            Discard them
          </button>
        </div>
      )}
      {conflict && view !== "Edit" && (
        <div className="banner warning">
          {conflict.other} has changed lines that you changed too.
          <button type="button" onClick={() => editor.set({ view: "Edit" })}>
            Compare
          </button>
        </div>
      )}
      {unapplied && (
        <div className="banner error">
          The edit was saved, but the run goes on without it. {unapplied.message}
        </div>
      )}
      {link === "open" && <AccessBanners />}
      {trouble && (
        <div className="banner error">
          <span>{trouble}</span>
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
