import type { NodeContext } from "../../../core/context.ts";

export interface Reporter {
  note(message: string): void;
  unreadable(line: number, problem: string): void;
}

export function reporterFor(context: NodeContext<unknown>, file: string): Reporter {
  return {
    note: (message) => context.note(message),
    unreadable: (line, problem) => context.drop("unreadable", `${file}:${line}: ${problem}`),
  };
}
