/** What some parsers throw on purpose. The engine's own errors, such as a `TypeError`, have other classes. */
export function isPlainError(error) {
  return error?.constructor === Error && !("code" in error) && !error.message.startsWith("Bug in Tutti");
}
