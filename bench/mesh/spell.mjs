import { until } from "./children.mjs";

/** Asks a source for a spell of traffic.mjs, and gives what its sink measured. */
export async function runSpell({ source, sink, name = "the hop", isLossy = false }, request) {
  source.child.stdin.write(`${JSON.stringify(request)}\n`);
  const figures = await until(`${request.kind} to arrive`, () => sink.results.pop());
  if (figures.missing !== 0 && !isLossy)
    throw new Error(`${figures.missing} objects went missing in ${name}`);
  return figures;
}
