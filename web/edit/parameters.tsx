import type { ReactNode } from "react";
import { NODE_KEYS } from "../../src/workflow/keys.ts";
import { type OutlineNode, recordOf } from "../document/outline.ts";
import { Section } from "../shell/parts.tsx";
import { cardFor, editor, showsText } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Field, type FieldSpec } from "./field.tsx";
import { showFormFor } from "./show-forms.tsx";

export function Parameters({
  node,
  adjustableOnly,
}: {
  node: OutlineNode;
  adjustableOnly?: boolean;
}): ReactNode {
  const card = useStore(editor, (state) => cardFor(state, node.use));
  const isLive = useStore(editor, (state) => !showsText(state));
  const path = ["nodes", node.name, "with"];
  const unknown = Object.keys(recordOf(node.written.with)).map((name) => [name, { type: "any" }]);
  // The first spread sets the order, and the last gives the declared parameters their own specs back.
  const all: Record<string, FieldSpec> = { ...card?.params, ...Object.fromEntries(unknown), ...card?.params };
  const show = adjustableOnly ? undefined : showFormFor(node, card?.params ?? {});
  const specs = Object.entries(all).filter(
    ([name, spec]) => (spec.adjustable || !adjustableOnly) && !show?.covers.includes(name),
  );
  const takesAny = card !== undefined && !card.params && !adjustableOnly;
  if (specs.length === 0 && !takesAny) return show?.form;
  return (
    <>
      {show?.form}
      <Section
        title="Parameters"
        aside={
          isLive &&
          specs.some(([, spec]) => spec.adjustable) && (
            <span className="adjustable">takes effect at once</span>
          )
        }
      >
        {takesAny ? (
          <Field path={path} spec={{ type: "any", summary: NODE_KEYS.with }} />
        ) : (
          specs.map(([name, spec]) => <Field key={name} path={[...path, name]} spec={spec} />)
        )}
      </Section>
    </>
  );
}
