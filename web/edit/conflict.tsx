import { type ReactNode, useState } from "react";
import type { Choice } from "../document/merge.ts";
import { differenceOf } from "../document/yaml-text.ts";
import type { Conflict } from "../state/state.ts";

/** Marks the stretch in which it differs from the other side. */
function Side({
  title,
  lines,
  against,
}: {
  title: string;
  lines: readonly string[];
  against: readonly string[];
}): ReactNode {
  const text = lines.join("\n");
  const { from, to } = differenceOf(text, against.join("\n"));
  return (
    <figure>
      <figcaption>{title}</figcaption>
      <pre>
        {lines.length === 0 && <span className="hint">These lines were removed.</span>}
        {text.slice(0, from)}
        <mark>{text.slice(from, to)}</mark>
        {text.slice(to)}
      </pre>
    </figure>
  );
}

export function ConflictView({ conflict: { clashes, other, resolve } }: { conflict: Conflict }): ReactNode {
  const [choices, setChoices] = useState<Readonly<Record<number, Choice>>>({});
  const choose = (index: number, choice: Choice): void => {
    const all = { ...choices, [index]: choice };
    if (clashes.every((_, each) => all[each])) resolve(Object.values(all));
    else setChoices(all);
  };
  const labels = { mine: "Keep mine", theirs: "Take theirs", both: "Keep both" };
  return (
    <section className="conflict" aria-label="Clashing edits">
      <h2>{other} has changed lines that you changed too</h2>
      <p className="hint">All other edits of both are kept. Nothing is written until you save.</p>
      {clashes.map(({ line, mine, theirs }, index) => (
        <div className="clash" key={index}>
          <h3>Line {line}</h3>
          <Side title="Mine" lines={mine} against={theirs} />
          <Side title={`Theirs (${other})`} lines={theirs} against={mine} />
          <div className="row wrap">
            {(["mine", "theirs", "both"] as const).map((choice) => (
              <button
                type="button"
                key={choice}
                aria-pressed={choices[index] === choice}
                onClick={() => choose(index, choice)}
              >
                {labels[choice]}
              </button>
            ))}
          </div>
        </div>
      ))}
    </section>
  );
}
