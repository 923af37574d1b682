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
