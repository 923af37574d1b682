import type { ReactNode } from "react";
import { GENERIC_TYPES } from "../../src/connectors/dmx/fixture-type.ts";
import { isRecord, ownMember } from "../../src/core/value-path.ts";
import { CURVE_NAMES } from "../../src/operators/show/fade.ts";
import { freeName } from "../document/operations.ts";
import { type OutlineNode, recordOf } from "../document/outline.ts";
import {
  cueNameOf,
  exchangeCues,
  renameCue,
  renameFixture,
  renameState,
} from "../document/show-operations.ts";
import { edit, type Keys } from "../document/yaml-edit.ts";
import { IconButton, Section } from "../shell/parts.tsx";
import { complain } from "../state/act.ts";
import { change } from "../state/draft.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Field, type FieldSpec, MistakeAt } from "./field.tsx";
import { TextBox } from "./text-box.tsx";

/** Forms for the parameters that hold a show's entries: cues, states and fixtures. */

const CUE_TIMES: Readonly<Record<string, FieldSpec>> = {
  up: { type: "duration", summary: "The fade of levels that rise." },
  down: { type: "duration", summary: "The fade of levels that fall." },
  curve: { type: "choice", choices: CURVE_NAMES, default: "linear" },
  wait: { type: "duration", summary: "From the GO to the start of the fade." },
  follow: { type: "duration", summary: "Goes on by itself, this long after the fade." },
};

const RIGGING: Readonly<Record<string, FieldSpec>> = {
  mode: { type: "string", summary: "The mode of its file that it is set to." },
  universe: { type: "number", default: "the node's" },
  position: { type: "any", summary: "Where it hangs, as [x, y, height] in metres." },
  target: { type: "any", summary: "The [x, y] that a fixed light points at." },
  beam: { type: "number", summary: "The width of its beam, in degrees." },
};

/** Unlike `setAt`, each call is an undo step of its own, however soon the next one follows. */
function set(path: Keys, value: unknown): void {
  change((text) => edit(text, [path, value]));
}

interface EntryProps {
  readonly kind: string;
  readonly name: string;
  readonly names: readonly string[];
  readonly path: Keys;
  readonly tools?: ReactNode;
  readonly children: ReactNode;
  /** With no name, it removes the entry. */
  rename(text: string, name: string | undefined): string;
}

function Entry({ kind, name, names, path, tools, children, rename }: EntryProps): ReactNode {
  const commit = (typed: string): void => {
    if (typed.trim() === "" || names.includes(typed.trim()))
      complain(`Each ${kind} needs a name of its own.`);
    else change((text) => rename(text, typed.trim()));
  };
  return (
    <fieldset className="card" aria-label={`${kind} ${name}`}>
      <div className="row">
        <TextBox label={`Name of the ${kind}`} value={name} onCommit={commit} />
        {tools}
        <IconButton
          icon="close"
          label={`Remove ${kind} ${name}`}
          onClick={() => change((text) => rename(text, undefined))}
        />
      </div>
      <MistakeAt path={path} />
      {children}
    </fieldset>
  );
}

function Fields({ path, specs }: { path: Keys; specs: Readonly<Record<string, FieldSpec>> }): ReactNode {
  return Object.entries(specs).map(([key, spec]) => <Field key={key} path={[...path, key]} spec={spec} />);
}

/** Any colour in a fixture's attributes gets a field of its own, with a picker. */
function Levels({ path, look }: { path: Keys; look: unknown }): ReactNode {
  return Object.entries(recordOf(look)).flatMap(([name, level]) =>
    isRecord(level) && Object.keys(level).length > 0 ? (
      Object.keys(level).map((key) => (
        <Field
          key={`${name} ${key}`}
          label={`${name} ${key}`}
          path={[...path, name, key]}
          spec={{ type: "any" }}
        />
      ))
    ) : (
      <Field key={name} path={[...path, name]} spec={{ type: "any" }} />
    ),
  );
}

/** Takes `wash`, or a fixture and its attribute as `spot color`. A bare level is the dimmer, and a bare colour the colour. */
function addLevel(path: Keys, look: unknown, typed: string): void {
  const [, name = typed, attribute] = /^(.+) (\S+)$/.exec(typed) ?? [];
  const old = ownMember(look, name);
  const start = /colou?r$/.test(typed) ? "#ffffff" : 1;
  const bare =
    old === undefined || isRecord(old)
      ? recordOf(old)
      : { [typeof old === "number" ? "dimmer" : "color"]: old };
  set(
    [...path, name],
    attribute ? { ...bare, [attribute]: ownMember(bare, attribute) ?? start } : (old ?? start),
  );
}

function Cues({ node: { name: node, written } }: { node: OutlineNode }): ReactNode {
  const path = ["nodes", node, "with", "list"];
  const cues: unknown[] = [recordOf(written.with).list ?? []].flat();
  const names = cues.map(cueNameOf);
  const rigged = useStore(editor, ({ outline }) => outline.nodes).flatMap((each) =>
    Object.keys(recordOf(recordOf(each.written.with).fixtures)).flatMap((name) => [
      `${name} dimmer`,
      `${name} color`,
    ]),
  );
  const exchange = (first: number): void => void change((text) => exchangeCues(text, node, first));
  const add = (): void => set(path, [...cues, { name: freeName("cue", names), fade: "3s" }]);
  return (
    <Section title="Cues" aside={<IconButton icon="plus" label="Add a cue" onClick={add} />}>
      <MistakeAt path={path} />
      <datalist id="levels">
        {[...new Set(rigged)].map((level) => (
          <option key={level} value={level} />
        ))}
      </datalist>
      {cues.map((cue, index) => {
        const at = [...path, String(index)];
        const name = names[index] as string;
        const look = ownMember(cue, "look");
        const tools = (
          <>
            <IconButton
              icon="up"
              label={`Move ${name} up`}
              disabled={index === 0}
              onClick={() => exchange(index - 1)}
            />
            <IconButton
              icon="down"
              label={`Move ${name} down`}
              disabled={index === cues.length - 1}
              onClick={() => exchange(index)}
            />
          </>
        );
        return (
          <Entry
            key={index}
            kind="cue"
            {...{ name, names, tools }}
            path={at}
            rename={(text, to) => renameCue(text, node, index, to)}
          >
            <Field path={[...at, "fade"]} spec={{ type: "duration", default: "0s" }} />
            {look === undefined || isRecord(look) ? (
              <>
                <Levels path={[...at, "look"]} look={look} />
                <TextBox
                  label="Add a level"
                  list="levels"
                  value=""
                  placeholder="Add a level: wash, or spot color"
                  onCommit={(typed) => typed.trim() && addLevel([...at, "look"], look, typed.trim())}
                />
              </>
            ) : (
              <Field path={[...at, "look"]} spec={{ type: "any" }} />
            )}
            <details
              open={[...Object.keys(CUE_TIMES), "next"].some((key) => ownMember(cue, key) !== undefined)}
            >
              <summary>More timing</summary>
              <Fields
                path={at}
                specs={{ ...CUE_TIMES, next: { type: "choice", choices: names, default: "the next" } }}
              />
            </details>
          </Entry>
        );
      })}
    </Section>
  );
}

function Transitions({
  path,
  written,
  names,
  label,
}: {
  path: Keys;
  written: unknown;
  names: Keys;
  label: string;
}): ReactNode {
  const given = Object.keys(recordOf(written));
  return (
    <>
      {given.map((to) => (
        <Field key={to} label={`to ${to} when`} path={[...path, to]} spec={{ type: "string" }} />
      ))}
      <select
        aria-label={label}
        className="unset"
        value=""
        onChange={({ target }) => set([...path, target.value], "false")}
      >
        <option value="">{label}…</option>
        {names.map((name) => given.includes(name) || <option key={name}>{name}</option>)}
      </select>
    </>
  );
}

function States({ node: { name: node, written } }: { node: OutlineNode }): ReactNode {
  const path = ["nodes", node, "with"];
  const { states, always } = recordOf(written.with);
  const names = Object.keys(recordOf(states));
  const add = (): void => set([...path, "states", freeName("state", names)], {});
  return (
    <Section title="States" aside={<IconButton icon="plus" label="Add a state" onClick={add} />}>
      <MistakeAt path={[...path, "states"]} />
      <Field path={[...path, "initial"]} spec={{ type: "choice", choices: names, default: names[0] }} />
      {Object.entries(recordOf(states)).map(([name, state]) => {
        const at = [...path, "states", name];
        const specs = {
          value: { type: "any", default: name },
          after: { type: "duration", default: "never" },
          next: { type: "choice", choices: names },
        } as const;
        return (
          <Entry
            key={name}
            kind="state"
            {...{ name, names }}
            path={at}
            rename={(text, to) => renameState(text, node, name, to)}
          >
            <Fields path={at} specs={specs} />
            <Transitions
              path={[...at, "when"]}
              written={ownMember(state, "when")}
              names={names}
              label="Add a way to a state"
            />
          </Entry>
        );
      })}
      <Transitions
        path={[...path, "always"]}
        written={always}
        names={names}
        label="Add a way from any state"
      />
    </Section>
  );
}

/** The first address past the last fixture. One from a file is taken to have at most 32 channels. */
function freeAddress(fixtures: unknown): number {
  const ends = Object.values(recordOf(fixtures)).map((fixture) => {
    const { type, at } = recordOf(fixture);
    const channels = Array.isArray(type)
      ? type
      : (ownMember(GENERIC_TYPES, String(type)) as unknown[] | undefined);
    return (Number(at) || 1) + (channels?.length ?? 32);
  });
  return Math.max(1, ...ends);
}

function Fixtures({ node: { name: node, written } }: { node: OutlineNode }): ReactNode {
  const path = ["nodes", node, "with", "fixtures"];
  const { fixtures, types } = recordOf(written.with);
  const names = Object.keys(recordOf(fixtures));
  const choices = Object.keys({ ...GENERIC_TYPES, ...recordOf(types) });
  const add = (): void =>
    set([...path, freeName("light", names)], { type: "rgb", at: freeAddress(fixtures) });
  return (
    <Section title="Fixtures" aside={<IconButton icon="plus" label="Add a fixture" onClick={add} />}>
      <MistakeAt path={path} />
      {names.length === 0 && (
        <p className="hint">Name the lights of a rig, and looks can set each by its name.</p>
      )}
      {Object.entries(recordOf(fixtures)).map(([name, fixture]) => {
        const at = [...path, name];
        const type: FieldSpec = Array.isArray(ownMember(fixture, "type"))
          ? { type: "any" }
          : { type: "choice", choices };
        return (
          <Entry
            key={name}
            kind="fixture"
            {...{ name, names }}
            path={at}
            rename={(text, to) => renameFixture(text, node, name, to)}
          >
            <Fields path={at} specs={{ type, at: { type: "number" } }} />
            <details>
              <summary>Mode, universe and position</summary>
              <Fields path={at} specs={RIGGING} />
            </details>
          </Entry>
        );
      })}
    </Section>
  );
}

/** The form for a node's entries, and the parameters that it covers. One that is filled in from elsewhere has none. */
export function showFormFor(
  node: OutlineNode,
  params: object,
): { form: ReactNode; covers: Keys } | undefined {
  const { list = [], states = {}, fixtures = {} } = recordOf(node.written.with);
  if (node.use === "cues" && Array.isArray(list)) return { form: <Cues node={node} />, covers: ["list"] };
  if (node.use === "states" && isRecord(states))
    return { form: <States node={node} />, covers: ["states", "initial", "always"] };
  const hasRig = "fixtures" in params && "universe" in params && isRecord(fixtures);
  return hasRig ? { form: <Fixtures node={node} />, covers: ["fixtures"] } : undefined;
}
