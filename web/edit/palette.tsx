import { type KeyboardEvent, type ReactNode, useState } from "react";
import { addNode, JOINS } from "../graph/actions.ts";
import { DRAGGED_OPERATOR } from "../graph/canvas.tsx";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";

const JOIN_ENTRIES = JOINS.map((join) => ({ ...join, group: "Fusion", role: "fusion" }));

export function Palette(): ReactNode {
  const operators = useStore(editor, (state) => state.operators);
  const modules = useStore(editor, ({ review }) => review?.modules);
  const [query, setQuery] = useState("");
  const [cursor, setCursor] = useState(0);
  const sought = query.trim().toLowerCase();
  const rank = ({ use }: { use: string }): number =>
    use === sought ? 0 : use.startsWith(sought) ? 1 : use.includes(sought) ? 2 : 3;
  const found = [...(modules ?? []), ...JOIN_ENTRIES, ...operators]
    .filter(
      ({ use, group, role, summary }) =>
        group && sought.split(" ").every((word) => `${use} ${role} ${summary}`.toLowerCase().includes(word)),
    )
    .sort((a, b) => rank(a) - rank(b));
  const type = (text: string): void => {
    setQuery(text);
    setCursor(0);
  };
  const onKeyDown = (event: KeyboardEvent<HTMLInputElement>): void => {
    const step = Number(event.key === "ArrowDown") - Number(event.key === "ArrowUp");
    if (step !== 0) setCursor(Math.max(0, Math.min(found.length - 1, cursor + step)));
    if (event.key === "Enter" && sought && found[cursor]) addNode(found[cursor].use);
    else if (event.key !== "Escape") return;
    type("");
    event.currentTarget.blur();
  };
  return (
    <aside className="palette" aria-label="Operators">
      <input
        type="search"
        aria-label="Search operators"
        placeholder="Search operators   /"
        value={query}
        onChange={({ target }) => type(target.value)}
        onKeyDown={onKeyDown}
      />
      <div className="scroll">
        {found.map(({ use, group, role, summary }, index) => (
          <div key={use}>
            {!sought && group !== found[index - 1]?.group && <h3>{group}</h3>}
            <button
              type="button"
              className={`entry ${role}`}
              aria-current={sought !== "" && index === cursor}
              title={summary}
              draggable
              onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_OPERATOR, use)}
              onClick={() => addNode(use)}
            >
              {use}
              {sought && <small>{summary}</small>}
            </button>
          </div>
        ))}
        {found.length === 0 && (
          <p className="hint">No operator matches. Try another word, such as “osc” or “video”.</p>
        )}
      </div>
    </aside>
  );
}
