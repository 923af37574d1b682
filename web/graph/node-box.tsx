import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { memo, type ReactNode } from "react";
import { MAIN_PORT } from "../../src/core/stream.ts";
import { totalOf } from "../../src/engine/observe/stats.ts";
import { count, figure, milliseconds, showValue } from "../format.ts";
import { PeerTag } from "../mesh/placement.tsx";
import { editor, live, runNameOf } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { troublesWithin } from "../watch/inner-troubles.ts";
import { Picture } from "../watch/picture.tsx";
import type { Look } from "./layout.ts";

export type BoxNode = Node<Look, "box">;

const runName = (name: string): string => runNameOf(editor.state, name);

function Readout({ name }: { name: string }): ReactNode {
  const peek = useStore(live, ({ peeks }) =>
    peeks.has(runName(name))
      ? showValue(peeks.get(runName(name)), { isBrief: true }).slice(0, 60)
      : undefined,
  );
  const settings = useStore(editor, ({ outline }) => {
    const params = outline.nodes.find((node) => node.name === name)?.written.with;
    return params ? showValue(params).slice(1, -1).replaceAll('"', "") : "";
  });
  const isRunning = useStore(editor, ({ run }) => run.phase === "running");
  return isRunning && peek !== undefined ? (
    <div className="peek">{peek}</div>
  ) : (
    <div className="peek idle">{settings}</div>
  );
}

function InnerFlag({ name }: { name: string }): ReactNode {
  const figures = useStore(live, (state) => state.figures);
  const troubles = troublesWithin(figures, runName(name));
  return (
    troubles[0] && (
      <span className="flag warning" title={troubles.map(({ reason }) => reason).join(", ")}>
        {troubles[0].status}
      </span>
    )
  );
}

function Counts({ name }: { name: string }): ReactNode {
  const figures = useStore(live, (state) => state.figures?.nodes[runName(name)]);
  const isRunning = useStore(editor, ({ run }) => run.phase !== "stopped");
  if (!figures?.ports)
    return (
      <div className="counts">
        <InnerFlag name={name} />
      </div>
    );
  const { outRate, results, delayMs, queued, dropped, trouble } = figures;
  const reasons = Object.entries(dropped).map(([reason, times]) => `${count(times)} ${reason}`);
  const losses =
    reasons.length === 1 ? reasons[0] : totalOf(dropped) > 0 && `${count(totalOf(dropped))} dropped`;
  const flag = trouble?.status ?? figures.status ?? losses;
  return (
    <div className="counts">
      <span className={outRate > 0 && !trouble ? "rate flowing" : "rate"}>
        {isRunning ? `${figure(outRate)}/s` : `${count(results)} out`}
      </span>
      {delayMs !== undefined && <span title="Delay since the sensor">{milliseconds(delayMs)}</span>}
      {queued > 1 && <span title="Objects that wait">{count(queued)} queued</span>}
      {flag && (
        <span className="flag warning" title={[trouble?.reason ?? [], reasons].flat().join(", ")}>
          {flag}
        </span>
      )}
    </div>
  );
}

function Box({ id: name, data: { role, caption, ports, showsVideo } }: NodeProps<BoxNode>): ReactNode {
  const mistake = useStore(
    editor,
    ({ review }) => review?.mistakes.find(({ path }) => path[0] === "nodes" && path[1] === name)?.message,
  );
  const behavior = useStore(live, ({ figures }) => figures?.nodes[runName(name)]?.behavior);
  const isRunning = useStore(editor, ({ run }) => run.phase !== "stopped");
  return (
    <div className={`box ${role}${mistake ? " wrong" : ""}`}>
      {role !== "sensor" && <Handle type="target" position={Position.Left} />}
      {role !== "actuator" && <Handle type="source" position={Position.Right} id={MAIN_PORT} />}
      <div className="title">
        <strong>{name}</strong>
        {isRunning && behavior && <span className="chip">{behavior}</span>}
      </div>
      <div className="caption">{caption}</div>
      {showsVideo && <Picture of={runName(name)} />}
      <Readout name={name} />
      <Counts name={name} />
      {ports.map((port) => (
        <div className="port" key={port}>
          {port}
          <Handle type="source" position={Position.Right} id={port} />
        </div>
      ))}
      <PeerTag name={runName(name)} />
      {mistake && <div className="flag error">{mistake}</div>}
    </div>
  );
}

export const NODE_TYPES = { box: memo(Box) };
