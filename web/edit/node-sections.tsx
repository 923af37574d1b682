import type { ReactNode } from "react";
import { NODE_MATCH_RULES } from "../../src/workflow/definition.ts";
import { BEHAVIOR_KEYS, INPUT_KEYS, NODE_KEYS } from "../../src/workflow/keys.ts";
import { present } from "../../src/workflow/read.ts";
import { connect, freeName, renameBehavior, rewire, setJoining } from "../document/operations.ts";
import { type OutlineNode, recordOf, sourceOf, type Wire, wireTo } from "../document/outline.ts";
import { outputsIn } from "../graph/actions.ts";
import { factsOf } from "../graph/layout.ts";
import { IconButton, Section } from "../shell/parts.tsx";
import { change, setAt } from "../state/draft.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Field, type FieldSpec, MistakeAt } from "./field.tsx";
import { TextBox } from "./text-box.tsx";

export function Inputs({ node: { name, wires, fuses, written } }: { node: OutlineNode }): ReactNode {
  const state = useStore(editor, (all) => all);
  const outputs = outputsIn(state);
  const replace = (index: number, ...wire: Wire[]): boolean =>
    change((text) => rewire(text, (all, owner) => (owner === name ? all.toSpliced(index, 1, ...wire) : all)));
  const add = ({ node, port }: Pick<Wire, "node" | "port">): boolean =>
    change((text) => connect(text, node, port, name));
  const names = wires.map((wire) => wire.name);
  const combines = written.match === "combine";
  const joining = (key: string, spec: FieldSpec): ReactNode => (
    <Field
      path={["nodes", name, key]}
      spec={spec}
      write={(text, value) => setJoining(text, name, key, value)}
    />
  );
  return (
    <Section title="Inputs">
      {wires.map((wire, index) => (
        <div className="row" key={index}>
          <TextBox
            label={`Name of input ${index + 1}`}
            value={wire.name}
            onCommit={(text) =>
              replace(index, { ...wire, name: freeName(text || wire.node, names.toSpliced(index, 1)) })
            }
          />
          {wire.name !== sourceOf(wire) && <span className="hint">← {sourceOf(wire)}</span>}
          {(["optional", "feedback"] as const).map((trait) => (
            <button
              type="button"
              key={trait}
              className="chip"
              title={INPUT_KEYS[trait]}
              aria-pressed={wire.settings[trait] === true}
              onClick={() =>
                replace(index, {
                  ...wire,
                  settings: present({ ...wire.settings, [trait]: !wire.settings[trait] || undefined }),
                })
              }
            >
              {trait}
            </button>
          ))}
          <IconButton icon="close" label={`Remove input ${wire.name}`} onClick={() => replace(index)} />
        </div>
      ))}
      <select
        aria-label="Add an input"
        className="unset"
        value=""
        onChange={({ target }) => add(wireTo(target.value))}
      >
        <option value="">Add an input…</option>
        {outputs.map((output) => (
          <option key={output}>{output}</option>
        ))}
      </select>
      <MistakeAt path={["nodes", name, "from"]} />
      {(wires.length > 1 || fuses || combines) &&
        joining("match", {
          type: "choice",
          choices: NODE_MATCH_RULES,
          default: fuses ? "nearest" : "none: merged",
          summary: NODE_KEYS.match,
        })}
      {(fuses || (wires.length > 1 && !combines)) &&
        joining("window", { type: "duration", summary: NODE_KEYS.window })}
      {combines &&
        wires.map(({ name: input, settings }) => (
          <Field
            key={input}
            label={`${input} at first`}
            path={["nodes", name, "initial", input]}
            spec={{ type: "any", default: settings.optional ? "nothing" : "wait for it" }}
          />
        ))}
      {fuses && (
        <>
          {joining("lead", { type: "choice", choices: names, default: names[0], summary: NODE_KEYS.lead })}
          <Field path={["nodes", name, "wait"]} spec={{ type: "duration", summary: NODE_KEYS.wait }} />
        </>
      )}
    </Section>
  );
}

export function Behaviors({ node: { name, written } }: { node: OutlineNode }): ReactNode {
  const choices = useStore(editor, (state) => factsOf(state, name))?.behaviors ?? [];
  const own = Object.keys(recordOf(written.behaviors));
  const path = ["nodes", name, "behaviors"];
  const add = (): void =>
    setAt([...path, freeName(own.length > 0 ? "coarse" : "fine", own)], { precision: 1, delay: 1 });
  return (
    <Section title="Behaviors" aside={<IconButton icon="plus" label="Add a behavior" onClick={add} />}>
      {choices.length === 0 && (
        <p className="hint">Add ways to run this node, and the plan picks one to meet the goal.</p>
      )}
      {choices.length > 0 && (
        <Field
          path={["nodes", name, "pin"]}
          spec={{ type: "choice", choices, default: "as planned", adjustable: true, summary: NODE_KEYS.pin }}
        />
      )}
      {own.map((behavior) => (
        <div className="card" key={behavior}>
          <div className="row">
            <TextBox
              label="Name of the behavior"
              value={behavior}
              onCommit={(to) =>
                change((text) => renameBehavior(text, name, behavior, freeName(to || "usual", own)))
              }
            />
            <IconButton
              icon="close"
              label={`Remove behavior ${behavior}`}
              onClick={() => change((text) => renameBehavior(text, name, behavior, undefined))}
            />
          </div>
          {(["with", "precision", "delay", "resource"] as const).map((key) => (
            <Field
              key={key}
              path={[...path, behavior, key]}
              spec={{ type: "any", summary: BEHAVIOR_KEYS[key] }}
            />
          ))}
        </div>
      ))}
    </Section>
  );
}
