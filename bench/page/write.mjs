import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loadSource } from "../load-source.mjs";
import { reportMarkdown, tableMarkdown } from "../report.mjs";
import { overviewSvg } from "./overview.mjs";
import { sectionOf, withRegion } from "./regions.mjs";

const { plotSvg } = await loadSource("src/core/plot.ts");

const [PAGE, README] = ["docs/performance.md", "README.md"];
/** Each suite's last targets and headline, so that a run of some suites can redraw the overview of all. */
const LATEST = "bench/latest.json";
export const WRITTEN = [PAGE, README, LATEST, "docs/images"];

function overviewMarkdown(suites) {
  const misses = suites.flatMap(({ heading, anchor, targets }) =>
    targets.filter(({ isMet }) => !isMet).map(({ what }) => `- [${heading}](#${anchor}): ${what}`),
  );
  return [
    "![Each ratio to a peer, against its target](images/overview.svg)",
    misses.length > 0
      ? `Each section lists its targets. These are missed:\n\n${misses.join("\n")}`
      : "Each section lists its targets, and all are met.",
  ].join("\n\n");
}

function headlinesMarkdown(suites) {
  const shown = suites.filter(({ job }) => job);
  const rows = shown.map(({ job, result, anchor }) => [`[${job}](${PAGE}#${anchor})`, result]);
  const machines = [...new Set(shown.map(({ machine }) => machine))];
  return `${tableMarkdown([["Job", "Tutti"], ...rows])}\n\nMeasured with ${machines.join(", or ")}.`;
}

/** Rewrites one suite's region and plots under `root`, and the summaries of all. It writes nothing if a region is absent. */
export function writeReport(root, name, report, machine) {
  const read = (path) => readFileSync(join(root, path), "utf8");
  const [job, result] = report.headline ?? [];
  const latest = { ...JSON.parse(read(LATEST)), [name]: { machine, job, result, targets: report.targets } };
  const page = withRegion(read(PAGE), name, `${reportMarkdown(report)}\n\nMeasured with ${machine}.`);
  const suites = Object.entries(latest)
    .map(([suite, summary]) => ({ ...summary, ...sectionOf(page, suite) }))
    .sort((a, b) => a.place - b.place);
  const ratios = suites.flatMap(({ heading, targets }) =>
    targets.filter((target) => "margin" in target).map((target) => ({ heading, ...target })),
  );
  const plots = report.parts.filter(({ plot }) => plot);
  const files = [
    [PAGE, withRegion(page, "overview", overviewMarkdown(suites))],
    [README, withRegion(read(README), "headlines", headlinesMarkdown(suites))],
    [LATEST, `${JSON.stringify(latest, null, 2)}\n`],
    ["docs/images/overview.svg", overviewSvg(ratios)],
    ...plots.map(({ image, plot }) => [`docs/images/${image}.svg`, plotSvg(plot)]),
  ];
  for (const [path, text] of files) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
}
