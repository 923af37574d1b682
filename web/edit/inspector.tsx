import type { ReactNode } from "react";
import { OVERFLOWS, ROUTING_SCHEMES, THREADS } from "../../src/workflow/definition.ts";
import { NODE_KEYS, QUEUE_KEYS, WORKFLOW_KEYS } from "../../src/workflow/keys.ts";
import { isWorkflowFile } from "../../src/workflow/sub-workflows/file-name.ts";
import { removeNodes, renameNode } from "../document/operations.ts";
import type { OutlineNode } from "../document/outline.ts";
import { DrawButton } from "../floor/drawing.tsx";
import { select } from "../graph/actions.ts";
import { SHORTCUTS } from "../shell/keys.ts";
import { Prose, Section } from "../shell/parts.tsx";
import { complain } from "../state/act.ts";
import { change } from "../state/draft.ts";
import { openPart } from "../state/files.ts";
import { cardFor, editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Field, type FieldSpec } from "./field.tsx";
import { GoalForm } from "./goal-form.tsx";
import { Behaviors, Inputs } from "./node-sections.tsx";
import { Parameters } from "./parameters.tsx";
import { InterfaceForm, MakePart } from "./sub-workflows.tsx";
import { TextBox } from "./text-box.tsx";

const MORE_KEYS: Readonly<Record<string, FieldSpec>> = {
  use: { type: "string", summary: NODE_KEYS.use },
  key: { type: "string", summary: NODE_KEYS.key },
  thread: { type: "choice", choices: THREADS, default: "main", summary: NODE_KEYS.thread },
  concurrency: { type: "number", default: 1, summary: NODE_KEYS.concurrency },
  parallel: { type: "number", summary: NODE_KEYS.parallel },
  "queue size": { type: "number", summary: QUEUE_KEYS.size },
  "queue maxAge": { type: "duration", summary: QUEUE_KEYS.maxAge },
  "queue overflow": {
    type: "choice",
    choices: OVERFLOWS,
    default: OVERFLOWS[0],
    summary: QUEUE_KEYS.overflow,
  },
  where: { type: "string", summary: NODE_KEYS.where },
  needs: { type: "any", summary: NODE_KEYS.needs },
  routing: { type: "any", default: ROUTING_SCHEMES[0], summary: NODE_KEYS.routing },
};

function NodeForm({ node }: { node: OutlineNode }): ReactNode {
  const card = useStore(editor, (state) => cardFor(state, node.use));
  const rename = (name: string): void => {
    if (editor.state.outline.nodes.some((other) => other.name === name) || !/^\p{L}[^.]*$/u.test(name)) {
      complain("A node's name must be its own, start with a letter, and have no dot.");
      return;
    }
    const builtIns = editor.state.operators.map(({ use }) => use);
    if (change((text) => renameNode(text, node.name, name, builtIns))) select(name);
  };
  return (
    <>
      <div className="heading">
        <TextBox label="Node name" value={node.name} onCommit={rename} />
        <p className="hint">
          {node.use && <code>{node.use}</code>}{" "}
          <Prose text={card?.summary ?? (node.fuses ? "Joins its inputs by time." : "")} />
        </p>
        {isWorkflowFile(node.use) && (
          <button type="button" onClick={() => openPart(node.name)}>
            Open the sub-workflow
          </button>
        )}
      </div>
      <DrawButton node={node} />
      <Parameters node={node} />
      {(card?.role !== "sensor" || node.wires.length > 0) && <Inputs node={node} />}
      <Behaviors node={node} />
      <details className="section">
        <summary>Keys, queue, threads and mesh</summary>
        {Object.entries(MORE_KEYS).map(([label, spec]) => (
          <Field key={label} label={label} path={["nodes", node.name, ...label.split(" ")]} spec={spec} />
        ))}
      </details>
      <div className="section">
        <MakePart names={[node.name]} />
        <button
          type="button"
          className="danger"
          onClick={() => change((text) => removeNodes(text, [node.name]))}
        >
          Remove node
        </button>
      </div>
    </>
  );
}

export function Inspector(): ReactNode {
  const node = useStore(editor, ({ outline, selected }) =>
    outline.nodes.find(({ name }) => name === selected?.node),
  );
  const selection = useStore(editor, (state) => state.selection);
  const isInPart = useStore(editor, ({ trail }) => trail.length > 0);
  return (
    <aside className="side" aria-label="Inspector">
      {selection.length > 1 ? (
        <Section title={`${selection.length} nodes`}>
          <MakePart names={selection} />
        </Section>
      ) : node ? (
        <NodeForm key={node.name} node={node} />
      ) : isInPart ? (
        <InterfaceForm />
      ) : (
        <>
          <Section title="Workflow">
            <Field path={["name"]} spec={{ type: "string", summary: WORKFLOW_KEYS.name }} />
          </Section>
          <Section title="Goal">
            <GoalForm />
          </Section>
          <Section title="Keys">
            {SHORTCUTS.map(([keys, act]) => (
              <div className="row spread hint" key={keys}>
                {act} <kbd>{keys}</kbd>
              </div>
            ))}
          </Section>
        </>
      )}
    </aside>
  );
}
