import { type ReactNode, useEffect, useRef, useState } from "react";
import uPlot from "uplot";

export interface Line {
  readonly name: string;
  /** In rising order of `x`. */
  readonly points: readonly (readonly [x: number, y: number])[];
  /** The class that gives it its colour. */
  readonly tone: string;
  readonly isDashed?: boolean;
}

interface Props {
  readonly label: string;
  readonly lines: readonly Line[];
  readonly height: number;
  /** Places on the horizontal axis to draw a rule at. */
  readonly marks?: readonly number[];
  readonly startsAtZero?: boolean;
  showX(x: number): string;
  showY(y: number): string;
}

const FONT = "11px Inter, system-ui, sans-serif";
const DIGIT_WIDTH = 6.5;
/** With fewer points than this, as from a slow sensor, each shows as a dot. */
const FEW_POINTS = 30;

function dataOf(lines: readonly Line[]): uPlot.AlignedData {
  const tables = lines.map(({ points }): uPlot.AlignedData => {
    const distinct = new Map(points);
    return [[...distinct.keys()], [...distinct.values()]];
  });
  return tables.length > 0 ? uPlot.join(tables) : [[]];
}

/** A canvas knows no style sheet, so each colour is read from an element that has it, at each drawing. */
function colourOf(frame: HTMLElement, selector: string, property: "color" | "borderTopColor"): () => string {
  return () => getComputedStyle(frame.querySelector(selector) ?? frame)[property];
}

function optionsOf(
  frame: HTMLElement,
  props: () => Props,
  onCursor: (index?: number) => void,
): uPlot.Options {
  const { lines, height, startsAtZero } = props();
  const soft = colourOf(frame, ".legend", "color");
  const faint = { stroke: colourOf(frame, ".legend", "borderTopColor"), width: 1 };
  const axis = { font: FONT, stroke: soft, grid: faint, ticks: { show: false }, gap: 4 };
  const drawMarks = (plot: uPlot): void => {
    const { ctx, bbox } = plot;
    ctx.fillStyle = soft();
    for (const mark of props().marks ?? []) {
      const x = plot.valToPos(mark, "x", true);
      if (x >= bbox.left && x <= bbox.left + bbox.width)
        ctx.fillRect(Math.round(x), bbox.top, 1, bbox.height);
    }
  };
  const spanOf = (_: uPlot, least: number, most: number): uPlot.Range.MinMax => {
    const margin = (most - least) / 10 || Math.abs(most) / 1_000 || 1;
    return [startsAtZero ? 0 : least - margin, most + margin];
  };
  return {
    width: frame.clientWidth,
    height,
    padding: [8, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: {
      x: { time: false, range: (_, least, most) => [least < most ? least : most - 1, most] },
      y: { range: spanOf },
    },
    axes: [
      { ...axis, size: 22, space: 70, values: (_, ticks) => ticks.map(props().showX) },
      {
        ...axis,
        space: 26,
        values: (_, ticks) => ticks.map(props().showY),
        size: (_, labels) => 10 + DIGIT_WIDTH * Math.max(2, ...(labels ?? []).map(({ length }) => length)),
      },
    ],
    series: [
      {},
      ...lines.map(({ tone, isDashed }, index): uPlot.Series => {
        const colour = colourOf(frame, `.legend .${tone}`, "borderTopColor");
        const hasDots = (): boolean => !isDashed && (props().lines[index]?.points.length ?? 0) < FEW_POINTS;
        const points = { show: hasDots, size: 5, fill: colour };
        return { stroke: colour, width: 1.75, dash: isDashed ? [6, 4] : undefined, spanGaps: true, points };
      }),
    ],
    hooks: { draw: [drawMarks], setCursor: [({ cursor }) => onCursor(cursor.idx ?? undefined)] },
  };
}

/** Lines over time. The legend has each one's newest value, or its value under the pointer. */
export function TimePlot(props: Props): ReactNode {
  const { label, lines, showY } = props;
  const frame = useRef<HTMLElement>(null);
  const plot = useRef<uPlot>(undefined);
  const newest = useRef(props);
  const [pointed, setPointed] = useState<number>();
  const shape = JSON.stringify(lines.map(({ name, tone }) => [name, tone]));
  newest.current = props;

  // uPlot is given its lines once, so a new shape needs a new plot.
  useEffect(() => {
    const element = frame.current as HTMLElement;
    const options = optionsOf(element, () => newest.current, setPointed);
    const made = new uPlot(options, dataOf(newest.current.lines), element.firstChild as HTMLElement);
    const redraw = (): void => made.redraw(false, true);
    const resizes = new ResizeObserver(() =>
      made.setSize({ width: element.clientWidth, height: options.height }),
    );
    const themes = new MutationObserver(redraw);
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    plot.current = made;
    resizes.observe(element);
    themes.observe(document.documentElement, { attributes: true });
    scheme.addEventListener("change", redraw);
    return () => {
      resizes.disconnect();
      themes.disconnect();
      scheme.removeEventListener("change", redraw);
      made.destroy();
    };
  }, [shape]);
  useEffect(() => plot.current?.setData(dataOf(lines)), [lines]);

  const x = (pointed === undefined ? undefined : plot.current?.data[0][pointed]) ?? Infinity;
  return (
    <figure className="plot" ref={frame} aria-label={label}>
      <div />
      <figcaption className="legend">
        {lines.map(({ name, tone, points }) => {
          const [, y] = points.findLast(([at]) => at <= x) ?? [];
          return (
            <span key={name} className={tone}>
              {name} <b>{y === undefined ? "–" : showY(y)}</b>
            </span>
          );
        })}
      </figcaption>
    </figure>
  );
}
