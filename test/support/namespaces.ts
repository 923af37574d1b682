import { execFileSync, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { onTestFinished } from "vitest";
import { findProgram, lacks } from "./needs.ts";

const [IP, NFT] = [findProgram("ip"), findProgram("nft")];

export function lacksNamespaces() {
  const present = IP && NFT && spawnSync("unshare", ["--net", "true"]).status === 0;
  return lacks("the right to make network namespaces, with ip and nft,", Boolean(present));
}

/** Hosts on a bridge, all within namespaces of the test's own. Nothing that they send can leave it. */
export function makeHosts(count) {
  const prefix = `tutti-${randomBytes(3).toString("hex")}`;
  const ip = (line) => execFileSync(IP, line.split(" "));
  const add = (name) => {
    ip(`netns add ${name}`);
    onTestFinished(() => void ip(`netns delete ${name}`));
    return name;
  };
  const hub = add(`${prefix}-hub`);
  ip(`-n ${hub} link add lan up type bridge mcast_snooping 0`);
  return Array.from({ length: count }, (_, index) => {
    const name = add(`${prefix}-${index}`);
    const address = `10.77.0.${index + 1}`;
    ip(`-n ${hub} link add port${index} up master lan type veth peer name eth0 netns ${name}`);
    for (const line of [`address add ${address}/24 dev eth0`, "link set eth0 up", "link set lo up"])
      ip(`-n ${name} ${line}`);
    ip(`-n ${name} route add 224.0.0.0/4 dev eth0`);
    const wrapper = [IP, "netns", "exec", name];
    /** Replaces its rules for what comes in and goes out. */
    const filter = (incoming, outgoing = "") =>
      execFileSync(IP, [...wrapper.slice(1), NFT, "-f", "-"], {
        input: `flush ruleset
          table ip faults {
            chain incoming { type filter hook input priority 0; ${incoming}
            }
            chain outgoing { type filter hook output priority 0; ${outgoing}
            }
          }`,
      });
    return {
      address,
      wrapper,
      lose: (percent) => filter(`iifname eth0 numgen random mod 100 < ${percent} drop`),
      heal: () => filter(""),
      cutOff: () => filter("iifname eth0 drop", "oifname eth0 drop"),
    };
  });
}
