import { MistakeError } from "../../core/errors.ts";
import { suggest } from "../../core/suggest.ts";
import type { Workflow } from "../../workflow/graph.ts";

/**
 * The peers that have each tag that the workflow asks for. `settings` are written `TAG=1,2`. Other tags are
 * dealt out from peer 1 on: to one peer if a sensor or actuator asks for it, and else to two, so that one may fail.
 */
export function assignTags(
  { nodes }: Workflow,
  peers: number,
  settings: readonly string[],
): Map<string, number[]> {
  const tags = new Map<string, number[]>();
  let dealt = 0;
  const deal = (): number => (peers === 1 ? 0 : 1 + (dealt++ % (peers - 1)));
  for (const tag of new Set(nodes.flatMap(({ where }) => where ?? []))) {
    const isPlace = nodes.some(
      ({ where, operator }) => where === tag && (operator?.role ?? "filter") !== "filter",
    );
    tags.set(tag, [...new Set(isPlace ? [deal()] : [deal(), deal()])]);
  }
  for (const setting of settings) {
    const [, tag = setting, list] = /^(.*)=(\d+(?:,\d+)*)$/.exec(setting) ?? [];
    const holders = list?.split(",").map(Number);
    const mistake = (message: string, hint: string): MistakeError =>
      new MistakeError({ message: `--tag ${setting}: ${message}`, hint });
    if (!holders) throw mistake("It names no peers.", "Write it like gpu=1,2.");
    if (!tags.has(tag)) throw mistake(`No node has "where: ${tag}".`, suggest(tag, [...tags.keys()]));
    if (holders.some((peer) => peer >= peers))
      throw mistake("There is no such peer.", `Peers are numbered from 0 to ${peers - 1}.`);
    tags.set(tag, holders);
  }
  return tags;
}
