import { Background, type Connection, type Edge, Panel, ReactFlow, useReactFlow } from "@xyflow/react";
import { type DragEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { MAIN_PORT } from "../../src/core/stream.ts";
import { MOST_PEEKS } from "../../src/editor/protocol.ts";
import { isWorkflowFile } from "../../src/workflow/sub-workflows/file-name.ts";
import { connect, removeNodes, rewire } from "../document/operations.ts";
import type { Point } from "../document/outline.ts";
import { isSame } from "../document/yaml-edit.ts";
import { FirstSteps } from "../edit/examples.tsx";
import { graphHasKeys } from "../shell/keys.ts";
import { IconButton } from "../shell/parts.tsx";
import { change } from "../state/draft.ts";
import { openPart } from "../state/files.ts";
import { peekAt } from "../state/session.ts";
import { type EditorState, editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { addNode, moveNodes, select, tidy } from "./actions.ts";
import { heightOf, lanesOf, lookOf, NODE_WIDTH, placesOf } from "./layout.ts";
import { type BoxNode, NODE_TYPES } from "./node-box.tsx";
import { EDGE_TYPES } from "./wire-line.tsx";

export const DRAGGED_OPERATOR = "application/x-tutti-operator";

const FIT = { padding: "28px", maxZoom: 1.1 } as const;
const GRID: [number, number] = [4, 4];
const DELETE_KEYS = ["Delete", "Backspace"];
/** Below this zoom a node's small print cannot be read, and drawing it slows a large graph. */
const LEAST_DETAILED_ZOOM = 0.4;

/** Keeps the objects of nodes that have not changed, so that they are not drawn again. */
function nodesOf(
  state: EditorState,
  places: ReadonlyMap<string, Point>,
  earlier: readonly BoxNode[],
): BoxNode[] {
  const known = new Map(earlier.map((node) => [node.id, node]));
  const keepsSelection =
    known.get(state.selected?.node ?? "")?.selected || (!state.selected && state.selection.length > 1);
  return state.outline.nodes.map((node) => {
    const old = known.get(node.name);
    const data = lookOf(state, node);
    const position = old?.dragging ? old.position : (places.get(node.name) ?? { x: 0, y: 0 });
    const isChosen = node.name === state.selected?.node && state.selectedBy !== "wire";
    const selected = keepsSelection ? old?.selected : isChosen;
    const next: BoxNode = {
      ...old,
      id: node.name,
      type: "box",
      data,
      position,
      selected,
      width: NODE_WIDTH,
      height: heightOf(data),
    };
    return old && JSON.stringify(old) === JSON.stringify(next) ? old : next;
  });
}

function edgeId(target: string, index: number): string {
  return `${target}.${index}`;
}

function edgesOf({ outline, selectedBy }: EditorState, earlier: readonly Edge[]): Edge[] {
  const isAutomatic = outline.nodes.every(({ place }) => !place);
  const chosen = new Set(
    earlier.filter((edge) => edge.selected && selectedBy === "wire").map(({ id }) => id),
  );
  return outline.nodes.flatMap(({ name, wires }) =>
    wires.map(({ node, port, settings }, index) => ({
      id: edgeId(name, index),
      source: node,
      sourceHandle: port,
      target: name,
      data: { lanes: isAutomatic ? lanesOf(node, name) : [] },
      selected: chosen.has(edgeId(name, index)),
      className: settings.feedback || settings.optional ? "loose" : undefined,
    })),
  );
}

function wire({ source, sourceHandle, target }: Connection): void {
  change((text) => connect(text, source, sourceHandle ?? MAIN_PORT, target));
  select(target);
}

// A handler that is made afresh at each drawing would have every node and wire drawn again in a drag.
const selectNode = (_: unknown, node: BoxNode): void => select(node.id);
const selectWire = (_: unknown, edge: Edge): void =>
  select(edge.source, edge.sourceHandle ?? MAIN_PORT, "wire");
const selectNothing = (): void => select(undefined);
const mayDelete = async (): Promise<boolean> => graphHasKeys();
const noteSelection = ({ nodes }: { nodes: BoxNode[] }): void =>
  editor.set({ selection: nodes.map(({ id }) => id) });

function openIfPart(_: unknown, { id }: BoxNode): void {
  if (isWorkflowFile(editor.state.outline.nodes.find(({ name }) => name === id)?.use)) void openPart(id);
}

function remove({ nodes, edges }: { nodes: BoxNode[]; edges: Edge[] }): void {
  const cut = new Set(edges.map(({ id }) => id));
  const names = nodes.map(({ id }) => id);
  change((text) =>
    removeNodes(
      rewire(text, (wires, node) => wires.filter((_, index) => !cut.has(edgeId(node, index)))),
      names,
    ),
  );
  select(undefined);
}

export function Canvas(): ReactNode {
  const outline = useStore(editor, (state) => state.outline);
  const review = useStore(editor, (state) => state.review);
  const selected = useStore(editor, (state) => state.selected);
  const view = useStore(editor, (state) => state.view);
  const [nodes, setNodes] = useState<BoxNode[]>([]);
  const [edges, setEdges] = useState<Edge[]>([]);
  const [isFar, setFar] = useState(false);
  const flow = useReactFlow<BoxNode>();
  const frame = useRef<HTMLElement>(null);
  const edits = view === "Edit";

  useEffect(() => {
    const state = { ...editor.state, outline, review, selected };
    const places = placesOf(state);
    setNodes((earlier) => nodesOf(state, places, earlier));
    setEdges((earlier) => edgesOf(state, earlier));
  }, [outline, review, selected]);

  const peekInView = (): void => {
    const { left = 0, top = 0, right = 0, bottom = 0 } = frame.current?.getBoundingClientRect() ?? {};
    const [from, to] = [
      flow.screenToFlowPosition({ x: left, y: top }),
      flow.screenToFlowPosition({ x: right, y: bottom }),
    ];
    const seen = flow.getIntersectingNodes({ ...from, width: to.x - from.x, height: to.y - from.y });
    peekAt(seen.length > MOST_PEEKS ? [] : seen.map(({ id }) => id));
  };
  const fit = (): void => void flow.fitView(FIT).then(peekInView);

  useEffect(() => {
    // The graph's own size is measured a moment after the window's.
    const refit = (): void => void setTimeout(() => flow.fitView(FIT), 100);
    addEventListener("resize", refit);
    return () => removeEventListener("resize", refit);
  }, [flow]);

  // The picture follows nodes that are laid out automatically.
  const isAutomatic = outline.nodes.some(({ place }) => !place);
  const shape = `${nodes.length} ${edges.length}`;
  const fitted = useRef({ view: "", shape });
  useEffect(() => {
    const { current } = fitted;
    fitted.current = { view: nodes.length > 0 ? view : "", shape: isAutomatic ? shape : "" };
    if (nodes.length > 0 && (current.view !== view || (isAutomatic && current.shape !== shape)))
      setTimeout(fit, 30);
    else if (current.view === view && !nodes.some(({ dragging }) => dragging)) peekInView();
  });

  const keepPlaces = (): void =>
    moveNodes(flow.getNodes().map(({ id, position }) => [id, position] as const));
  // An arrow key that moved nothing must not write the automatic layout into the file.
  const keepPlacesIfMoved = (): void => {
    const places = placesOf(editor.state);
    if (flow.getNodes().some(({ id, position }) => !isSame(position, places.get(id)))) keepPlaces();
  };
  const drop = (event: DragEvent): void => {
    const use = event.dataTransfer.getData(DRAGGED_OPERATOR);
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    // The browser would otherwise leave the page for a file or a link that is dropped here.
    event.preventDefault();
    if (use) addNode(use, { x: x - NODE_WIDTH / 2, y: y - 20 });
  };

  return (
    <section
      className={isFar ? "canvas far" : "canvas"}
      aria-label="Graph"
      ref={frame}
      onDragOver={(event) => event.preventDefault()}
      onDrop={drop}
      onKeyUp={({ key }) => edits && key.startsWith("Arrow") && keepPlacesIfMoved()}
    >
      <ReactFlow
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={(changes) => setNodes((earlier) => changes.applyTo(earlier))}
        onEdgesChange={(changes) => setEdges((earlier) => changes.applyTo(earlier))}
        onNodeClick={selectNode}
        onEdgeClick={selectWire}
        onPaneClick={selectNothing}
        onKeyDown={({ key, target }) =>
          key === "Enter" && target instanceof HTMLElement && target.dataset.id && select(target.dataset.id)
        }
        onNodeDragStop={keepPlaces}
        onConnect={wire}
        onBeforeDelete={mayDelete}
        onDelete={remove}
        onSelectionChange={noteSelection}
        onNodeDoubleClick={edits ? openIfPart : undefined}
        onMoveEnd={peekInView}
        onViewportChange={({ zoom }) => setFar(zoom < LEAST_DETAILED_ZOOM)}
        nodesDraggable={edits}
        nodesConnectable={edits}
        deleteKeyCode={edits ? DELETE_KEYS : null}
        connectionRadius={40}
        nodeDragThreshold={3}
        minZoom={0.1}
        snapToGrid
        snapGrid={GRID}
        zoomOnDoubleClick={false}
        zIndexMode="manual"
      >
        <Background gap={20} />
        <Panel position="bottom-left" className="tools">
          <IconButton icon="plus" label="Zoom in" onClick={() => flow.zoomIn()} />
          <IconButton icon="minus" label="Zoom out" onClick={() => flow.zoomOut()} />
          <IconButton icon="fit" label="Fit to view" onClick={fit} />
          {edits && <IconButton icon="tidy" label="Lay out (L)" onClick={tidy} />}
        </Panel>
      </ReactFlow>
      {outline.nodes.length === 0 && <FirstSteps />}
    </section>
  );
}
