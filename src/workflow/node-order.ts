import type { DraftNode } from "./node.ts";

interface Visit {
  readonly draft: DraftNode;
  nextInput: number;
}

function reportCycle(trail: readonly Visit[], start: DraftNode): void {
  const loop = trail.slice(trail.findIndex(({ draft }) => draft === start));
  const names = [start, ...loop.map(({ draft }) => draft).reverse()].map(({ node }) => node.name);
  const shown = names.length > 12 ? [...names.slice(0, 6), "…", ...names.slice(-5)] : names;
  const entry = start.inputs[(loop[0] as Visit).nextInput - 1];
  entry?.sourcePlace.report(
    `These nodes form a cycle: ${shown.join(" → ")}.`,
    `Remove an input, or mark one as carrying earlier results: { node: ${entry.input.node}, feedback: true }.`,
  );
}

/** Puts each node after those that it reads from, feedback aside, and reports the cycles that prevent it. */
export function orderNodes(drafts: ReadonlyMap<string, DraftNode>): DraftNode[] {
  const ordered: DraftNode[] = [];
  const progress = new Map<DraftNode, "open" | "done">();
  for (const root of drafts.values()) {
    if (progress.has(root)) continue;
    // A chain may be longer than the call stack is deep.
    const trail: Visit[] = [{ draft: root, nextInput: 0 }];
    progress.set(root, "open");
    for (let visit = trail.at(-1); visit; visit = trail.at(-1)) {
      const input = visit.draft.node.inputs[visit.nextInput++];
      if (!input) {
        progress.set(visit.draft, "done");
        ordered.push(visit.draft);
        trail.pop();
        continue;
      }
      const source = input.feedback ? undefined : drafts.get(input.node);
      if (!source || progress.get(source) === "done") continue;
      if (progress.has(source)) reportCycle(trail, source);
      else {
        progress.set(source, "open");
        trail.push({ draft: source, nextInput: 0 });
      }
    }
  }
  return ordered;
}
