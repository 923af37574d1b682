import { ReactFlowProvider } from "@xyflow/react";
import type { ReactNode } from "react";
import { ConflictView } from "../edit/conflict.tsx";
import { Inspector } from "../edit/inspector.tsx";
import { Palette } from "../edit/palette.tsx";
import { Source, showLine } from "../edit/source.tsx";
import { Trail } from "../edit/sub-workflows.tsx";
import { select } from "../graph/actions.ts";
import { Canvas } from "../graph/canvas.tsx";
import { MeshView } from "../mesh/mesh-view.tsx";
import { PlanView } from "../plan/plan-view.tsx";
import { editor, live, showsText } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { ProbePanel } from "../watch/probe-panel.tsx";
import { RehearsalBar } from "../watch/rehearsal-bar.tsx";
import { Banners } from "./banners.tsx";
import { Header } from "./header.tsx";
import { Empty, Entries } from "./parts.tsx";
import { StaleBanner } from "./stale.tsx";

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
  const conflict = useStore(editor, (state) => state.conflict);
  const shown = useStore(editor, ({ trail }) => trail.at(-1)?.node);
  if (view === "Edit" && conflict) return <ConflictView key={JSON.stringify(conflict)} conflict={conflict} />;
  if (view === "Plan") return <PlanView />;
  if (view === "Mesh") return <MeshView />;
  const edits = view === "Edit";
  return (
    <>
      {edits && !showsSource && <Palette />}
      <div className="middle" key={shown}>
        <Trail />
        {edits && showsSource ? (
          <Source />
        ) : (
          <ReactFlowProvider>
            <Canvas />
          </ReactFlowProvider>
        )}
        {!edits && <RehearsalBar />}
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
      <StaleBanner />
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
