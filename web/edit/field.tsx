import { type ReactNode, useId, useState } from "react";
import type { ParamType } from "../../src/core/params.ts";
import { ownMember } from "../../src/core/value-path.ts";
import { parseWorkflow } from "../../src/workflow/parse.ts";
import type { Path } from "../../src/workflow/place.ts";
import { inlineYaml, type Keys } from "../document/yaml-edit.ts";
import { Prose } from "../shell/parts.tsx";
import { change, setAt } from "../state/draft.ts";
import { type EditorState, editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { LINE_LENGTH, TextBox } from "./text-box.tsx";

export type FieldSpec = ParamType & {
  readonly summary?: string;
  readonly default?: unknown;
  readonly adjustable?: boolean;
  readonly secret?: boolean;
};

function isText({ type }: FieldSpec): boolean {
  return type === "string" || type === "path" || type === "choice";
}

function textOf(value: unknown, spec: FieldSpec): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" &&
    (isText(spec) || value.includes("${") || valueFrom(value, spec) === value)
    ? value
    : inlineYaml(value);
}

/** What cannot be read stays text, for the checker to explain. */
function valueFrom(text: string, spec: FieldSpec): unknown {
  if (text.trim() === "") return undefined;
  if (isText(spec)) return text;
  try {
    return parseWorkflow(text, "").definition ?? text;
  } catch {
    return text;
  }
}

interface ControlProps {
  readonly id: string;
  readonly path: Keys;
  readonly spec: FieldSpec;
  readonly value: unknown;
  set(value: unknown): void;
}

function Control({ id, path, spec, value, set }: ControlProps): ReactNode {
  const usual = textOf(spec.default, spec);
  const shown = value ?? spec.default;
  const choices =
    spec.type === "choice" ? spec.choices : spec.type === "boolean" ? ["true", "false"] : undefined;
  const text = textOf(value, spec);
  if (choices && (text === "" || choices.includes(text))) {
    return (
      <select
        id={id}
        className={text ? "" : "unset"}
        value={text}
        onChange={({ target }) => set(valueFrom(target.value, spec))}
      >
        <option value="">{usual ? `${usual} (default)` : "not set"}</option>
        {choices.map((choice) => (
          <option key={choice}>{choice}</option>
        ))}
      </select>
    );
  }
  const span = spec.type === "number" ? Number(spec.max) - Number(spec.min) : Number.NaN;
  return (
    <div className="control">
      {spec.type === "number" && spec.adjustable && span > 0 && typeof shown === "number" && (
        <input
          type="range"
          aria-label={`Slide ${path.at(-1)}`}
          min={spec.min}
          max={spec.max}
          step={spec.integer ? 1 : span / 100}
          value={shown}
          onChange={({ target }) => set(target.valueAsNumber)}
        />
      )}
      {/^#[\da-f]{6}$/i.test(String(shown)) && (
        <input
          type="color"
          aria-label={`Pick ${path.at(-1)}`}
          value={String(shown)}
          onChange={({ target }) => set(target.value)}
        />
      )}
      <TextBox
        id={id}
        value={text}
        placeholder={usual}
        secret={spec.secret}
        wraps={path.at(-1) === "expression" || text.length > 2 * LINE_LENGTH}
        onCommit={(typed) => set(valueFrom(typed, spec))}
      />
    </div>
  );
}

/** What is wrong at a path: a mistake, or why the run could not take the value. */
function troubleAt({ review, notices, run }: EditorState, path: Keys, orBelow: boolean): string | undefined {
  const isHere = (other: Path): boolean =>
    (orBelow || other.length === path.length) && path.every((key, index) => String(other[index]) === key);
  const mistake = review?.mistakes.find((each) => isHere(each.path));
  if (mistake) return `${mistake.message} ${mistake.hint ?? ""}`;
  const { unapplied } = notices;
  const stands =
    unapplied?.run === run.serial && unapplied.digest === review?.digest && run.digest !== unapplied.digest;
  return stands && unapplied.paths.some(isHere) ? unapplied.message : undefined;
}

/** For a mistake in an entry as a whole, which no one field shows. */
export function MistakeAt({ path }: { path: Keys }): ReactNode {
  const trouble = useStore(editor, (state) => troubleAt(state, path, false));
  return (
    trouble && (
      <p className="trouble">
        <Prose text={trouble} />
      </p>
    )
  );
}

interface FieldProps {
  readonly path: Keys;
  readonly spec: FieldSpec;
  readonly label?: string;
  /** For a value that others depend on. Gives the text with it. */
  write?(text: string, value: unknown): string;
  /** Says what is wrong with a value, which is then not written. */
  refuse?(value: unknown): string | undefined;
}

/** Edits the value at one path of the workflow, and shows the mistake in it. */
export function Field({ path, spec, label = path.at(-1), write, refuse }: FieldProps): ReactNode {
  const id = useId();
  const value = useStore(editor, ({ outline }) => path.reduce(ownMember, outline.definition));
  const found = useStore(editor, (state) => troubleAt(state, path, true));
  const [refused, setRefused] = useState<{ typed: unknown; over: unknown; why: string }>();
  const standing = refused?.over === value ? refused : undefined;
  const trouble = standing?.why ?? found;
  const set = (typed: unknown): void => {
    const why = typed === undefined ? undefined : refuse?.(typed);
    setRefused(why === undefined ? undefined : { typed, over: value, why });
    if (why !== undefined) return;
    if (write) change((text) => write(text, typed));
    else setAt(path, typed);
  };
  return (
    <div className={trouble ? "field wrong" : "field"} title={spec.summary}>
      <label htmlFor={id} className={spec.adjustable ? "adjustable" : undefined}>
        {label}
      </label>
      <Control id={id} path={path} spec={spec} value={standing ? standing.typed : value} set={set} />
      <small>
        <Prose text={trouble ?? spec.summary} />
      </small>
    </div>
  );
}
