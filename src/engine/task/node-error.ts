import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";

/** What `process.exit` throws in an operator, in place of ending the process. */
export class ExitCalled extends Error {
  /** Whether a node has been charged with it, so that whoever catches it need say no more. */
  isReported = false;

  constructor(code: unknown) {
    super(`It called process.exit(${code ?? ""})`);
  }
}

/** An error's message, with the line of the user's module that threw it. */
export function describeThrow(error: unknown, modulePath: string | undefined): string {
  const stack = (error instanceof Error && error.stack) || "";
  const start = modulePath ? stack.indexOf(modulePath) : -1;
  // One that comes from a thread has been described there.
  if (!modulePath || start < 0 || messageOf(error).includes(`(${modulePath}:`)) return messageOf(error);
  const line = /^\S*?(:\d+:\d+)/.exec(stack.slice(start + modulePath.length))?.[1] ?? "";
  return `${messageOf(error)} (${modulePath}${line})`;
}

/** Makes an error that ends the run say which node it came from. */
export function blameNode(error: unknown, node: WorkflowNode): Error {
  if (error instanceof MistakeError) {
    return new MistakeError(
      ...error.diagnostics.map((diagnostic) =>
        diagnostic.location
          ? diagnostic
          : { ...diagnostic, message: `${node.name}: ${diagnostic.message}`, location: node.location },
      ),
    );
  }
  const code = error instanceof FaultError ? error.code : "operator-failed";
  return new FaultError(code, `${node.name}: ${describeThrow(error, node.modulePath)}`, { cause: error });
}
