import type { Needs, WorkflowNode } from "../../workflow/graph.ts";

/** What a peer has, in the units of `Needs`. A figure that it does not state meets no need. */
export interface PeerProfile extends Needs {
  readonly tags: readonly string[];
}

export type Demands = Pick<WorkflowNode, "where" | "needs">;

const RESOURCES = { memory: "bytes of memory", cores: "cores", bandwidth: "bytes a second" } as const;
const RESOURCE_NAMES = Object.keys(RESOURCES) as (keyof Needs)[];

/** Nodes that ask the same of a peer share a pool, whichever workflow they are in. */
export function poolName(operator: string, { where, needs }: Demands): string {
  return JSON.stringify([operator, where ?? "", ...RESOURCE_NAMES.map((name) => needs?.[name] ?? 0)]);
}

/** What a peer lacks to run a node, in words. It may join the pool if that is nothing. */
export function shortfalls(profile: PeerProfile, { where, needs }: Demands): string[] {
  const lacking = RESOURCE_NAMES.filter((name) => (profile[name] ?? 0) < (needs?.[name] ?? 0)).map(
    (name) => `${needs?.[name]} ${RESOURCES[name]}`,
  );
  return where === undefined || profile.tags.includes(where) ? lacking : [`the tag "${where}"`, ...lacking];
}
