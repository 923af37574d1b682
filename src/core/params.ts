import type { Micros } from "./time.ts";

/** Plain data, so that one description serves checking, the JSON Schema, the manual and the editor. */
export type ParamType =
  | { readonly type: "number"; readonly min?: number; readonly max?: number; readonly integer?: boolean }
  | { readonly type: "string" }
  | { readonly type: "boolean" }
  /** Written as `20ms`; the operator gets microseconds. Not negative unless `signed`. */
  | { readonly type: "duration"; readonly signed?: boolean }
  /** Written relative to the workflow file; the operator gets a full path. `-` and URLs stay as they are. */
  | { readonly type: "path" }
  | { readonly type: "choice"; readonly choices: readonly string[] }
  /** A single item stands for a list of one. */
  | { readonly type: "list"; readonly of: ParamType }
  | { readonly type: "map"; readonly of: ParamType }
  | { readonly type: "any" };

export type ParamSpec = ParamType & {
  readonly summary: string;
  /** As a user would write it. */
  readonly default?: unknown;
  readonly required?: boolean;
  /**
   * Safe to change while running, because the operator reads it from `context.params` at each use.
   * A change to any other parameter opens the operator again. Never a path, host or command.
   */
  readonly adjustable?: boolean;
  /** Hidden in messages, status and recordings. */
  readonly secret?: boolean;
};

export type ParamSpecs = Readonly<Record<string, ParamSpec>>;
export type Params = Readonly<Record<string, unknown>>;

interface ScalarValues {
  number: number;
  string: string;
  boolean: boolean;
  duration: Micros;
  path: string;
}

type ValueOf<T> = T extends { type: keyof ScalarValues }
  ? ScalarValues[T["type"]]
  : T extends { type: "choice"; choices: readonly (infer Choice)[] }
    ? Choice
    : T extends { type: "list"; of: infer Item }
      ? readonly ValueOf<Item>[]
      : T extends { type: "map"; of: infer Item }
        ? Readonly<Record<string, ValueOf<Item>>>
        : unknown;

/** The checked parameters that an operator with these specs is given. */
export type ParamsOf<Specs extends ParamSpecs> = string extends keyof Specs
  ? Params
  : {
      readonly [Name in keyof Specs]: Specs[Name] extends { required: true } | { default: unknown }
        ? ValueOf<Specs[Name]>
        : ValueOf<Specs[Name]> | undefined;
    };

/** What an operator finds wrong with parameters that each have the right type. */
export interface ParamMistake {
  readonly param: string;
  readonly message: string;
  readonly hint?: string;
}
