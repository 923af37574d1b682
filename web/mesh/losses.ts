import type { MeshNodeCard, MeshPeerCard, MeshPicture } from "../../src/editor/protocol.ts";

export interface Loss {
  readonly words: string;
  readonly isHarmless?: boolean;
}

/** What would follow, in each workflow, if a peer or its whole machine were lost now. */
export function lossesOf(peer: MeshPeerCard, { peers, workflows }: MeshPicture): Loss[] {
  const isApart = (id: string): boolean => peers.some((other) => other.id === id && other.host !== peer.host);
  return workflows.flatMap(({ name, phase, origin, nodes }): Loss[] => {
    if (phase !== "running") return [];
    if (origin === peer.id) return [{ words: `The run of ${name} ends.` }];
    const own = nodes.filter(({ owner }) => owner === peer.id);
    const listed = (test: (node: MeshNodeCard) => boolean): string =>
      own
        .filter(test)
        .map((node) => node.name)
        .join(", ");
    const stopped = listed(({ others }) => others.length === 0);
    const gapped = listed(({ others, risk }) => others.length > 0 && risk !== undefined);
    const moved = listed(({ others, risk }) => others.length > 0 && risk === undefined);
    const local = listed(({ others }) => others.length > 0 && !others.some(isApart));
    return [
      stopped && { words: `In ${name}, no other peer can run: ${stopped}.` },
      gapped && { words: `In ${name}, these move, and miss what comes meanwhile: ${gapped}.` },
      moved && { words: `In ${name}, these move: ${moved}.`, isHarmless: true },
      local && { words: `If its whole machine is lost, no peer is left for: ${local}.` },
    ].filter((loss) => loss !== "");
  });
}
