import { basename, dirname, resolve } from "node:path";
import type { BuildFailure } from "esbuild";
import { MistakeError, messageOf } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import { ownMember } from "../core/value-path.ts";
import { toOperator } from "../workflow/operator-shape.ts";
import { expectModules } from "./guard/main-thread.ts";
import { type ModuleSources, sourcesOf } from "./modules/module-sources.ts";
import { runModule } from "./modules/run-module.ts";

const EXPORT_HINT =
  "Export a function (value, context) => result as the default, or the result of defineOperator.";

const loaded = new WeakMap<ModuleSources, Promise<Operator>>();
const origins = new WeakMap<Operator, ModuleSources>();

/** The first of `files` in a stack trace, with its line and column. */
function placeInStack(error: unknown, files: readonly string[]): string | undefined {
  for (const frame of error instanceof Error ? String(error.stack).split("\n") : []) {
    const file = files.find((each) => frame.includes(`${each}:`));
    if (file) return file + (/^:\d+:\d+/.exec(frame.split(file)[1] ?? "")?.[0] ?? "");
  }
  return undefined;
}

/** Says why a module could not be bundled or run, and where. */
export function loadFailure(path: string, error: unknown, files = [path]): MistakeError {
  const [first] = (error as Partial<BuildFailure> | undefined)?.errors ?? [];
  const at = first?.location;
  const place = at ? `${resolve(dirname(path), at.file)}:${at.line}:${at.column + 1}` : undefined;
  const cause = (first?.text ?? messageOf(error)).split("\n")[0]?.trim();
  return new MistakeError({
    message: `The module ${basename(path)} failed to load: ${cause}`,
    hint: `Mend it in ${place ?? placeInStack(error, files) ?? path}.`,
  });
}

async function importOperator(path: string, sources: ModuleSources): Promise<Operator> {
  const namespace = await runModule(path, sources).catch((error) => {
    throw loadFailure(path, error, [...sources.keys()]);
  });
  let exported = namespace;
  // A compiler's CommonJS output holds its default export one level further down.
  for (let level = 0; level < 2; level++) exported = ownMember(exported, "default") ?? exported;
  const operator = toOperator(exported);
  if (typeof operator !== "string") return operator;
  const isNamespace = exported === namespace || ownMember(exported, "__esModule");
  const flaw = isNamespace ? "has no default export" : `exports no operator: ${operator}`;
  throw new MistakeError({ message: `The module ${basename(path)} ${flaw}.`, hint: EXPORT_HINT });
}

/**
 * Gives the same operator each time, until the file or one that it imports is edited. `onRead` hears of each of
 * those. Throws a `MistakeError` if the module holds no operator.
 */
export async function loadOperatorModule(path: string, onRead?: (file: string) => void): Promise<Operator> {
  expectModules();
  const sources = await sourcesOf(path, onRead).catch((error) => {
    throw loadFailure(path, error);
  });
  return operatorFrom(path, sources);
}

/** The text that an operator was loaded from, so that a thread runs the same code whatever the files now hold. */
export function sourcesBehind(operator: Operator | undefined): ModuleSources | undefined {
  return operator && origins.get(operator);
}

/** Gives the same operator each time for the same `sources`. */
export function operatorFrom(path: string, sources: ModuleSources): Promise<Operator> {
  const operator = loaded.get(sources) ?? importOperator(path, sources);
  loaded.set(sources, operator);
  // What it lacked may be there by the next try.
  operator.then(
    (made) => origins.set(made, sources),
    () => loaded.delete(sources),
  );
  return operator;
}
