const NAME = String.raw`[\w$]*`;
const ONE_PARAMETER = String.raw`\(\s*(?:${NAME}|\{[\w$\s,:]*\}|\[[\w$\s,]*\])\s*\)`;
const HEAD_WITH_ONE_PARAMETER = new RegExp(String.raw`^(?:function\b)?\s*${NAME}\s*(?:=>|${ONE_PARAMETER})`);
const REACHES_FURTHER = /\barguments\b|\beval\b|\[native code\]/;

/**
 * False only where a function's text shows that it cannot see a second argument. Its `length` would not do,
 * since that leaves out a parameter with a default, and a rest.
 */
export function readsContext(process: (...parts: never[]) => unknown): boolean {
  const source = Function.prototype.toString.call(process);
  return !HEAD_WITH_ONE_PARAMETER.test(source) || REACHES_FURTHER.test(source);
}
