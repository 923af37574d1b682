import type { ReactNode } from "react";
import type { Stamp } from "../../src/core/stream.ts";
import type { Sample, Sound, Timeline } from "../../src/editor/protocol.ts";
import { figure, milliseconds } from "../format.ts";

const WIDTH = 348;
const PLOT_HEIGHT = 116;
const MOST_SERIES = 6;
const LANE = 30;
const LANE_LEFT = 72;
const TIMELINE_LEADS = 16;
const QUIETEST_DB = -60;

/** Maps the extent of some numbers onto a stretch of the picture. */
export function scaleOf(values: readonly number[], from: number, to: number): (value: number) => number {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => from + (most > least ? (value - least) / (most - least) : 0.5) * (to - from);
}

function numbersIn(value: unknown, path = ""): [string, number][] {
  if (typeof value === "number" || typeof value === "boolean") return [[path || "value", Number(value)]];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, part]) => numbersIn(part, path ? `${path}.${name}` : name));
}

export function seriesOf(samples: readonly Sample[]): Map<string, [number, number][]> {
  const series = new Map<string, [number, number][]>();
  for (const { time, key, value } of samples) {
    for (const [name, number] of numbersIn(value, key)) {
      if (!series.has(name) && series.size < MOST_SERIES) series.set(name, []);
      series.get(name)?.push([time, number]);
    }
  }
  return series;
}

export function Plot({ series }: { series: ReadonlyMap<string, [number, number][]> }): ReactNode {
  const points = [...series.values()].flat();
  const values = points.map(([, value]) => value);
  const x = scaleOf(
    points.map(([time]) => time),
    44,
    WIDTH - 6,
  );
  const y = scaleOf(values, PLOT_HEIGHT - 8, 8);
  return (
    <>
      <svg
        className="chart well"
        viewBox={`0 0 ${WIDTH} ${PLOT_HEIGHT}`}
        role="img"
        aria-label="Recent values"
      >
        {[...series].map(([name, line], index) => (
          <polyline
            key={name}
            className={`series s${index}`}
            // A lone reading, as from a slow sensor, shows as a dot.
            strokeLinecap="round"
            style={line.length === 1 ? { strokeWidth: 5 } : undefined}
            points={[...line, ...line.slice(-1)]
              .map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`)
              .join(" ")}
          />
        ))}
        <text x={6} y={13}>
          {figure(Math.max(...values))}
        </text>
        <text x={6} y={PLOT_HEIGHT - 5}>
          {figure(Math.min(...values))}
        </text>
      </svg>
      <div className="legend">
        {[...series.keys()].map((name, index) => (
          <span key={name} className={`s${index}`}>
            {name}
          </span>
        ))}
      </div>
    </>
  );
}

export function Meters({ sound: { levels, wave } }: { sound: Sound }): ReactNode {
  const decibels = (level: number): number => Math.max(QUIETEST_DB, 20 * Math.log10(level));
  const reach = (level: number): number => (WIDTH - 52) * Math.min(1, 1 - decibels(level) / QUIETEST_DB);
  const tallest = Math.max(0.05, ...wave.map(Math.abs));
  return (
    <svg
      className="chart"
      viewBox={`0 0 ${WIDTH} ${76 + 14 * levels.length}`}
      role="img"
      aria-label="Sound levels"
    >
      <polyline
        className="series s0"
        points={wave
          .map((sample, index) => `${(index * WIDTH) / wave.length},${34 - (30 * sample) / tallest}`)
          .join(" ")}
      />
      {levels.map(({ rms, peak }, channel) => (
        <g key={channel} transform={`translate(0 ${76 + 14 * channel})`}>
          <rect className="track" width={reach(1)} height={8} rx={2} />
          <rect className="good" width={reach(rms)} height={8} rx={2} />
          <rect className={peak >= 1 ? "bad" : "good"} x={reach(peak)} width={2} height={8} />
          <text x={WIDTH} y={8} textAnchor="end">
            {Math.round(decibels(rms))} dB
          </text>
        </g>
      ))}
    </svg>
  );
}

export function FusionTimeline({
  parts,
  inputs,
  lead,
}: {
  parts: readonly Timeline[];
  inputs: readonly string[];
  lead: number;
}): ReactNode {
  const matches = parts.flatMap((part) => part.matches);
  const misses = parts.flatMap((part) => part.misses);
  const settled = [...matches.flatMap((times) => times[lead] ?? []), ...misses]
    .sort((a, b) => a - b)
    .slice(-TIMELINE_LEADS);
  if (settled.length < 2) return <p className="hint">Waiting for the lead input, {inputs[lead]}.</p>;
  const [start, end] = [settled[0] as number, settled.at(-1) as number];
  const x = scaleOf(settled, LANE_LEFT + 8, WIDTH - 10);
  const y = (input: number): number => LANE * (input + 0.5);
  const isShown = (time: number | null | undefined): time is number =>
    typeof time === "number" && x(time) >= LANE_LEFT && x(time) <= WIDTH;
  const shown = matches.filter((times) => isShown(times[lead]));
  return (
    <>
      <svg
        className="chart"
        viewBox={`0 0 ${WIDTH} ${LANE * inputs.length}`}
        role="img"
        aria-label="Matches and misses"
      >
        {inputs.map((name, input) => (
          <g key={input}>
            <text y={y(input) + 4}>{name.slice(0, 11)}</text>
            <path className="grid" d={`M${LANE_LEFT} ${y(input)}H${WIDTH}`} />
            {parts
              .flatMap(({ arrivals }) => arrivals[input] ?? [])
              .filter(isShown)
              .map((time, index) => (
                <circle key={index} className="unused" cx={x(time)} cy={y(input)} r={2.5} />
              ))}
          </g>
        ))}
        {shown.map((times, index) => (
          <polyline
            key={index}
            className="match"
            points={times.flatMap((time, input) => (isShown(time) ? `${x(time)},${y(input)}` : [])).join(" ")}
          />
        ))}
        {shown.flatMap((times, index) =>
          times.map(
            (time, input) =>
              isShown(time) && (
                <circle key={`${index} ${input}`} className="good" cx={x(time)} cy={y(input)} r={3.5} />
              ),
          ),
        )}
        {misses.filter(isShown).map((time, index) => (
          <path key={index} className="miss" d={`M${x(time) - 4} ${y(lead) - 4}l8 8m0 -8l-8 8`} />
        ))}
      </svg>
      <div className="legend">
        <span className="good">matched</span>
        <span className="bad">missed</span>
        <span className="unused">unused</span>
        <em>
          {parts.at(-1)?.partial ? "a sample of" : "the last"} {milliseconds((end - start) / 1_000)}
        </em>
      </div>
    </>
  );
}

/** From the output back to the sensors. */
export function Trace({ stamps }: { stamps: readonly Stamp[] }): ReactNode {
  const steps = [...new Map(stamps.map((stamp) => [`${stamp.node} ${stamp.id}`, stamp])).values()]
    .reverse()
    .sort((a, b) => b.leftAt - a.leftAt);
  const [last, first] = [steps[0] as Stamp, steps.at(-1) as Stamp];
  const x = scaleOf([first.leftAt, last.leftAt], 94, WIDTH - 130);
  return (
    <svg className="chart" viewBox={`0 0 ${WIDTH} ${18 * steps.length}`} role="img" aria-label="Trace">
      {steps.map(({ node, time, leftAt }, index) => (
        <g key={index} transform={`translate(0 ${18 * index})`}>
          <text className="strong" y={12}>
            {node.slice(0, 13)}
          </text>
          <rect className="accent" x={90} y={5} width={x(leftAt) - 90} height={7} rx={2} />
          <text x={x(leftAt) + 6} y={12}>
            {milliseconds((leftAt - first.leftAt) / 1_000)}
            {time !== last.time &&
              ` · ${milliseconds(Math.abs(time - last.time) / 1_000)} ${time < last.time ? "older" : "newer"}`}
          </text>
        </g>
      ))}
    </svg>
  );
}
