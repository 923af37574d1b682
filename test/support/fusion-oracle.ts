// The match rules read word for word, with no thought for speed. It shares no code with src/fusion.
// An object is { time, key, value }, and each stream is in time order.

const keysAgree = (a, b) => a.key === undefined || b.key === undefined || a.key === b.key;

function everyCombination(streams) {
  return streams.reduce((partials, stream) => partials.flatMap((p) => stream.map((o) => [...p, o])), [[]]);
}

function compareLists(a, b) {
  const place = a.findIndex((number, index) => number !== b[index]);
  return place < 0 ? 0 : a[place] - b[place];
}

function matchAlone(rule, window, lead, stream, earlierLeads) {
  const near = stream.filter((o) => keysAgree(o, lead) && Math.abs(o.time - lead.time) < window);
  const before = near.filter((o) => o.time < lead.time).at(-1);
  if (rule === "feedback") return { value: before?.value ?? null };
  if (rule === "latest") return near.filter((o) => o.time <= lead.time).at(-1);
  if (rule === "between") {
    const since = earlierLeads.findLast((o) => o.key === lead.key)?.time ?? -Infinity;
    return { value: near.filter((o) => o.time > since && o.time <= lead.time).map((o) => o.value) };
  }
  if (rule === "interpolate") {
    const exact = near.find((o) => o.time === lead.time);
    const after = near.find((o) => o.time > lead.time);
    if (exact || !before || !after) return exact;
    const share = (lead.time - before.time) / (after.time - before.time);
    return { value: { ...before.value, x: before.value.x + (after.value.x - before.value.x) * share } };
  }
  return near.toSorted((a, b) => Math.abs(a.time - lead.time) - Math.abs(b.time - lead.time))[0];
}

/** Gives `{ port, time, key, value }` for each result, in lead order. */
export function bruteForce({ inputs, settings, streams }) {
  const { window, match, lead: leadIndex } = settings;
  const isAlone = (input) =>
    input.optional ||
    input.feedback ||
    input.match ||
    input.window ||
    !["nearest", "all", "unique"].includes(match);
  const together = inputs.flatMap((input, index) => (index === leadIndex || !isAlone(input) ? index : []));
  const leadOf = (combination) => combination[together.indexOf(leadIndex)];
  const rank = (combination) => [
    combination.reduce((sum, o) => sum + Math.abs(o.time - leadOf(combination).time), 0),
    ...combination.map((o) => o.time),
    ...combination.map((o, place) => streams[together[place]].indexOf(o)),
  ];

  let chosen = everyCombination(together.map((index) => streams[index])).filter((combination) =>
    combination.every((a) => combination.every((b) => Math.abs(a.time - b.time) < window && keysAgree(a, b))),
  );
  if (match !== "all") {
    const taken = new Set();
    const ranked = chosen.map((combination) => ({ combination, rank: rank(combination) }));
    chosen = [];
    for (const { combination } of ranked.sort((a, b) => compareLists(a.rank, b.rank))) {
      const exclusive = match === "unique" ? combination : [leadOf(combination)];
      if (exclusive.some((o) => taken.has(o))) continue;
      for (const o of exclusive) taken.add(o);
      chosen.push(combination);
    }
  }

  return streams[leadIndex].flatMap((lead, position, leads) => {
    const { time, key } = lead;
    const unmatched = { port: "unmatched", time, key, value: lead.value };
    const alone = {};
    for (const [index, input] of inputs.entries()) {
      if (together.includes(index)) continue;
      const rule = input.feedback ? "feedback" : (input.match ?? match);
      const found = matchAlone(rule, input.window ?? window, lead, streams[index], leads.slice(0, position));
      if (!found && !input.optional) return unmatched;
      alone[input.name] = found ? found.value : null;
    }
    const results = chosen
      .filter((combination) => leadOf(combination) === lead)
      .map((combination) =>
        Object.fromEntries(combination.map((o, place) => [inputs[together[place]].name, o.value])),
      )
      .map((members) => ({ port: "out", time, key, value: { ...members, ...alone } }));
    return results.length > 0 ? results : unmatched;
  });
}
