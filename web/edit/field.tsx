import { type ReactNode, useId, useState } from "react";
import type { ParamType } from "../../src/core/params.ts";
import { ownMember } from "../../src/core/value-path.ts";
import { parseWorkflow } from "../../src/workflow/parse.ts";
import { inlineYaml, type Keys } from "../document/yaml-edit.ts";
import { Prose } from "../shell/parts.tsx";
import { setAt } from "../state/draft.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";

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
  return typeof value === "string" && (isText(spec) || value.includes("${")) ? value : inlineYaml(value);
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

interface TextBoxProps {
  readonly id?: string;
  readonly label?: string;
  readonly value: string;
  readonly placeholder?: string;
  readonly secret?: boolean;
  onCommit(text: string): void;
}

/** Gives up its text on Enter or on leaving, so that half a word is never run. */
export function TextBox({ id, label, value, placeholder, secret, onCommit }: TextBoxProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const commit = (): void => {
    if (typed !== undefined && typed !== value) onCommit(typed);
    setTyped(undefined);
  };
  return (
    <input
      id={id}
      aria-label={label}
      type={secret ? "password" : "text"}
      autoComplete="off"
      spellCheck={false}
      value={typed ?? value}
      placeholder={placeholder}
      onChange={({ target }) => setTyped(target.value)}
      onBlur={commit}
      onKeyDown={({ key }) => (key === "Enter" ? commit() : key === "Escape" && setTyped(undefined))}
    />
  );
}

function Control({
  id,
  path,
  spec,
  value,
}: {
  id: string;
  path: Keys;
  spec: FieldSpec;
  value: unknown;
}): ReactNode {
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
        onChange={({ target }) => setAt(path, valueFrom(target.value, spec))}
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
          onChange={({ target }) => setAt(path, target.valueAsNumber)}
        />
      )}
      {/^#[\da-f]{6}$/i.test(String(shown)) && (
        <input
          type="color"
          aria-label={`Pick ${path.at(-1)}`}
          value={String(shown)}
          onChange={({ target }) => setAt(path, target.value)}
        />
      )}
      <TextBox
        id={id}
        value={text}
        placeholder={usual}
        secret={spec.secret}
        onCommit={(typed) => setAt(path, valueFrom(typed, spec))}
      />
    </div>
  );
}

/** Edits the value at one path of the workflow, and shows the mistake in it. */
export function Field({
  path,
  spec,
  label = path.at(-1),
}: {
  path: Keys;
  spec: FieldSpec;
  label?: string;
}): ReactNode {
  const id = useId();
  const value = useStore(editor, ({ outline }) => path.reduce(ownMember, outline.definition));
  const mistake = useStore(editor, ({ review }) =>
    review?.mistakes.find((each) => path.every((key, index) => each.path[index] === key)),
  );
  return (
    <div className={mistake ? "field wrong" : "field"} title={spec.summary}>
      <label htmlFor={id} className={spec.adjustable ? "adjustable" : undefined}>
        {label}
      </label>
      <Control id={id} path={path} spec={spec} value={value} />
      <small>
        <Prose text={mistake ? `${mistake.message} ${mistake.hint ?? ""}` : spec.summary} />
      </small>
    </div>
  );
}
