import type { NodeContext } from "../../../core/context.ts";

export interface Reporter {
  note(message: string): void;
  /** For a reading of the log that may be wrong. Unlike a note, `--quiet` does not hide it. */
  warn(message: string): void;
  unreadable(file: string, line: number, problem: string): void;
}

export type Remarks = Pick<Reporter, "note" | "warn">;

export const SILENT: Reporter = { note() {}, warn() {}, unreadable() {} };

export function reporterFor(context: NodeContext<unknown>): Reporter {
  // Each file of a list, and each new judgement of a live stream, would say the same again.
  const warned = new Set<string>();
  return {
    note: (message) => context.note(message),
    warn(message) {
      if (!warned.has(message)) context.warn(message);
      warned.add(message);
    },
    unreadable: (file, line, problem) => context.drop("unreadable", `${file}:${line}: ${problem}`),
  };
}

/** Users' text as it appears in a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}
