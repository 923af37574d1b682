import { type Diagnostic, FaultError, MistakeError, messageOf } from "../core/errors.ts";

export const EXIT = { done: 0, failed: 1, mistake: 2, noPlan: 3 } as const;

/** Users' text must not steer the terminal. Tabs and line ends are harmless, and JSON stays JSON. */
export function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\t\n]/gu,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function onPrinted(error: NodeJS.ErrnoException | null | undefined): void {
  // A reader that has had enough is no fault, but a full disk is.
  if (!error || error.code === "EPIPE" || error.code === "ECONNRESET" || process.exitCode === EXIT.failed)
    return;
  sayError("output-failed", `Writing standard output failed: ${error.message}`);
  process.exitCode = EXIT.failed;
}

/** Writes a command's data to standard output. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`, onPrinted);
}

export function printJson(data: unknown): void {
  print(JSON.stringify(data, null, 2));
}

/** Writes anything that is not data to standard error. */
export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff01-\uff60\u{1f300}-\u{1faff}\u{20000}-\u{3ffff}]/gu;

/** The columns that text takes in a terminal: two for East Asian letters and emoji, and none for an accent. */
export function widthOf(text: string): number {
  if (Buffer.byteLength(text) === text.length) return text.length;
  return [...text.replace(/\p{Mn}/gu, "").replace(WIDE, "  ")].length;
}

/** Aligns cells in columns. Those whose indexes are in `rightAligned` hold figures. */
export function formatTable(
  rows: readonly (readonly string[])[],
  rightAligned: readonly number[] = [],
): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  const pad = (cell: string, column: number): string => {
    const gap = " ".repeat((widths[column] ?? 0) - widthOf(cell));
    return rightAligned.includes(column) ? gap + cell : cell + gap;
  };
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

export function formatPercent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

/** For `catch`: says which flag a fault came of. */
export function blame(flag: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof FaultError ? new FaultError(error.code, `${flag}: ${error.message}`) : error;
  };
}

/** The arguments are looked at, since an error may come before they are parsed, or from the parsing. */
export function wantsJson(): boolean {
  return process.argv.includes("--json");
}

export function flattenDiagnostic({ message, hint, location }: Diagnostic): object {
  return { ...location, message, hint };
}

export function sayNote(message: string): void {
  say(wantsJson() ? JSON.stringify({ type: "note", message }) : message);
}

export function sayWarning(message: string): void {
  say(wantsJson() ? JSON.stringify({ type: "warning", message }) : `warning: ${message}`);
}

/** `code` is `mistake`, `bug`, or a word for the fault, such as `port-in-use`. */
export function sayError(code: string, message: string, mistakes: readonly Diagnostic[] = []): void {
  const error = { type: "error", code, message, mistakes: mistakes.map(flattenDiagnostic) };
  say(wantsJson() ? JSON.stringify(error) : message);
}

/** Tells the user of an error, and gives the exit status for it. Only a bug shows its stack. */
export function reportError(error: unknown): number {
  if (error instanceof MistakeError) sayError("mistake", error.message, error.diagnostics);
  else if (error instanceof FaultError) sayError(error.code, error.message);
  else sayError("bug", (error instanceof Error && error.stack) || messageOf(error));
  return error instanceof MistakeError ? EXIT.mistake : EXIT.failed;
}
