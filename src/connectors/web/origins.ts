import type { ParamMistake } from "../../core/params.ts";

/**
 * An origin as it stands in an `Origin` header, from the address of any of its pages. Boards' libraries send
 * `file://`, and browsers send `null` for a page that was opened from a file.
 */
export function originOf(written: unknown): string | undefined {
  if (written === null || written === "null") return "null";
  const page = typeof written === "string" ? URL.parse(written) : null;
  if (page?.protocol === "file:") return "file://";
  return page?.host ? `${page.protocol}//${page.host}` : undefined;
}

/** A node's parameter `origins`, as browsers send them. */
export function allowedOrigins(origins: readonly unknown[]): string[] {
  return origins.flatMap((written) => originOf(written) ?? []);
}

export function checkOrigins(origins: readonly unknown[]): ParamMistake[] {
  return origins
    .filter((written) => !originOf(written))
    .map((written) => ({
      param: "origins",
      message: `${JSON.stringify(written)} is not the address of a page.`,
      hint: "Write its scheme, host and port, as in http://localhost:5173, or else file:// or null.",
    }));
}
