import { type Diagnostic, formatDiagnostic, type Location, MistakeError } from "../core/errors.ts";
import { LIMITS } from "./limits.ts";

export type Path = readonly (string | number)[];

/**
 * Finds the key or the value at a path in a definition, or else the nearest thing around it. Asked for its
 * `spelling`, it also says whether the value is a number or a boolean that was written otherwise than it prints.
 */
export type Locator = (path: Path, part: "key" | "value" | "spelling") => FoundLocation | undefined;

export interface FoundLocation extends Location {
  readonly isRespelt?: boolean;
  /** In a sub-workflow's file, sentences that say which nodes use it, and where. */
  readonly users?: string;
}

/** A mistake in a sub-workflow names the files that use it too, since their parameters may be the cause. */
export function withUser(diagnostic: Diagnostic, users: string): Diagnostic {
  return { ...diagnostic, hint: diagnostic.hint ? `${diagnostic.hint} ${users}` : users };
}

/** Moves what a location says of other files to where the user will read it. */
export function withUsersInHint(found: Diagnostic): Diagnostic {
  const { users, ...location }: Partial<FoundLocation> = found.location ?? {};
  return users ? withUser({ ...found, location: location as Location }, users) : found;
}

/** Gathers mistakes, so that all are told at once. */
export class Mistakes {
  private readonly byText = new Map<string, Diagnostic>();
  /** Repeats included, so that a rise shows that some step went wrong. */
  reports = 0;

  add(found: Diagnostic): void {
    this.reports++;
    const diagnostic = withUsersInHint(found);
    if (this.byText.size === LIMITS.mistakes) {
      throw new MistakeError(...this.inFileOrder(), {
        message: `Stopped after ${LIMITS.mistakes} mistakes.`,
      });
    }
    this.byText.set(formatDiagnostic(diagnostic), diagnostic);
  }

  throwIfAny(): void {
    if (this.byText.size > 0) throw new MistakeError(...this.inFileOrder());
  }

  private inFileOrder(): Diagnostic[] {
    const all = [...this.byText.values()];
    const files = all.map(({ location }) => location?.file);
    const rank = (location: Location | undefined): number =>
      location?.line ? files.indexOf(location.file) : -1;
    return all.sort(
      ({ location: a }, { location: b }) =>
        rank(a) - rank(b) || (a?.line ?? 0) - (b?.line ?? 0) || (a?.column ?? 0) - (b?.column ?? 0),
    );
  }
}

/** A spot in a definition, at which mistakes can be reported. */
export class Place {
  readonly mistakes: Mistakes;
  private readonly locate: Locator | undefined;
  private readonly path: Path;

  constructor(mistakes: Mistakes, locate?: Locator, path: Path = []) {
    this.mistakes = mistakes;
    this.locate = locate;
    this.path = path;
  }

  at(step: string | number): Place {
    return new Place(this.mistakes, this.locate, [...this.path, step]);
  }

  /** How a message speaks of what stands here. */
  get label(): string {
    const name = this.path.findLast((step) => typeof step === "string");
    if (name === undefined) return "The workflow";
    return typeof this.path.at(-1) === "number" ? `Each item of "${name}"` : `"${name}"`;
  }

  get location(): FoundLocation | undefined {
    return this.locate?.(this.path, "key");
  }

  /** Whether YAML has made `1.1` of `1.10` here, or the like, so that the text is lost. */
  get isRespelt(): boolean {
    return this.locate?.(this.path, "spelling")?.isRespelt === true;
  }

  /** Reports a mistake in the value here. */
  report(message: string, hint: string | undefined): undefined {
    this.add("value", message, hint);
  }

  /** Reports a mistake in the key here, or in the entry as a whole. */
  reportKey(message: string, hint: string | undefined): undefined {
    this.add("key", message, hint);
  }

  private add(part: "key" | "value", message: string, hint: string | undefined): void {
    const location = this.locate?.(this.path, part);
    const prefix = location || this.path.length === 0 ? "" : `${this.path.join(".")}: `;
    this.mistakes.add({ message: prefix + message, ...(hint && { hint }), ...(location && { location }) });
  }
}
