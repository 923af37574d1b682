import { type ReactNode, useEffect } from "react";
import { redo, save, startOrStop, undo } from "../state/draft.ts";
import { type EditorState, editor, isUnsaved, showsText, unappliedEdit, VIEWS } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Icon, IconButton } from "./parts.tsx";

const PHASES = {
  stopped: "Stopped",
  starting: "Starting…",
  running: "Running",
  stopping: "Finishing…",
};

const STAGINGS = { deployed: "Deployed", replay: "Replaying" };

function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function fileStatusOf(state: EditorState): string {
  const { file } = state;
  if (file?.missing) return "Not on disk";
  if (isUnsaved(state)) return "Edited";
  return unappliedEdit(state) ? "Saved, but not applied" : file?.text === "" ? "Empty" : "Saved";
}

export function Header(): ReactNode {
  const state = useStore(editor, (all) => all);
  const { workflowName, view, run, review, past, future, paced, link } = state;
  const unsaved = isUnsaved(state);
  const isStopped = run.phase === "stopped";
  const hasMistakes = !review?.model;
  const lags = run.phase === "running" && review !== undefined && review.digest !== run.digest;
  useEffect(() => {
    document.title = `${unsaved ? "• " : ""}${workflowName ?? "Editor"} – Tutti`;
  }, [unsaved, workflowName]);
  return (
    <header>
      <div className="brand">
        <img src="icon.svg" alt="Tutti" />
        <strong>{workflowName}</strong>
        {state.file && <span className="hint">{fileStatusOf(state)}</span>}
      </div>
      <nav aria-label="Views">
        {VIEWS.map((name) => (
          <button
            type="button"
            key={name}
            aria-pressed={name === view}
            onClick={() => editor.set({ view: name })}
          >
            {name}
          </button>
        ))}
      </nav>
      <div className="actions">
        <IconButton icon="undo" label="Undo" disabled={past.length === 0} onClick={undo} />
        <IconButton icon="redo" label="Redo" disabled={future.length === 0} onClick={redo} />
        <IconButton
          icon="source"
          label="Edit as text"
          pressed={showsText(state)}
          onClick={() => editor.set({ showsSource: !showsText(state), view: "Edit" })}
        />
        <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
        {review?.recorded && isStopped ? (
          <label className="pace">
            <input type="checkbox" checked={paced} onChange={() => editor.set({ paced: !paced })} /> Real time
          </label>
        ) : (
          <span role="status" className={`phase ${link === "open" ? run.phase : ""}`}>
            {link === "open"
              ? run.phase === "running" && run.staging
                ? STAGINGS[run.staging]
                : PHASES[run.phase]
              : "Offline"}
          </span>
        )}
        <button
          type="button"
          className={lags && !hasMistakes ? "primary" : ""}
          disabled={link !== "open" || (!unsaved && !lags)}
          onClick={save}
        >
          {lags && !hasMistakes ? "Apply" : "Save"}
        </button>

        <button
          type="button"
          className={isStopped ? "primary" : ""}
          disabled={link !== "open" || (isStopped && hasMistakes && !state.isTyping)}
          title={
            isStopped && hasMistakes
              ? review?.requests.length
                ? "Allow its access first"
                : "Mend the mistakes first"
              : "Ctrl Enter"
          }
          onClick={startOrStop}
        >
          <Icon name={isStopped ? "play" : "stop"} />
          {isStopped ? "Run" : run.phase === "stopping" ? "Stop now" : "Stop"}
        </button>
      </div>
    </header>
  );
}
