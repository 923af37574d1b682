import type { ReactNode } from "react";
import { MEASURES } from "../../src/core/behavior.ts";
import { messageOf } from "../../src/core/errors.ts";
import { ownMember } from "../../src/core/value-path.ts";
import { Mistakes, Place } from "../../src/workflow/place.ts";
import { readGoal } from "../../src/workflow/rules.ts";
import { recordOf } from "../document/outline.ts";
import { edit } from "../document/yaml-edit.ts";
import { change } from "../state/draft.ts";
import { editor } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { Field } from "./field.tsx";

const LIMITS = { atMost: "at most", atLeast: "at least" };
const USUAL_LIMITS = ["atMost delay", "atMost load", "atLeast precision"];

/** A limit that cannot be read is not written, so that the plan stays in view. */
function refusalOf([, kind = "", measure = ""]: readonly string[], limit: unknown): string | undefined {
  const mistakes = new Mistakes();
  readGoal({ [kind]: { [measure]: limit } }, new Place(mistakes), []);
  try {
    mistakes.throwIfAny();
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

export function GoalForm(): ReactNode {
  const goal = recordOf(useStore(editor, ({ outline }) => ownMember(outline.definition, "goal")));
  const aimAt = ([way = "", measure]: string[]): void => {
    const other = way === "maximize" ? "minimize" : "maximize";
    change((text) => edit(edit(text, [["goal", way], measure]), [["goal", other], undefined]));
  };
  const limits = Object.entries(LIMITS).flatMap(([kind, words]) =>
    MEASURES.map((measure) => ({
      path: ["goal", kind, measure],
      label: `${measure} ${words}`,
      isShown: USUAL_LIMITS.includes(`${kind} ${measure}`) || ownMember(goal[kind], measure) !== undefined,
    })),
  );
  const fields = (shown: boolean): ReactNode =>
    limits
      .filter(({ isShown }) => isShown === shown)
      .map(({ path, label }) => (
        <Field
          key={label}
          path={path}
          label={label}
          spec={{ type: "any", default: "no limit" }}
          refuse={(limit) => refusalOf(path, limit)}
        />
      ));
  return (
    <>
      <div className="field">
        <label htmlFor="aim">aim</label>
        <select
          id="aim"
          value={goal.minimize ? `minimize ${goal.minimize}` : `maximize ${goal.maximize ?? "precision"}`}
          onChange={({ target }) => aimAt(target.value.split(" "))}
        >
          {["maximize", "minimize"].flatMap((way) =>
            MEASURES.map((measure) => <option key={way + measure}>{`${way} ${measure}`}</option>),
          )}
        </select>
      </div>
      {fields(true)}
      <details>
        <summary>More limits</summary>
        {fields(false)}
      </details>
    </>
  );
}
