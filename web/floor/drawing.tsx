import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { BACKDROP_PICTURE } from "../../src/editor/protocol.ts";
import { pointsIn } from "../../src/operators/media/positions/points.ts";
import type { OutlineNode } from "../document/outline.ts";
import { IconButton } from "../shell/parts.tsx";
import { save, undo } from "../state/draft.ts";
import { drawOver } from "../state/session.ts";
import { editor, isUnsaved, live, runNameOf } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Calibration } from "./calibration.tsx";
import { type Mapping, mappingOf, marksOf, PICTURE_ITSELF, sourcesOf } from "./geometry.ts";
import { Dot } from "./sheet.tsx";
import { Zones } from "./zones.tsx";

/** Undo and Save still work, but no other key reaches the page behind. */
function keepPlainKeys(event: KeyboardEvent): void {
  if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
}

function Positions({ of, mapping }: { of: string; mapping: Mapping }): ReactNode {
  const value = useStore(live, ({ peeks }) => peeks.get(of));
  return pointsIn(value)
    .map(mapping.toPicture)
    .map((at, index) => at && <Dot key={index} at={at} />);
}

function Drawing({ node, onClose }: { node: OutlineNode; onClose(): void }): ReactNode {
  const state = useStore(editor, (all) => all);
  const hasPicture = useStore(live, ({ pictures }) => pictures.has(BACKDROP_PICTURE));
  const dialog = useRef<HTMLDialogElement>(null);
  const { camera, calibration } = sourcesOf(state, node);
  const { name } = node;
  const [input, backdrop] = [
    runNameOf(state, node.wires[0]?.node ?? name),
    camera && runNameOf(state, camera),
  ];
  const runName = runNameOf(state, name);
  useEffect(() => dialog.current?.showModal(), []);
  useEffect(() => {
    drawOver({ backdrop, peeks: [runName, input] });
    return () => drawOver(undefined);
  }, [backdrop, runName, input]);
  const mapping = node.use === "zones" && calibration ? mappingOf(marksOf(calibration)) : PICTURE_ITSELF;
  const positions = mapping && <Positions of={input} mapping={mapping} />;
  const isRunning = state.run.phase === "running";
  const mistake = state.review?.mistakes.find(({ path }) => path[0] === "nodes" && path[1] === name);
  const whyNoPicture = !camera
    ? "No node before this one emits video, so the frame is blank."
    : isRunning
      ? `Waiting for a frame from ${camera}.`
      : `Run the workflow to see ${camera} here.`;
  return (
    <dialog
      className="drawing nokey"
      ref={dialog}
      aria-label={`Draw ${name}`}
      onKeyDown={keepPlainKeys}
      onClose={onClose}
    >
      <div className="row">
        <h2>{name}</h2>
        <span className="hint grows">{hasPicture ? `on the picture of ${camera}` : whyNoPicture}</span>
        <IconButton icon="undo" label="Undo the last change" onClick={undo} />
        <button type="button" className="primary" disabled={!isUnsaved(state)} onClick={() => save()}>
          {isRunning ? "Apply" : "Save"}
        </button>
        <IconButton icon="close" label="Close" onClick={onClose} />
      </div>
      <div className="panes">
        {!mapping && (
          <p className="hint">
            These zones are on the floor, so first give {calibration?.name} four marks that fit.
          </p>
        )}
        {mapping && node.use === "zones" && (
          <Zones node={node} mapping={mapping}>
            {positions}
          </Zones>
        )}
        {node.use === "calibrate" && <Calibration node={node}>{positions}</Calibration>}
      </div>
      {(state.complaint ?? mistake) && (
        <p className="alarm">{state.complaint ?? `${mistake?.message} ${mistake?.hint ?? ""}`}</p>
      )}
    </dialog>
  );
}

/** For the nodes whose parameters are places in a camera's picture. */
export function DrawButton({ node }: { node: OutlineNode }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  if (node.use !== "calibrate" && node.use !== "zones") return null;
  return (
    <div className="section">
      <button type="button" onClick={() => setOpen(true)}>
        Draw on the picture
      </button>
      {isOpen && <Drawing node={node} onClose={() => setOpen(false)} />}
    </div>
  );
}
