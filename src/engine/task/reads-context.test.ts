import { expect, test } from "vitest";
import { readsContext } from "./reads-context.ts";

/** From text, so that no compiler rewrites the parameters. */
const make = (source) => new Function(`return ${source}`)();

test.each([
  "x => x",
  "(x) => x",
  "() => 1",
  "({ x, y: z }) => x + z",
  "([a, b]) => a + b",
  "function (x) { return x }",
  "function twice(x) { return 2 * x }",
  "({ process(x) { return x } }).process",
  "x => (a, b) => a + b",
])("%s cannot see its context", (source) => {
  expect(readsContext(make(source))).toBe(false);
});

test.each([
  "(x, context) => context",
  "(x, context = {}) => context",
  "(x = f(1), { key }) => key",
  "({ x }, { key }) => key",
  "({ x = {} }, { key }) => key",
  "([x], [y]) => y",
  "(...parts) => parts[1]",
  "(x /* ) */, context) => context",
  "function (x) { return arguments[1] }",
  "function (x) { return eval('argu' + 'ments')[1] }",
  "((x, context) => context).bind(null)",
  "new Proxy((x) => x, { apply: (_f, _this, parts) => parts[1] })",
  "Object.assign((x, context) => context, { toString: () => 'x => x' })",
  "({ 'f(x)'(x, context) { return context } })['f(x)']",
])("%s is given it", (source) => {
  expect(readsContext(make(source))).toBe(true);
});
