const [WIDTH, TOP, ROW] = [880, 66, 22];
const [LEFT, RIGHT] = [390, 650];
const [MEASURED, WANTED, VERDICT] = [712, 726, WIDTH - 14];
/** A margin beyond these is drawn at the edge. */
const TICKS = [0.25, 0.5, 1, 2, 4, 8];
/** Okabe and Ito's blue and vermilion. A miss is also said in words. */
const [MET, MISSED] = ["#0072b2", "#d55e00"];
const [CENTERED, ENDING] = ['text-anchor="middle"', 'text-anchor="end"'];

function across(margin) {
  const share = Math.log(margin / TICKS[0]) / Math.log(TICKS.at(-1) / TICKS[0]);
  return Math.round(LEFT + Math.min(1, Math.max(0, share || 0)) * (RIGHT - LEFT));
}

function label(text, x, y, more = "") {
  const escaped = text.replaceAll("`", "").replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<text x="${x}" y="${y}" ${more}>${escaped}</text>`;
}

function row({ heading, what, measured, wanted, isMet, margin }, y) {
  const [color, from, to] = [isMet ? MET : MISSED, across(1), across(margin)];
  return [
    label(heading, 14, y + 4, 'font-weight="600"'),
    label(what, LEFT - 12, y + 4, ENDING),
    `<path d="M${from} ${y}H${to}" stroke="${color}" stroke-width="4"/><circle cx="${to}" cy="${y}" r="5" fill="${color}"/>`,
    label(measured, MEASURED, y + 4, `${ENDING} font-weight="600"`),
    label(wanted, WANTED, y + 4),
    isMet ? "" : label("missed", VERDICT, y + 4, `${ENDING} fill="#b34700"`),
  ].join("");
}

/** A bar for each ratio, from its target. Like the other plots, it brings its own background. */
export function overviewSvg(ratios) {
  const title = "Each ratio to a peer, against its target";
  const bottom = TOP + ROW * ratios.length;
  const height = bottom + 52;
  const rows = ratios.map((ratio, index) => {
    const isFirst = ratio.heading !== ratios[index - 1]?.heading;
    const rule = isFirst ? `<path d="M14 ${TOP + ROW * index}H${WIDTH - 14}" stroke="#e2e2e2"/>` : "";
    return rule + row({ ...ratio, heading: isFirst ? ratio.heading : "" }, TOP + ROW * (index + 0.5));
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img" font-family="system-ui, sans-serif" font-size="12" fill="#222">`,
    `<title>${title}</title>`,
    `<rect width="${WIDTH}" height="${height}" rx="6" fill="#fff"/>`,
    label(title, WIDTH / 2, 26, `${CENTERED} font-size="15" font-weight="600"`),
    label("target", across(1), TOP - 8, CENTERED),
    label("ratio", MEASURED, TOP - 8, ENDING),
    label("wanted", WANTED, TOP - 8),
    `<path d="${TICKS.map((tick) => `M${across(tick)} ${TOP}V${bottom}`).join("")}" stroke="#e2e2e2"/>`,
    `<path d="M${across(1)} ${TOP}V${bottom}" stroke="#222"/>`,
    ...rows,
    ...TICKS.map((tick) =>
      label(`${tick}${tick === TICKS.at(-1) ? "+" : ""}`, across(tick), bottom + 18, CENTERED),
    ),
    label("times as good as the target", (LEFT + RIGHT) / 2, bottom + 38, CENTERED),
    "</svg>\n",
  ].join("\n");
}
