import { BlockList } from "node:net";
import type { ParamMistake } from "../../core/params.ts";

export const ALLOW_PARAM = {
  type: "list",
  of: { type: "string" },
  summary: "The IP addresses or networks that may call, as `10.0.0.7` or `10.0.0.0/24`. Any, if absent.",
} as const;

export const SENDER_PARAM = {
  type: "boolean",
  default: false,
  summary: "Emits `{ sender, payload }`, with the sender's IP address, in place of the value alone.",
} as const;

/** An IPv4 caller of a port on `::` has an IPv6 form of its address. */
export function plainAddress(address = ""): string {
  return address.replace(/^::ffff:(?=\d+\.)/, "");
}

/** Throws if an entry is neither an address nor a network. */
export function senderFilter(allow: readonly string[] | undefined): (sender: string) => boolean {
  if (allow === undefined) return () => true;
  const familyOf = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
  const list = new BlockList();
  for (const entry of allow) {
    const [, address = entry, bits] = /^(.*)\/(\d+)$/.exec(entry) ?? [];
    if (bits === undefined) list.addAddress(address, familyOf(address));
    else list.addSubnet(address, Number(bits), familyOf(address));
  }
  return (sender) => list.check(sender, familyOf(sender));
}

export function checkAllow({ allow = [] }: { allow: readonly string[] | undefined }): ParamMistake[] {
  return allow.flatMap((entry) => {
    try {
      senderFilter([entry]);
      return [];
    } catch {
      const hint = "Write one such as 10.0.0.7 or 10.0.0.0/24.";
      return [{ param: "allow", message: `"${entry}" is not an IP address or a network.`, hint }];
    }
  });
}
