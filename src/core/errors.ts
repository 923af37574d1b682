export interface Location {
  readonly file: string;
  /** From 1. Absent where the whole file is meant. */
  readonly line?: number;
  readonly column?: number;
}

/** A user's mistake: what is wrong, where, and what to do. */
export interface Diagnostic {
  readonly message: string;
  readonly hint?: string;
  readonly location?: Location;
}

export function formatLocation({ file, line, column }: Location): string {
  return [file, line, column].filter((part) => part !== undefined).join(":");
}

export function formatDiagnostic({ message, hint, location }: Diagnostic): string {
  const place = location && formatLocation(location);
  return `${place ? `${place}: ` : ""}${message}${hint ? `\n  ${hint}` : ""}`;
}

/** A user's module may have its own copy of the library, so these errors are known by name and not by descent. */
function isErrorNamed(thrown: unknown, name: string, member: string): boolean {
  return thrown instanceof Error && thrown.name === name && member in thrown;
}

/** Mistakes in a command, a workflow or an input file. The command line exits with status 2. */
export class MistakeError extends Error {
  override readonly name = "MistakeError";
  readonly diagnostics: readonly Diagnostic[];

  static override [Symbol.hasInstance](thrown: unknown): thrown is MistakeError {
    return isErrorNamed(thrown, "MistakeError", "diagnostics");
  }

  constructor(...diagnostics: Diagnostic[]) {
    super(diagnostics.map(formatDiagnostic).join("\n"));
    this.diagnostics = diagnostics;
  }
}

/** A fault in the world, such as a port in use. The command line exits with status 1. */
export class FaultError extends Error {
  override readonly name = "FaultError";
  readonly code: string;

  static override [Symbol.hasInstance](thrown: unknown): thrown is FaultError {
    return isErrorNamed(thrown, "FaultError", "code");
  }

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/** For what only a bug in Tutti could make false. */
export function assert(condition: unknown, expectation: string): asserts condition {
  if (!condition) throw new Error(`Bug in Tutti: expected that ${expectation}`);
}

const LONGEST_THROWN = 1_000;

/** Users' code may throw anything, even a value that cannot be made a string. */
export function messageOf(thrown: unknown): string {
  try {
    if (thrown instanceof Error) return thrown.message;
    const text = String(thrown);
    return text === "[object Object]" ? JSON.stringify(thrown).slice(0, LONGEST_THROWN) : text;
  } catch {
    return "an error that cannot be shown";
  }
}
