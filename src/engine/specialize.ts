let copies = 0;

/**
 * Gives an object its own copy of a method, whose body may name nothing outside itself but `this`.
 *
 * V8 learns what a function calls once for all its callers. A method that every node shares has seen every
 * operator, and so inlines none. A copy sees one, and a chain of copies compiles into a few direct calls.
 */
export function specialize<Owner extends object>(owner: Owner, method: keyof Owner & string): void {
  if (Object.hasOwn(owner, method)) return;
  // As an arrow function, its `this` is a constant to the compiler.
  const arrow = String(owner[method]).replace(/^[\w$]+(\([\w$\s,]*\))/, "$1 =>");
  try {
    // The number defeats V8's cache, which hands back the same function for the same text.
    owner[method] = new Function(`"use strict"; return ${arrow}; // ${copies++}`).call(owner);
  } catch {
    // Making code from text may be forbidden. The shared method then stands as the copy, so that it is tried once.
    Object.assign(owner, { [method]: owner[method] });
  }
}
