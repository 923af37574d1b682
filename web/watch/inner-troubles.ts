import type { Figures, Trouble } from "../../src/editor/protocol.ts";

/**
 * The troubles within a node that uses a sub-workflow. The run knows only the nodes within, as `name/inner`, so
 * the node has no figures of its own. Each reason starts with the node that it is about.
 */
export function troublesWithin(figures: Figures | undefined, name: string): Required<Trouble>[] {
  return Object.entries(figures?.nodes ?? {}).flatMap(([inner, { trouble }]) =>
    trouble && inner.startsWith(`${name}/`)
      ? { status: trouble.status, reason: trouble.reason ? `${inner}: ${trouble.reason}` : inner }
      : [],
  );
}
