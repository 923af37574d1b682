import { graphlib, layout } from "@dagrejs/dagre";
import { MAIN_PORT, UNMATCHED_PORT } from "../../src/core/stream.ts";
import { ownMember } from "../../src/core/value-path.ts";
import type { NodeFacts } from "../../src/editor/protocol.ts";
import type { OutlineNode, Point } from "../document/outline.ts";
import { cardFor, type EditorState } from "../state/state.ts";

export const NODE_WIDTH = 172;
export const NODE_HEIGHT = 96;
export const COLUMN_GAP = 48;
const PICTURE_HEIGHT = 100;
const PORT_HEIGHT = 18;

export type Role = "sensor" | "filter" | "fusion" | "actuator";

/** How a node is drawn. */
export type Look = {
  readonly role: Role;
  readonly caption: string;
  /** Besides the main one. */
  readonly ports: readonly string[];
  readonly showsVideo: boolean;
};

export function factsOf({ review }: EditorState, name: string): NodeFacts | undefined {
  return ownMember(review?.nodes, name) as NodeFacts | undefined;
}

export function lookOf(state: EditorState, { name, use, fuses, written, wires }: OutlineNode): Look {
  const card = cardFor(state, use);
  const wired = state.outline.nodes.flatMap((other) => other.wires.filter(({ node }) => node === name));
  const ports = new Set([...(factsOf(state, name)?.ports ?? []), ...wired.map(({ port }) => port)]);
  if (fuses) ports.add(UNMATCHED_PORT);
  ports.delete(MAIN_PORT);
  const joins = fuses || written.match === "combine";
  const plainly = joins ? String(written.match ?? "nearest") : wires.length > 1 ? "merge" : "passes on";
  return {
    role: card && card.role !== "filter" ? card.role : joins ? "fusion" : "filter",
    caption: [use ?? plainly, written.window].filter(Boolean).join(" · "),
    ports: [...ports],
    showsVideo: card?.output === "video",
  };
}

export function heightOf({ ports, showsVideo }: Look): number {
  return NODE_HEIGHT + ports.length * PORT_HEIGHT + (showsVideo ? PICTURE_HEIGHT : 0);
}

let last = { shape: "", places: new Map<string, Point>(), lanes: new Map<string, Point[]>() };

/** Where a wire crosses each column that it skips, in the last layout. */
export function lanesOf(source: string, target: string): Point[] {
  return last.lanes.get(`${source}.${target}`) ?? [];
}

/** Where each node stands: as the file says, and otherwise from left to right along the wires. */
export function placesOf(state: EditorState): Map<string, Point> {
  const { nodes } = state.outline;
  const loose = nodes.filter(({ place }) => !place);
  const heights = loose.map((node) => heightOf(lookOf(state, node)));
  const shape = JSON.stringify([loose.map(({ name, wires }) => [name, wires]), heights]);
  if (shape !== last.shape) {
    const graph = new graphlib.Graph().setGraph({
      rankdir: "LR",
      ranksep: COLUMN_GAP,
      nodesep: 30,
      edgesep: 24,
    });
    const ids = new Map(loose.map(({ name }, index) => [name, String(index)]));
    for (const [index, height] of heights.entries())
      graph.setNode(String(index), { width: NODE_WIDTH, height });
    for (const [index, { wires }] of loose.entries()) {
      for (const { node, settings } of wires) {
        if (ids.has(node) && !settings.feedback) graph.setEdge(ids.get(node) as string, String(index), {});
      }
    }
    layout(graph as Parameters<typeof layout>[0]);
    const places = loose.map(({ name }, index): [string, Point] => {
      const { x, y, height } = graph.node(String(index));
      return [name, { x: x - NODE_WIDTH / 2, y: y - height / 2 }];
    });
    const columns = new Set(places.map(([, { x }]) => x + NODE_WIDTH / 2));
    const lanes = graph
      .edges()
      .map((edge): [string, Point[]] => [
        `${loose[Number(edge.v)]?.name}.${loose[Number(edge.w)]?.name}`,
        (graph.edge(edge).points as Point[]).slice(1, -1).filter(({ x }) => columns.has(x)),
      ]);
    last = { shape, places: new Map(places), lanes: new Map(lanes) };
  }
  const below = nodes.reduce(
    (y, { place }) => (place ? Math.max(y, place.y + NODE_HEIGHT + PICTURE_HEIGHT) : y),
    0,
  );
  return new Map(
    nodes.map(({ name, place }) => {
      const { x = 0, y = 0 } = last.places.get(name) ?? {};
      return [name, place ?? { x, y: y + below }];
    }),
  );
}
