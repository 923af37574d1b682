import { type ReactNode, useState } from "react";
import { SUB_WORKFLOW_KEYS } from "../../src/workflow/keys.ts";
import { freeName } from "../document/operations.ts";
import { inputsOf, recordOf } from "../document/outline.ts";
import { Section } from "../shell/parts.tsx";
import { goBack, makePart } from "../state/files.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Field } from "./field.tsx";

/** The way from the workflow's file to the sub-workflow that is shown. */
export function Trail(): ReactNode {
  const trail = useStore(editor, (state) => state.trail);
  const main = useStore(editor, (state) => state.workflowName);
  const outline = useStore(editor, (state) => state.outline);
  const shown = trail.at(-1);
  if (!shown) return null;
  const { output, ports } = recordOf(outline.definition);
  const readersOf = (input: string): string[] =>
    outline.nodes.flatMap(({ name, wires }) => (wires.some(({ node }) => node === input) ? name : []));
  return (
    <section className="trail" aria-label="Files">
      {[main, ...trail.slice(0, -1).map(({ file }) => file)].map((name, depth) => (
        <button type="button" className="plain" key={depth} onClick={() => goBack(depth)}>
          {name}
        </button>
      ))}
      <b>{shown.file}</b>
      <span className="hint">as used by {shown.node}. An edit changes every node that uses this file.</span>
      {inputsOf(outline).map((input) => (
        <span className="chip" key={input}>
          in: {input} → {readersOf(input).join(", ") || "nothing"}
        </span>
      ))}
      {Object.entries({ out: output, ...recordOf(ports) }).map(
        ([port, source]) =>
          typeof source === "string" && (
            <span className="chip" key={port}>
              {port}: {source}
            </span>
          ),
      )}
    </section>
  );
}

export function InterfaceForm(): ReactNode {
  return (
    <Section title="Sub-workflow">
      {Object.entries(SUB_WORKFLOW_KEYS).map(([key, summary]) => (
        <Field key={key} path={[key]} spec={{ type: key === "output" ? "string" : "any", summary }} />
      ))}
    </Section>
  );
}

export function MakePart({ names }: { names: readonly string[] }): ReactNode {
  const taken = useStore(editor, ({ outline }) => outline.nodes).map(({ name }) => name);
  const [name, setName] = useState(freeName("part", taken));
  return (
    <form
      className="make-part"
      onSubmit={(event) => {
        event.preventDefault();
        void makePart(names, name.trim().replace(/\.ya?ml$/, ""));
      }}
    >
      <div className="row">
        <input
          type="text"
          aria-label="Name of the sub-workflow"
          value={name}
          onChange={({ target }) => setName(target.value)}
        />
        <button type="submit">Make a sub-workflow</button>
      </div>
      <p className="hint">
        Moves {names.join(", ")} to {name}.yaml, and leaves one node here.
      </p>
    </form>
  );
}
