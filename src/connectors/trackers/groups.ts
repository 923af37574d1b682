const PSN_GROUP = "236.10.10.10";

/** A `host` may be `multicast`, for PosiStageNet's usual group. */
export function addressOf(host: string): string {
  return host === "multicast" ? PSN_GROUP : host;
}

export function isGroup(address: string): boolean {
  return /^2(?:2[4-9]|3\d)(?:\.\d+){3}$/.test(address);
}
