import { expect, test } from "vitest";
import { BUILT_INS } from "../../src/connectors/built-ins.ts";
import { workflowSchema } from "../../src/workflow/schema.ts";
import { suggestionsFor } from "./completion.ts";

const SCHEMA = workflowSchema(BUILT_INS);

function labelsAt(marked) {
  const at = marked.indexOf("|");
  return suggestionsFor(marked.replace("|", ""), [at, at], SCHEMA, ["a", "a.late", "b"]).map(
    ({ label }) => label,
  );
}

test.each([
  ["|", "nodes", "use"],
  ["nodes:\n  a:\n    use: |", "osc-in", "with"],
  ["nodes:\n  a:\n    use: osc-in\n    |\n  b: {}", "with", "use"],
  ["nodes:\n  a:\n    use: osc-in\n    with:\n      |", "lateness", "topic"],
  ["nodes:\n  a: { use: mqtt-in, with: { qos: 1, | } }", "topic", "qos"],
  ["nodes:\n  a: { use: signal, with: { shape: | } }", "saw", "rate"],
  ["nodes:\n  b:\n    from: [x, |]", "a.late", "b"],
  ["nodes:\n  b:\n    from:\n      - { node: a, | }", "optional", "lead"],
  ["nodes:\n  b:\n    from: { p: a, q: a }\n    lead: |", "q", "a"],
  ["nodes:\n  b:\n    use: smooth\n    behaviors:\n      x:\n        with: { | }", "time", "precision"],
  ["goal:\n  atMost: { | }", "delay", "nodes"],
])("%j offers %s, and not %s", (text, offered, absent) => {
  expect(labelsAt(text)).toContain(offered);
  expect(labelsAt(text)).not.toContain(absent);
});

test("nothing is offered in a comment or within text", () => {
  expect(labelsAt("nodes: # |")).toEqual([]);
  expect(labelsAt('nodes:\n  a: { use: "x |" }')).toEqual([]);
});
