import { type KeyboardEvent, type PointerEvent, type ReactNode, useMemo, useRef } from "react";
import type { Outcome } from "../../src/core/behavior.ts";
import type { DelayPoint, LogEntry } from "../../src/editor/protocol.ts";
import type { FrontierPoint } from "../../src/planner/frontier.ts";
import { clockTime, figure, milliseconds } from "../format.ts";
import { scaleOf } from "../watch/charts.tsx";
import { TimePlot } from "../watch/time-plot.tsx";

const WIDTH = 960;
const [LEFT, RIGHT, TOP] = [56, WIDTH - 16, 30];

/** Round numbers that cover a range. */
function ticksOver(least: number, most: number): number[] {
  const rough = (most - least || Math.abs(most) || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(least / step);
  return Array.from(
    { length: Math.max(2, Math.ceil(most / step) - first + 1) },
    (_, index) => (first + index) * step,
  );
}

function Rows({
  ticks,
  y,
  show,
}: {
  ticks: number[];
  y(value: number): number;
  show(value: number): string;
}): ReactNode {
  return ticks.map((tick) => (
    <g key={tick}>
      <path className="grid" d={`M${LEFT} ${y(tick)}H${RIGHT}`} />
      <text x={LEFT - 8} y={y(tick) + 4} textAnchor="end">
        {show(tick)}
      </text>
    </g>
  ));
}

interface FrontierProps {
  readonly points: readonly FrontierPoint[];
  readonly chosen: Outcome;
  /** Adaptation may hold a run to a more careful plan than the chosen one. */
  readonly running: Outcome | undefined;
  readonly limit: number | undefined;
  onLimit(delayMs: number): void;
}

export function FrontierPlot({ points, chosen, running, limit, onLimit }: FrontierProps): ReactNode {
  const bottom = 268;
  const outcomes = [...points.map(({ outcome }) => outcome), chosen, running ?? chosen];
  const delays = outcomes.map(({ delay }) => delay);
  const precisions = outcomes.map(({ precision }) => precision);
  // The axis stands still under the pointer, whatever is measured meanwhile.
  const heldTicks = useRef<number[]>(undefined);
  const across =
    heldTicks.current ??
    ticksOver(0, Math.min(Math.max(...delays, limit ?? 0), 2 * Math.max(...delays)) * 1.1);
  const up = ticksOver(Math.min(...precisions) * 0.98, Math.max(...precisions));
  const [x, y] = [scaleOf(across, LEFT, RIGHT), scaleOf(up, bottom, TOP)];
  const widest = across.at(-1) as number;
  const at = Math.min(limit ?? widest, widest);
  const moveTo = (delay: number): void =>
    onLimit(Number(Math.min(widest, Math.max(widest / 500, delay)).toPrecision(3)));
  const follow = ({ currentTarget, clientX }: PointerEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    if (heldTicks.current) moveTo(((((clientX - left) / width) * WIDTH - LEFT) / (RIGHT - LEFT)) * widest);
  };
  const grab = (event: PointerEvent): void => {
    event.currentTarget.setPointerCapture(event.pointerId);
    heldTicks.current = across;
    follow(event);
  };
  const release = (): void => {
    heldTicks.current = undefined;
  };
  const nudge = ({ key }: KeyboardEvent): void => {
    // It steps from the limit itself, which may lie beyond the axis.
    const from = limit ?? widest;
    const step = Math.max(widest, from) / 50;
    if (key === "ArrowLeft" && from > step) onLimit(Number((from - step).toPrecision(3)));
    else if (key === "ArrowRight" && limit !== undefined) onLimit(Number((from + step).toPrecision(3)));
  };
  const steps = points
    .map(
      ({ outcome }, index) =>
        (index === 0 ? `M${x(outcome.delay)} ${bottom}` : `H${x(outcome.delay)}`) +
        `V${y(outcome.precision)}`,
    )
    .join("");
  return (
    <div
      className="frontier"
      role="slider"
      tabIndex={0}
      aria-label="Delay limit"
      aria-valuemin={0}
      aria-valuemax={Math.max(widest, limit ?? 0)}
      aria-valuenow={limit ?? widest}
      onPointerDown={grab}
      onPointerMove={follow}
      onLostPointerCapture={release}
      onKeyDown={nudge}
    >
      <svg className="chart" viewBox={`0 0 ${WIDTH} ${bottom + 24}`} aria-hidden="true">
        <Rows ticks={up} y={y} show={figure} />
        {across.map((tick) => (
          <text key={tick} x={x(tick)} y={bottom + 18} textAnchor={tick === widest ? "end" : "middle"}>
            {milliseconds(tick)}
          </text>
        ))}
        {steps && <path className="area" d={`${steps}H${RIGHT}V${bottom}Z`} />}
        {steps && <path className="series s0" d={`${steps}H${RIGHT}`} />}
        {points.map(({ outcome }) => (
          <circle
            key={outcome.delay}
            className="point"
            cx={x(outcome.delay)}
            cy={y(outcome.precision)}
            r={4}
          />
        ))}
        <rect className="beyond" x={x(at)} y={TOP - 6} width={RIGHT - x(at)} height={bottom - TOP + 6} />
        <path className="limit" d={`M${x(at)} ${TOP - 10}V${bottom}`} />
        <g transform={`translate(${Math.min(x(at), WIDTH - 52)} 0)`}>
          <rect className="grip" x={-52} width={104} height={22} rx={11} />
          <text className="on-grip" y={15} textAnchor="middle">
            ‹ {limit === undefined ? "no limit" : `≤ ${milliseconds(limit)}`} ›
          </text>
        </g>
        {running && <circle className="running" cx={x(running.delay)} cy={y(running.precision)} r={11} />}
        <circle className="chosen" cx={x(chosen.delay)} cy={y(chosen.precision)} r={8} />
      </svg>
    </div>
  );
}

const DELAY_LINES = [
  { name: "measured", member: "measuredMs", tone: "s1" },
  { name: "planned", member: "plannedMs", tone: "s0" },
  { name: "goal", member: "limitMs", tone: "s2", isDashed: true },
] as const;

export function DelayPlot({
  points,
  changes,
}: {
  points: readonly DelayPoint[];
  changes: readonly LogEntry[];
}): ReactNode {
  const lines = useMemo(
    () =>
      DELAY_LINES.map(({ member, ...line }) => ({
        ...line,
        points: points.flatMap(({ at, [member]: ms }) => (ms === undefined ? [] : [[at, ms] as const])),
      })),
    [points],
  );
  const marks = changes.map(({ at }) => at);
  return (
    <TimePlot
      label="Measured and planned delay"
      lines={lines}
      marks={marks}
      height={200}
      startsAtZero
      showX={clockTime}
      showY={milliseconds}
    />
  );
}
