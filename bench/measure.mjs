export function percentile(samples, share) {
  const sorted = [...samples].sort((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(share * sorted.length))];
}

export function median(samples) {
  return percentile(samples, 0.5);
}

/**
 * Gives the median of each contender's figure. They take turns, so that a slow spell of the machine falls on
 * all alike, and the first round only warms them up.
 */
export async function inTurns(contenders, rounds = 5) {
  const figures = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round <= rounds; round++) {
    for (const [name, measure] of Object.entries(contenders)) {
      const figure = await measure();
      if (round > 0) figures[name].push(figure);
    }
  }
  return Object.fromEntries(Object.entries(figures).map(([name, samples]) => [name, median(samples)]));
}

export function figure(number) {
  return number.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** Prints a Markdown table whose first row is the heading. */
export function printTable([heading, ...rows]) {
  const line = (cells) =>
    `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : cell)).join(" | ")} |`;
  console.log([line(heading), `|${"---|".repeat(heading.length)}`, ...rows.map(line), ""].join("\n"));
}

/** Prints a figure against its target. A miss fails the run. */
export function checkTarget(what, measured, { atLeast = -Infinity, atMost = Infinity }) {
  const met = measured >= atLeast && measured <= atMost;
  const target = atMost === Infinity ? `at least ${figure(atLeast)}` : `at most ${figure(atMost)}`;
  console.log(`${met ? "met   " : "MISSED"} ${what}: ${figure(measured)} (${target})`);
  if (!met) process.exitCode = 1;
}
