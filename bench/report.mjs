// A suite's default export is its report:
//   parts     in order: a paragraph (a string), a table (rows, the first being the heading), or { image, plot }
//   targets   from `target` and `ratio`
//   headline  [job, result], for the README's table, if it has a row there

export function figure(number, digits = 3) {
  return number.toLocaleString("en", { maximumSignificantDigits: digits });
}

/** For counts, which are not rounded. */
export function whole(count) {
  return count.toLocaleString("en");
}

export function times(number) {
  return `${figure(number)}×`;
}

/** `bound` is `{ atLeast }` or `{ atMost }`. A figure that is not finite misses, such as the largest of no samples. */
export function target(what, measured, bound, unit = "") {
  const limit = bound.atLeast ?? bound.atMost;
  const meets = (value) => Number.isFinite(value) && ("atLeast" in bound ? value >= limit : value <= limit);
  const isMet = meets(measured);
  // A near miss must not be rounded into a hit.
  const digits = [3, 4, 5, 6].find((count) => meets(Number(measured.toPrecision(count))) === isMet) ?? 17;
  return {
    what,
    measured: `${figure(measured, digits)}${unit}`,
    wanted: `${"atLeast" in bound ? "at least" : "at most"} ${figure(limit, 4)}${unit}`,
    isMet,
  };
}

/** A target for a ratio to a peer. The overview plots its `margin`, which is above 1 where it does better. */
export function ratio(what, measured, bound) {
  const margin = "atLeast" in bound ? measured / bound.atLeast : bound.atMost / measured;
  return { ...target(what, measured, bound, "×"), margin: Number(margin.toPrecision(4)) };
}

export function tableMarkdown([heading, ...rows]) {
  const line = (cells) =>
    `| ${cells.map((cell) => (typeof cell === "number" ? figure(cell) : (cell ?? ""))).join(" | ")} |`;
  return [line(heading), `|${"---|".repeat(heading.length)}`, ...rows.map(line)].join("\n");
}

export function reportMarkdown({ parts, targets }) {
  const verdicts = targets.map(({ what, measured, wanted, isMet }) => [
    what,
    measured,
    wanted,
    isMet ? "met" : "**missed**",
  ]);
  return [
    ...parts,
    ...(targets.length > 0 ? [[["Target", "Measured", "Wanted", "Result"], ...verdicts]] : []),
  ]
    .map((part) => {
      if (typeof part === "string") return part;
      return Array.isArray(part) ? tableMarkdown(part) : `![${part.plot.title}](images/${part.image}.svg)`;
    })
    .join("\n\n");
}
