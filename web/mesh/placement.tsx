import type { ReactNode } from "react";
import type { MeshNodeCard, MeshPicture } from "../../src/editor/protocol.ts";
import { clockTime, milliseconds } from "../format.ts";
import { Section } from "../shell/parts.tsx";
import { type LiveState, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";

export function peerName(mesh: MeshPicture | undefined, id: string): string {
  return [...(mesh?.peers ?? []), ...(mesh?.lost ?? [])].find((peer) => peer.id === id)?.name ?? id.slice(-6);
}

/** A node of the run that the other views show, if that is in a mesh. */
function cardOf({ mesh }: LiveState, name: string): MeshNodeCard | undefined {
  return mesh?.workflows.find(({ isShown }) => isShown)?.nodes.find((node) => node.name === name);
}

export function Gaps({ gaps }: Pick<MeshNodeCard, "gaps">): ReactNode {
  const last = gaps.at(-1);
  if (!last) return null;
  const length = last.from === undefined ? "" : ` for ${milliseconds((last.to - last.from) / 1_000)}`;
  return (
    <p className="waiting">
      No peer listened{length}, until {clockTime(last.to / 1_000)}.
      {gaps.length > 1 && " There were earlier gaps too."}
    </p>
  );
}

/** For a node's box in the graph. */
export function PeerTag({ name }: { name: string }): ReactNode {
  const words = useStore(live, (state) => {
    const card = cardOf(state, name);
    return card && (card.owner === undefined ? "no peer" : peerName(state.mesh, card.owner));
  });
  const risk = useStore(live, (state) => {
    const card = cardOf(state, name);
    return card && card.owner === undefined ? "No peer runs it now." : card?.risk;
  });
  if (words === undefined) return null;
  return (
    <span className={risk ? "place risky" : "place"} title={risk ?? "The peer that runs it"}>
      {words}
    </span>
  );
}

export function Placement({ name }: { name: string }): ReactNode {
  const card = useStore(live, (state) => cardOf(state, name));
  const mesh = useStore(live, (state) => state.mesh);
  if (!card) return null;
  const { owner, standbys, risk, problems, gaps } = card;
  return (
    <Section title="In the mesh">
      <p>
        {owner === undefined ? "No peer runs it now." : `It runs on ${peerName(mesh, owner)}.`}
        {standbys.length > 0 &&
          ` Listening too, in case that is lost: ${standbys.map((id) => peerName(mesh, id)).join(", ")}.`}
      </p>
      {[...problems, risk].map(
        (words) =>
          words && (
            <p key={words} className="waiting">
              {words}
            </p>
          ),
      )}
      <Gaps gaps={gaps} />
    </Section>
  );
}
