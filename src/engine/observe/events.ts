import { formatDiagnostic } from "../../core/errors.ts";
import type { Stamp } from "../../core/stream.ts";
import type { Workflow } from "../../workflow/graph.ts";

/** All that a run tells of itself. One stream feeds the terminal, programs and the editor. */
export type RunEvent =
  | { readonly type: "note" | "warning"; readonly node?: string; readonly message: string }
  | { readonly type: "status"; readonly node: string; readonly status: string | undefined }
  /** The behaviors that now run, by node. */
  | { readonly type: "plan"; readonly behaviors: Readonly<Record<string, string>>; readonly reason: string }
  /** An edited workflow has taken over, and these nodes were added, removed or started afresh. */
  | { readonly type: "reload"; readonly changed: readonly string[] }
  /** A sampled object has reached an actuator. */
  | { readonly type: "trace"; readonly node: string; readonly stamps: readonly Stamp[] };

/** Tells of what the check of a workflow found doubtful. */
export function reportWarnings({ warnings = [] }: Workflow, report: (event: RunEvent) => void): void {
  for (const warning of warnings) report({ type: "warning", message: formatDiagnostic(warning) });
}
