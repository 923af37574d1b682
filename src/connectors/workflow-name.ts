import type { NodeContext } from "../core/context.ts";

export function workflowNameOf(context: NodeContext<unknown>): string {
  return (context as { workflow?: string }).workflow ?? "";
}
