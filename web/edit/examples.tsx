import { type ReactNode, useEffect, useState } from "react";
import type { Example } from "../../src/editor/protocol.ts";
import { complain } from "../state/act.ts";
import { startFrom } from "../state/files.ts";
import { ask } from "../state/link.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";

/** What an empty graph shows. */
export function FirstSteps(): ReactNode {
  const [examples, setExamples] = useState<readonly Example[]>([]);
  // An example takes the place of the text, so it is offered only where that has nothing but comments to lose.
  const isBlank = useStore(
    editor,
    ({ text, link }) =>
      link === "open" && /^(?:nodes:\s*(?:\{\s*\})?)?$/.test(text.replace(/^#.*/gm, "").trim()),
  );
  useEffect(() => {
    if (isBlank) ask({ type: "examples" }).then(setExamples, complain);
  }, [isBlank]);
  return (
    <div className="empty">
      <h2>Start with a sensor</h2>
      <p>
        In Edit, click an operator such as <code>signal</code> or <code>osc-in</code>. Each one that you click
        next reads from the last. Then press Run.
      </p>
      {isBlank && examples.length > 0 && (
        <section className="examples" aria-label="Examples">
          <h3>Or start from an example</h3>
          {examples.map((example) => (
            <button type="button" key={example.name} onClick={() => startFrom(example)}>
              <b>{example.name}</b>
              <span className="hint">{example.summary}</span>
            </button>
          ))}
        </section>
      )}
    </div>
  );
}
