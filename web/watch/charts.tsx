import { type ReactNode, useMemo } from "react";
import type { Stamp } from "../../src/core/stream.ts";
import { SECOND } from "../../src/core/time.ts";
import type { Sample, Sound, Timeline } from "../../src/editor/protocol.ts";
import { briefNumber, streamOf } from "../../src/editor/watch/show-value.ts";
import { figure, milliseconds } from "../format.ts";
import { type Line, TimePlot } from "./time-plot.tsx";

const WIDTH = 348;
const MOST_SERIES = 6;
const LANE = 30;
const LANE_LEFT = 72;
const TIMELINE_LEADS = 16;
const MOST_WITHOUT_LEAD = 200;
const LONG_SILENCE = SECOND;
const BY_NAME = new Intl.Collator("en", { numeric: true });
const QUIETEST_DB = -60;

/** Maps the extent of some numbers onto a stretch of the picture. */
export function scaleOf(values: readonly number[], from: number, to: number): (value: number) => number {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  return (value) => from + (most > least ? (value - least) / (most - least) : 0.5) * (to - from);
}

function numbersIn(value: unknown, path = ""): [string, number][] {
  if (typeof value === "number" || typeof value === "boolean") return [[path, Number(value)]];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([name, part]) => numbersIn(part, path ? `${path}.${name}` : name));
}

/** One for each number of each key, address or topic, in seconds before the newest sample. */
function linesOf(samples: readonly Sample[]): { lines: Line[]; leftOut: number } {
  const newest = samples.at(-1)?.time ?? 0;
  const all = new Map<string, [number, number][]>();
  for (const { time, key, value } of samples) {
    for (const [path, number] of numbersIn(value)) {
      const name = `${streamOf(key, value)} ${path}`.trim() || "value";
      if (!all.has(name)) all.set(name, []);
      all.get(name)?.push([(time - newest) / SECOND, number]);
    }
  }
  // By name, so that a line keeps its colour as the samples go by.
  const lines = [...all]
    .sort(([a], [b]) => BY_NAME.compare(a, b))
    .slice(0, MOST_SERIES)
    .map(([name, points], index) => ({ name, points: points.sort(([a], [b]) => a - b), tone: `s${index}` }));
  return { lines, leftOut: all.size - lines.length };
}

export function ValuePlot({ samples }: { samples: readonly Sample[] }): ReactNode {
  const { lines, leftOut } = useMemo(() => linesOf(samples), [samples]);
  if (lines.length === 0) return null;
  return (
    <>
      <TimePlot
        label="Recent values"
        lines={lines}
        height={140}
        showX={(x) => `${figure(x)} s`}
        showY={briefNumber}
      />
      {leftOut > 0 && <p className="hint">{leftOut} more are not plotted.</p>}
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

export function FusionTimeline({ timeline }: { timeline: Timeline }): ReactNode {
  const { inputs, lead, arrivals, matches, misses, partial } = timeline;
  const settled = [...matches.flatMap((times) => times[lead] ?? []), ...misses]
    .sort((a, b) => a - b)
    .slice(-TIMELINE_LEADS);
  // The lanes go on while the lead is slow or silent, for the other inputs' objects are worth seeing.
  const newest = Math.max(...settled, ...arrivals.flatMap((times) => times.slice(-1)));
  const oldest = Math.min(
    ...(settled.length > 1
      ? settled
      : [...settled, ...arrivals.flatMap((times) => times.slice(-MOST_WITHOUT_LEAD))]),
  );
  const end = newest - (settled.at(-1) ?? -Infinity) > LONG_SILENCE ? newest : (settled.at(-1) as number);
  const span = Math.max(end - oldest, 0);
  const x = scaleOf([oldest, end], LANE_LEFT + 8, WIDTH - 10);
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
            {[...new Set(arrivals[input]?.filter(isShown).map((time) => Math.round(x(time))))].map((cx) => (
              <circle key={cx} className="unused" cx={cx} cy={y(input)} r={2.5} />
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
          {Number.isFinite(newest)
            ? `${partial ? "a sample of" : "the last"} ${milliseconds(span / 1_000)}`
            : "nothing yet"}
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
