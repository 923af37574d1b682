import { BaseEdge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { memo, type ReactNode } from "react";
import { MAIN_PORT } from "../../src/core/stream.ts";
import type { Point } from "../document/outline.ts";
import { editor, live, runNameOf } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { NODE_WIDTH } from "./layout.ts";

const LANE_INSET = 8;

function pathOf(props: EdgeProps): string {
  const { sourceX, sourceY, targetX, targetY, data } = props;
  const lanes = (data?.lanes ?? []) as Point[];
  if (lanes.length === 0) return getBezierPath(props)[0];
  let from = { x: sourceX, y: sourceY };
  const curveTo = (x: number, y: number): string =>
    `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}`;
  let path = `M${sourceX} ${sourceY}`;
  for (const { x, y } of lanes) {
    path += `${curveTo(x - NODE_WIDTH / 2 + LANE_INSET, y)}H${x + NODE_WIDTH / 2 - LANE_INSET}`;
    from = { x: x + NODE_WIDTH / 2 - LANE_INSET, y };
  }
  return path + curveTo(targetX, targetY);
}

function WireLine(props: EdgeProps): ReactNode {
  const { source, sourceHandleId } = props;
  const flows = useStore(
    live,
    ({ figures }) =>
      (figures?.nodes[runNameOf(editor.state, source)]?.portRates?.[sourceHandleId ?? MAIN_PORT] ?? 0) > 0,
  );
  return <BaseEdge path={pathOf(props)} className={flows ? "flowing" : undefined} interactionWidth={18} />;
}

export const EDGE_TYPES = { default: memo(WireLine) };
