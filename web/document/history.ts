import { merge } from "./merge.ts";

const MOST_UNDOS = 200;

/** One act of this page's user. */
interface Act {
  readonly before: string;
  readonly after: string;
}

export interface History {
  readonly text: string;
  readonly past: readonly Act[];
  readonly future: readonly Act[];
}

/** If it `continues` the last act, the two are undone together. */
export function recorded({ text, past }: History, changed: string, continues = false): History {
  const last = past.at(-1);
  const joins = continues && last?.after === text;
  const act = { before: joins ? last.before : text, after: changed };
  return { text: changed, past: [...past.slice(1 - MOST_UNDOS, joins ? -1 : undefined), act], future: [] };
}

/** An act is taken back by a merge, so what others have changed since stays. Nothing, if they changed the same lines. */
export function undone({ text, past, future }: History): History | undefined {
  const act = past.at(-1);
  const merged = act && merge(act.after, text, act.before);
  if (!act || merged?.clashes.length !== 0) return undefined;
  return { text: merged.text(), past: past.slice(0, -1), future: [act, ...future] };
}

export function redone({ text, past, future }: History): History | undefined {
  const [act] = future;
  const merged = act && merge(act.before, text, act.after);
  if (!act || merged?.clashes.length !== 0) return undefined;
  return { text: merged.text(), past: [...past, act], future: future.slice(1) };
}
