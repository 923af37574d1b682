/** Messages that are paid for by the second, whether objects flow or not. */
function isUpkeep(type: string): boolean {
  return /^(directory\.|chord\.(upkeep|store)$|route\.(ping|pong|table|recall|recalled|reached)$)/.test(type);
}

/** Splits counts by type into the messages that objects cause, and upkeep. Without DANS, lookups are upkeep. */
export function splitTraffic(sent: ReadonlyMap<string, number>): { forObjects: number; upkeep: number } {
  const traffic = { forObjects: 0, upkeep: 0 };
  for (const [type, count] of sent) {
    const isBackground = isUpkeep(type) || (type === "chord.lookup" && !sent.has("dans.marker"));
    traffic[isBackground ? "upkeep" : "forObjects"] += count;
  }
  return traffic;
}
