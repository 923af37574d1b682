import { statSync } from "node:fs";
import { type Diagnostic, MistakeError } from "../core/errors.ts";
import type { Workflow, WorkflowNode } from "../workflow/graph.ts";
import { identityOf } from "./file-claims.ts";

interface Use {
  readonly node: WorkflowNode;
  readonly path: string;
  readonly identity: string;
}

/** The same for every name of one file. Nothing for a pipe or a device, which writing does not destroy. */
function identityAt(path: string): string | undefined {
  try {
    const stats = statSync(path, { bigint: true });
    return stats.isFile() ? identityOf(stats) : undefined;
  } catch {
    return path;
  }
}

function usesOf(workflow: Workflow, grant: "read:" | "write:"): Use[] {
  return workflow.nodes.flatMap((node) => {
    const grants = node.behaviors.flatMap(({ params }) => node.operator?.access?.(params) ?? []);
    const paths = grants.filter((each) => each.startsWith(grant)).map((each) => each.slice(grant.length));
    const sources = grant === "read:" ? [node.modulePath, node.location?.file] : [];
    return [...new Set([...paths, ...sources])].flatMap((path) => {
      const identity = path === undefined ? undefined : identityAt(path);
      return path === undefined || identity === undefined ? [] : [{ node, path, identity }];
    });
  });
}

/** Refuses a workflow that would write over a file that it reads, or write one file in two ways at once. */
export function checkFileClashes(workflow: Workflow): void {
  const writes = usesOf(workflow, "write:");
  if (writes.length === 0) return;
  const reads = usesOf(workflow, "read:");
  const mistakes = writes.flatMap(({ node, path, identity }, index): Diagnostic[] => {
    const canShare = (other: WorkflowNode): boolean =>
      other === node ||
      (other.operator === node.operator && other.thread === "main" && node.thread === "main");
    const rival = writes.slice(0, index).find((use) => use.identity === identity && !canShare(use.node));
    if (!rival && !reads.some((use) => use.identity === identity)) return [];
    const clash = rival ? `node "${rival.node.name}" writes too` : "this workflow reads";
    const message = `Node "${node.name}" would write over ${path}, which ${clash}.`;
    return [{ message, hint: "Give it another path.", location: node.location }];
  });
  if (mistakes.length > 0) throw new MistakeError(...mistakes);
}
