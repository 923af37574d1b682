import { type ReactNode, useState } from "react";
import { type AddressRow, PROBE_PICTURE, type Reading, type Sample } from "../../src/editor/protocol.ts";
import { totalOf } from "../../src/engine/observe/stats.ts";
import { isWorkflowFile } from "../../src/workflow/sub-workflows/file-name.ts";
import { type OutlineNode, sourceOf } from "../document/outline.ts";
import { Parameters } from "../edit/parameters.tsx";
import { DrawButton } from "../floor/drawing.tsx";
import { clockTime, count, figure, milliseconds, showValue } from "../format.ts";
import { Placement } from "../mesh/placement.tsx";
import { Empty, Entries, Section, Tile } from "../shell/parts.tsx";
import { editor, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { FusionTimeline, Meters, Trace, ValuePlot } from "./charts.tsx";
import { troublesWithin } from "./inner-troubles.ts";
import { Frame } from "./picture.tsx";

const LONGEST_IN_A_ROW = 32;
/** A value that is older than this shows when it came. */
const OLD_AFTER_MS = 3_000;

function Contents({ value }: { value: unknown }): ReactNode {
  const line = showValue(value);
  if (line.length <= LONGEST_IN_A_ROW) return line;
  return (
    <details>
      <summary>{`${showValue(value, { isBrief: true }).slice(0, LONGEST_IN_A_ROW - 12)}…`}</summary>
      <pre>{showValue(value, { indent: "" })}</pre>
    </details>
  );
}

function Addresses({ rows }: { rows: readonly AddressRow[] }): ReactNode {
  return (
    <table>
      <tbody>
        {rows.map(({ address, count: times, value }) => (
          <tr key={address}>
            <th>{address}</th>
            <td className="mono">
              <Contents value={value} />
            </td>
            <td className="count">{times !== undefined && `×${count(times)}`}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Accounts({ name, port }: { name: string; port: string }): ReactNode {
  const figures = useStore(live, (state) => state.figures?.nodes[name]);
  if (!figures?.ports) return null;
  const { role, outRate, portRates, ports, results, delayMs, queued, dropped, fusion, trouble } = figures;
  const acts = role === "actuator";
  const tallies = Object.entries({
    ...dropped,
    unmatched: fusion?.unmatched ?? 0,
    "cut short": fusion?.cutShort ?? 0,
  })
    .filter(([, times]) => times > 0)
    .map(([reason, times]) => `${count(times)} ${reason}`);
  const passed = acts ? `${count(results)} acted on` : `${count(ports[port] ?? 0)} out`;
  return (
    <div className="section">
      {trouble && (
        <p className="alarm">
          <b>{trouble.status}</b> {trouble.reason}
        </p>
      )}
      <div className="tiles">
        <Tile label="a second" value={figure(acts ? outRate : (portRates[port] ?? 0))} />
        <Tile label="delay" value={delayMs === undefined ? "–" : milliseconds(delayMs)} />
        <Tile label="queued" value={count(queued)} />
        <Tile
          label="dropped"
          value={count(totalOf(dropped))}
          tone={totalOf(dropped) > 0 ? "bad" : undefined}
        />
      </div>
      <p className="hint tallies">{[passed, ...tallies].join(" · ")}</p>
    </div>
  );
}

function noteOn({ key, at, isLetGo }: Sample): string {
  const age = Date.now() - at > OLD_AFTER_MS && `from ${clockTime(at)}`;
  return [key && `key ${key}`, isLetGo && "newer ones went by unseen", age].filter(Boolean).join(" · ");
}

function WhyNoValue({ name, isListening }: { name: string; isListening: boolean }): ReactNode {
  const isStopped = useStore(editor, ({ run }) => run.phase === "stopped");
  const status = useStore(live, ({ figures }) => figures?.nodes[name]?.trouble?.status);
  if (isStopped) return <p className="hint">Press Run to see what passes here.</p>;
  if (status) return <p className="hint">No value has been seen here. The node's state is “{status}”.</p>;
  const words = isListening
    ? "The node has taken nothing in. Its messages tell where it listens, and what it ignores."
    : "No value has been seen here yet.";
  return <p className="hint">{words}</p>;
}

function WithinPart({ name }: { name: string }): ReactNode {
  const figures = useStore(live, (state) => state.figures);
  return (
    <>
      {troublesWithin(figures, name).map(({ status, reason }) => (
        <p className="alarm" key={reason}>
          <b>{status}</b> {reason}
        </p>
      ))}
      <p className="hint">This is a sub-workflow. Double-click it in Edit to see its nodes' values.</p>
    </>
  );
}

interface Shown {
  readonly reading: Reading | undefined;
  readonly picture: ImageData | undefined;
}

function Readings({ node, port }: { node: OutlineNode; port: string }): ReactNode {
  const [held, setHeld] = useState<Shown>();
  const newest: Shown = {
    reading: useStore(live, (state) => state.reading),
    picture: useStore(live, ({ pictures }) => pictures.get(PROBE_PICTURE)),
  };
  const { reading, picture } = held ?? newest;
  const { samples = [], sound, trace, addresses, timeline } = reading ?? {};
  const remarks = newest.reading?.remarks;
  const last = samples.at(-1);
  return (
    <>
      <div className="heading row spread">
        <h2>{sourceOf({ node: node.name, port })}</h2>
        <button
          type="button"
          aria-pressed={held !== undefined}
          onClick={() => setHeld(held ? undefined : newest)}
        >
          Hold
        </button>
      </div>
      <Accounts name={node.name} port={port} />
      {remarks && (
        <Section title="What it has said">
          <Entries entries={remarks.map(({ node: _, ...entry }) => entry)} otherwise="" />
        </Section>
      )}
      {addresses && addresses.length > 0 && (
        <Section title={node.use === "mqtt-in" ? "Topics" : "Addresses"}>
          <Addresses rows={addresses} />
        </Section>
      )}
      <Section title="Value" aside={last && noteOn(last)}>
        {picture && <Frame picture={picture} />}
        {sound && <Meters sound={sound} />}
        {!picture && <ValuePlot samples={samples} />}
        {last && !sound && (
          <pre className={picture ? "hint" : "value"}>{showValue(last.value, { indent: "" })}</pre>
        )}
        {!last &&
          (isWorkflowFile(node.use) ? (
            <WithinPart name={node.name} />
          ) : (
            <WhyNoValue name={node.name} isListening={addresses !== undefined} />
          ))}
      </Section>
      <DrawButton node={node} />
      {timeline && (
        <Section title="Fusion">
          <FusionTimeline timeline={timeline} />
        </Section>
      )}
      {trace && trace.length > 1 && (
        <Section title="Trace" aside="one object, back to its sensors">
          <Trace stamps={trace} />
        </Section>
      )}
      <Placement name={node.name} />
    </>
  );
}

export function ProbePanel(): ReactNode {
  const selected = useStore(editor, (state) => state.selected);
  const node = useStore(editor, ({ outline }) => outline.nodes.find(({ name }) => name === selected?.node));
  // A recording stands in for the sensors, so their parameters do nothing.
  const isReplay = useStore(editor, ({ run }) => run.staging === "replay");
  return (
    <aside className="side wide" aria-label="Probe">
      {node && selected ? (
        <>
          <Readings key={sourceOf(selected)} node={node} port={selected.port} />
          {!(isReplay && node.wires.length === 0) && (
            <Parameters key={`${node.name}.`} node={node} adjustableOnly />
          )}
        </>
      ) : (
        <Empty title="Click a wire or a node">
          While the workflow runs, its values, pictures, sound levels and matches show here.
        </Empty>
      )}
    </aside>
  );
}
