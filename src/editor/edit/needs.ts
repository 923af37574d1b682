import type { Operator } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { completeParams, type ParamScope, readParams } from "../../workflow/params.ts";
import { Mistakes, Place } from "../../workflow/place.ts";

/** Something outside the process that a node touches. */
export interface Need {
  readonly grant: string;
  /** Tells this use from others. To run a program with some arguments is not to run it with any. */
  readonly use: string;
  /** A program's arguments and folder, in words. */
  readonly command?: string;
}

export function entriesOf(map: unknown): [string, unknown][] {
  return isRecord(map) ? Object.entries(map) : [];
}

/** A node's parameters under each behavior, as far as they can be read: one with mistakes has needs too. */
export function paramSetsOf(node: unknown, operator: Operator, scope: ParamScope): Params[] {
  const withOf = (holder: unknown): Params => Object.fromEntries(entriesOf(ownMember(holder, "with")));
  const declared = entriesOf(ownMember(node, "behaviors"));
  const sets =
    declared.length > 0
      ? declared.map(([, behavior]) => ({ ...withOf(node), ...withOf(behavior) }))
      : entriesOf(operator.behaviors).map(([, behavior]) => ({ ...withOf(behavior), ...withOf(node) }));
  return (sets.length > 0 ? sets : [withOf(node)]).map((written) => {
    const place = new Place(new Mistakes());
    return completeParams(readParams(written, operator.params, place, scope), operator.params, place, scope);
  });
}

/** An operator's hook may throw on parameters with mistakes, which the checker reports. */
export function unlessItThrows<Item>(ask: () => readonly Item[] | undefined): readonly Item[] {
  try {
    return ask() ?? [];
  } catch {
    return [];
  }
}

export function needsOf(operator: Operator, params: Params): Need[] {
  const isIncomplete = (grant: string): boolean =>
    grant.endsWith(":undefined") && !JSON.stringify(params).includes("undefined");
  return unlessItThrows(() => operator.access?.(params).map(String))
    .filter((grant) => !isIncomplete(grant))
    .map((grant) => {
      if (!grant.startsWith("exec:")) return { grant, use: grant };
      const command =
        params.command && JSON.stringify(params.command) + (params.cwd ? ` in ${params.cwd}` : "");
      return { grant, use: JSON.stringify([grant, params.command, params.cwd]), command: command as string };
    });
}
