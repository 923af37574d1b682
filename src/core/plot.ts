export interface Axis {
  readonly label: string;
  readonly log?: boolean;
}

export interface Series {
  readonly name: string;
  /** Points that are not finite, or not above zero on a log axis, are left out. */
  readonly points: readonly (readonly [x: number, y: number])[];
  /** `steps` holds each value until the next point. The default is `line`. */
  readonly style?: "line" | "dashed" | "steps" | "points";
}

export interface Plot {
  readonly title: string;
  readonly x: Axis;
  readonly y: Axis;
  readonly series: readonly Series[];
}

interface Scale {
  readonly ticks: readonly number[];
  position(value: number): number;
}

const WIDTH = 720;
const [LEFT, RIGHT, TOP, BOTTOM] = [76, WIDTH - 28, 44, 344];
const LEGEND_TOP = BOTTOM + 68;
const LEGEND_ROW = 20;
const LETTER_WIDTH = 7.5;
/** Okabe and Ito's colours, which colour-blind readers can tell apart. The markers differ too. */
const COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];
const MARKERS = [
  "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  "m-3-3h6v6h-6z",
  "m0-4.5l4 7.5h-8z",
  "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
  "m0 4.5l4-7.5h-8z",
];
/** Past this many, markers would hide their line. */
const MOST_MARKERS = 60;

function escaped(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ")
    .replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

function tickLabel(value: number): string {
  const size = Math.abs(value);
  if (size !== 0 && (size >= 1e6 || size < 1e-4))
    return Number(value.toPrecision(6)).toExponential().replace("+", "");
  return value.toLocaleString("en", { maximumSignificantDigits: 10 });
}

/** Round values that enclose the range. On a log axis they are exponents, and so whole. */
function ticksOver(least: number, most: number, log: boolean): number[] {
  const margin = most - least > 1e-9 * Math.abs(most) ? 0 : log ? 0.5 : Math.abs(most) / 10 || 1;
  const rough = (most - least + 2 * margin) / (log ? 9 : 7);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(log ? 1 : 0, power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10));
  const first = Math.floor((least - margin) / step + 1e-9);
  const last = Math.max(first + 1, Math.ceil((most + margin) / step - 1e-9));
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

function scaleOf({ log = false }: Axis, values: readonly number[], from: number, to: number): Scale {
  const along = log ? Math.log10 : Number;
  const places = values.length > 0 ? values.map(along) : [0, 1];
  const least = places.reduce((a, b) => Math.min(a, b));
  const most = places.reduce((a, b) => Math.max(a, b));
  const ticks = ticksOver(least, most, log);
  const [first, last] = [ticks[0] as number, ticks.at(-1) as number];
  return {
    ticks: log ? ticks.map((exponent) => Number(`1e${exponent}`)) : ticks,
    position: (value) =>
      Math.round(10 * (from + ((along(value) - first) / (last - first)) * (to - from))) / 10,
  };
}

function label(text: string, x: number, y: number, anchor: string, more = ""): string {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}"${more}>${escaped(text)}</text>`;
}

function drawn({ style }: Series, index: number, line: string, marked: readonly string[]): string {
  const color = COLORS[index % COLORS.length];
  const dashes = style === "dashed" ? ' stroke-dasharray="6 4"' : "";
  const markers = marked.map((place) => `M${place}${MARKERS[index % MARKERS.length]}`).join("");
  const stroke = `<path d="${line}" fill="none" stroke="${color}" stroke-width="2"${dashes}/>`;
  return `${style === "points" ? "" : stroke}<path d="${markers}" fill="${color}"/>`;
}

function legendOf(series: readonly Series[]): { parts: string[]; bottom: number } {
  let [x, y] = [LEFT, LEGEND_TOP];
  const parts = series.map((one, index) => {
    const width = 52 + one.name.length * LETTER_WIDTH;
    if (x > LEFT && x + width > WIDTH) [x, y] = [LEFT, y + LEGEND_ROW];
    const entry =
      drawn(one, index, `M${x} ${y}h28`, [`${x + 14} ${y}`]) + label(one.name, x + 34, y + 4, "start");
    x += width;
    return entry;
  });
  return { parts, bottom: y + LEGEND_ROW };
}

/** Draws a standalone SVG. It brings its own background, so that it reads the same on light and dark pages. */
export function plotSvg(plot: Plot): string {
  const fits = (value: number, axis: Axis): boolean => Number.isFinite(value) && (!axis.log || value > 0);
  const shown = plot.series.map(({ points }) =>
    points.filter(([x, y]) => fits(x, plot.x) && fits(y, plot.y)),
  );
  const all = shown.flat();
  const across = scaleOf(
    plot.x,
    all.map(([x]) => x),
    LEFT,
    RIGHT,
  );
  const up = scaleOf(
    plot.y,
    all.map(([, y]) => y),
    BOTTOM,
    TOP,
  );
  const grid = [
    ...across.ticks.map((tick) => `M${across.position(tick)} ${TOP}V${BOTTOM}`),
    ...up.ticks.map((tick) => `M${LEFT} ${up.position(tick)}H${RIGHT}`),
  ];
  const curves = plot.series.map((series, index) => {
    const places = (shown[index] ?? []).map(([x, y]) => `${across.position(x)} ${up.position(y)}`);
    const join = (place: string): string =>
      series.style === "steps" ? `H${place.replace(" ", "V")}` : `L${place}`;
    const line = places.map((place, order) => (order === 0 ? `M${place}` : join(place))).join("");
    return drawn(
      series,
      index,
      line,
      series.style === "points" || places.length <= MOST_MARKERS ? places : [],
    );
  });
  const { parts, bottom } = legendOf(plot.series);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${bottom}" viewBox="0 0 ${WIDTH} ${bottom}" role="img" font-family="system-ui, sans-serif" font-size="13" fill="#222">`,
    `<title>${escaped(plot.title)}</title>`,
    `<rect width="${WIDTH}" height="${bottom}" rx="6" fill="#fff"/>`,
    label(plot.title, WIDTH / 2, 26, "middle", ' font-size="15" font-weight="600"'),
    `<path d="${grid.join("")}" stroke="#e2e2e2"/>`,
    `<path d="M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}" fill="none" stroke="#777"/>`,
    ...across.ticks.map((tick) => label(tickLabel(tick), across.position(tick), BOTTOM + 18, "middle")),
    ...up.ticks.map((tick) =>
      label(tickLabel(tick), LEFT - 6, up.position(tick) + 4, "end", ' font-size="11"'),
    ),
    label(plot.x.label, (LEFT + RIGHT) / 2, BOTTOM + 42, "middle"),
    label(plot.y.label, -(TOP + BOTTOM) / 2, 16, "middle", ' transform="rotate(-90)"'),
    ...curves,
    ...parts,
    "</svg>\n",
  ].join("\n");
}
