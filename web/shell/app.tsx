import { ReactFlowProvider } from "@xyflow/react";
import type { ReactNode } from "react";
import { Inspector } from "../edit/inspector.tsx";
import { Palette } from "../edit/palette.tsx";
import { Source, showLine } from "../edit/source.tsx";
import { select } from "../graph/actions.ts";
import { Canvas } from "../graph/canvas.tsx";
import { MeshView } from "../mesh/mesh-view.tsx";
import { PlanView } from "../plan/plan-view.tsx";
import { load } from "../state/draft.ts";
import { editor, live, showsText } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { ProbePanel } from "../watch/probe-panel.tsx";
import { Header } from "./header.tsx";
import { Empty, Entries, IconButton } from "./parts.tsx";

function Banners(): ReactNode {
  const { link, conflict, complaint, run, base } = useStore(editor, (state) => state);
  const dismiss = (): void => editor.set({ complaint: undefined, run: { ...run, error: undefined } });
  const trouble = complaint ?? (run.error && `The run failed: ${run.error}`);
  return (
    <div role="alert">
      {base && link !== "open" && (
        <div className="banner warning">
          {link === "lost"
            ? "Tutti is not answering. Your edits are still here, and this page keeps trying. If the command has ended, start it again."
            : "Tutti has been started again. Copy any unsaved text, and open the new address that it printed."}
        </div>
      )}
      {conflict && (
        <div className="banner warning">
          <span>
            {conflict.name} was changed outside the editor. Load it to go on; Undo then brings your edits
            back.
          </span>
          <button type="button" onClick={() => load(conflict)}>
            Load the file
          </button>
        </div>
      )}
      {trouble && (
        <div className="banner error">
          <span>{trouble}</span>
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}

function Messages(): ReactNode {
  const log = useStore(live, (state) => state.log);
  const mistakes = useStore(editor, ({ review, outline, text }) =>
    outline.nodes.length === 0 && text.trim() === "" ? undefined : review?.mistakes,
  );
  if (!mistakes?.length) {
    return (
      <section className="messages" aria-label="Messages">
        <Entries entries={log} otherwise="Notes and warnings from the run appear here." />
      </section>
    );
  }
  return (
    <section className="messages" aria-label="Mistakes">
      {mistakes.map(({ message, hint, line, path: [top, node] }, index) => (
        <button
          type="button"
          className="mistake"
          key={index}
          onClick={() =>
            top === "nodes" && node && !showsText(editor.state) ? select(String(node)) : showLine(line)
          }
        >
          <b>{top === "nodes" && node ? node : line ? `Line ${line}` : "File"}</b> {message}{" "}
          <span className="hint">{hint}</span>
        </button>
      ))}
    </section>
  );
}

function Body(): ReactNode {
  const view = useStore(editor, (state) => state.view);
  const showsSource = useStore(editor, (state) => state.showsSource);
  if (view === "Plan") return <PlanView />;
  if (view === "Mesh") return <MeshView />;
  const edits = view === "Edit";
  return (
    <>
      {edits && !showsSource && <Palette />}
      <div className="middle">
        {edits && showsSource ? (
          <Source />
        ) : (
          <ReactFlowProvider>
            <Canvas />
          </ReactFlowProvider>
        )}
        <Messages />
      </div>
      {edits ? <Inspector /> : <ProbePanel />}
    </>
  );
}

export function App(): ReactNode {
  const link = useStore(editor, (state) => state.link);
  const isOpen = useStore(editor, ({ base }) => base !== undefined);
  return (
    <>
      <Header />
      <Banners />
      <main className={isOpen && link !== "open" ? "offline" : undefined}>
        {isOpen && <Body />}
        {!isOpen && link === "refused" && (
          <Empty title="This page needs its token">
            Open the whole address that <code>tutti ui</code> printed in the terminal. It is new at each
            start.
          </Empty>
        )}
        {!isOpen && link === "lost" && (
          <Empty title="Tutti is not answering">
            Start it with <code>tutti ui flow.yaml</code>, and open the address that it prints.
          </Empty>
        )}
      </main>
    </>
  );
}
