import { pathReader } from "../../core/value-path.ts";

/** `{room}` or `{light.level}`. Braces around anything else, such as JSON, are left as they are. */
const PLACEHOLDER = /\{([\p{L}_][\p{L}\d_.-]*)\}/gu;

export function hasPlaceholder(template: string): boolean {
  return template.search(PLACEHOLDER) >= 0;
}

export function withPlaceholders(template: string, filling: string): string {
  return template.replace(PLACEHOLDER, filling);
}

function textOf(name: string, value: unknown, key: string | undefined): string {
  const found = name === "key" ? key : (pathReader(name)(value) ?? (name === "value" ? value : undefined));
  if (["string", "number", "boolean", "bigint"].includes(typeof found)) return String(found);
  throw new Error(
    `{${name}} is ${found === undefined || found === null ? "missing" : "not text or a number"}`,
  );
}

/** Whatever a value holds, it stays within its own step of the path, or its own member of the query. */
export function fillUrl(template: string, value: unknown, key: string | undefined): URL {
  const fill = (text: string): string =>
    text.replace(PLACEHOLDER, (_, name) => encodeURIComponent(textOf(name, value, key)));
  const queryAt = template.includes("?") ? template.indexOf("?") : template.length;
  const steps = template
    .slice(0, queryAt)
    .split("/")
    .map((step) => {
      const filled = fill(step);
      // No escape keeps these from being read as moves along the path.
      if (filled !== step && /^(?:\.|%2e){0,2}$/i.test(filled))
        throw new Error(`${step} cannot be "${filled}" in a path`);
      return filled;
    });
  return new URL(steps.join("/") + fill(template.slice(queryAt)));
}

export function fillHeader(template: string, value: unknown, key: string | undefined): string {
  return template.replace(PLACEHOLDER, (_, name) => {
    const text = textOf(name, value, key);
    if (/\p{Cc}/u.test(text)) throw new Error(`{${name}} holds a control character, which a header cannot`);
    return text;
  });
}
