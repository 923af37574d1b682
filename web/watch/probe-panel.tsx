import { type ReactNode, useState } from "react";
import { type AddressRow, PROBE_PICTURE } from "../../src/editor/protocol.ts";
import { totalOf } from "../../src/engine/observe/stats.ts";
import { type OutlineNode, sourceOf } from "../document/outline.ts";
import { Parameters } from "../edit/inspector.tsx";
import { figure, milliseconds, shorten, showValue } from "../format.ts";
import { Empty, Section, Tile } from "../shell/parts.tsx";
import { editor, type LiveState, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { FusionTimeline, Meters, Plot, seriesOf, Trace } from "./charts.tsx";
import { Picture } from "./picture.tsx";

const LONGEST_VALUE = 40;
const WHY_NO_VALUE: Readonly<Record<string, string>> = {
  stopped: "Press Run to see what passes here.",
  mesh: "A run in a mesh shows its counts, and not its values.",
};

function Addresses({ rows }: { rows: readonly AddressRow[] }): ReactNode {
  if (rows.length === 0) return <p className="hint">Nothing has come in. Check where the sender sends to.</p>;
  return (
    <table>
      <tbody>
        {rows.map(({ address, count, value }) => (
          <tr key={address}>
            <th>{address}</th>
            <td className="mono">{shorten(showValue(value), LONGEST_VALUE)}</td>
            <td className="count">×{figure(count, 4)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Accounts({ name, port }: { name: string; port: string }): ReactNode {
  const figures = useStore(live, (state) => state.figures?.nodes[name]);
  if (!figures?.ports) return null;
  const { role, outRate, portRates, delayMs, queued, dropped, fusion } = figures;
  const losses = Object.entries({
    ...dropped,
    unmatched: fusion?.unmatched ?? 0,
    "cut short": fusion?.cutShort ?? 0,
  }).filter(([, count]) => count > 0);
  return (
    <div className="section">
      <div className="tiles">
        <Tile label="a second" value={figure(role === "actuator" ? outRate : (portRates[port] ?? 0))} />
        <Tile label="delay" value={delayMs === undefined ? "–" : milliseconds(delayMs)} />
        <Tile label="queued" value={figure(queued, 4)} />
        <Tile
          label="dropped"
          value={figure(totalOf(dropped), 4)}
          tone={totalOf(dropped) > 0 ? "bad" : undefined}
        />
      </div>
      {losses.length > 0 && (
        <p className="hint">{losses.map(([reason, count]) => `${figure(count, 4)} ${reason}`).join(" · ")}</p>
      )}
    </div>
  );
}

function Readings({ node, port }: { node: OutlineNode; port: string }): ReactNode {
  const [held, setHeld] = useState<LiveState["readings"]>();
  const newest = useStore(live, (state) => state.readings);
  const hasPicture = useStore(live, ({ pictures }) => pictures.has(PROBE_PICTURE));
  const phase = useStore(editor, ({ run }) => run.phase);
  const readings = held ?? newest;
  const samples = readings.flatMap((reading) => reading.samples);
  const last = samples.at(-1);
  const series = hasPicture ? undefined : seriesOf(samples);
  const sound = readings.findLast((reading) => reading.sound)?.sound;
  const trace = readings.findLast((reading) => reading.trace?.length)?.trace;
  const addresses = readings.at(-1)?.addresses;
  const inputs = node.wires.map(({ name }) => name);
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
      {addresses && (
        <Section title={node.use === "mqtt-in" ? "Topics" : "Addresses"}>
          <Addresses rows={addresses} />
        </Section>
      )}
      <Section title="Value" aside={last?.key && `key ${last.key}`}>
        {hasPicture && <Picture of={PROBE_PICTURE} />}
        {sound && <Meters sound={sound} />}
        {series && series.size > 0 && <Plot series={series} />}
        {last && !hasPicture && !sound && <pre className="value">{showValue(last.value, "")}</pre>}
        {!last && <p className="hint">{WHY_NO_VALUE[phase] ?? "Nothing has passed here lately."}</p>}
      </Section>
      {node.fuses && readings.length > 0 && (
        <Section title="Fusion">
          <FusionTimeline
            parts={readings.flatMap(({ timeline }) => timeline ?? [])}
            inputs={inputs}
            lead={Math.max(0, inputs.indexOf(String(node.written.lead)))}
          />
        </Section>
      )}
      {trace && trace.length > 1 && (
        <Section title="Trace" aside="one object, back to its sensors">
          <Trace stamps={trace} />
        </Section>
      )}
    </>
  );
}

export function ProbePanel(): ReactNode {
  const selected = useStore(editor, (state) => state.selected);
  const node = useStore(editor, ({ outline }) => outline.nodes.find(({ name }) => name === selected?.node));
  return (
    <aside className="side wide" aria-label="Probe">
      {node && selected ? (
        <>
          <Readings key={sourceOf(selected)} node={node} port={selected.port} />
          <Parameters key={`${node.name}.`} node={node} adjustableOnly />
        </>
      ) : (
        <Empty title="Click a wire or a node">
          While the workflow runs, its values, pictures, sound levels and matches show here.
        </Empty>
      )}
    </aside>
  );
}
