import { type ReactNode, useEffect } from "react";
import { redo, save, startOrStop, undo } from "../state/draft.ts";
import { editor, isUnsaved, showsText, VIEWS } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Icon, IconButton } from "./parts.tsx";

const PHASES = {
  stopped: "Stopped",
  starting: "Starting…",
  running: "Running",
  stopping: "Finishing…",
};

function switchTheme(): void {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

export function Header(): ReactNode {
  const state = useStore(editor, (all) => all);
  const { base, view, run, review, past, future, paced, link } = state;
  const unsaved = isUnsaved(state);
  const isStopped = run.phase === "stopped";
  const hasMistakes = !review?.model;
  const lags = run.phase === "running" && review !== undefined && review.digest !== run.digest;
  useEffect(() => {
    document.title = `${unsaved ? "• " : ""}${base?.name ?? "Editor"} – Tutti`;
  }, [unsaved, base]);
  return (
    <header>
      <div className="brand">
        <img src="icon.svg" alt="Tutti" />
        <strong>{base?.name}</strong>
        {base && <span className="hint">{unsaved ? "Edited" : "Saved"}</span>}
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
            {link === "open" ? PHASES[run.phase] : "Offline"}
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
          disabled={link !== "open" || (isStopped && hasMistakes)}
          title={isStopped && hasMistakes ? "Mend the mistakes first" : "Ctrl Enter"}
          onClick={startOrStop}
        >
          <Icon name={isStopped ? "play" : "stop"} />
          {isStopped ? "Run" : run.phase === "stopping" ? "Stop now" : "Stop"}
        </button>
      </div>
    </header>
  );
}
