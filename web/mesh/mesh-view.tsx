import type { ReactNode } from "react";
import type { MeshPeerCard, MeshPicture } from "../../src/editor/protocol.ts";
import { figure } from "../format.ts";
import { Empty, Entries, Section } from "../shell/parts.tsx";
import { live } from "../state/state.ts";
import { useStore } from "../state/store.ts";

function Peer({
  peer,
  mesh,
  isLost,
}: {
  peer: MeshPeerCard;
  mesh: MeshPicture;
  isLost?: boolean;
}): ReactNode {
  const work = isLost
    ? []
    : mesh.workflows.flatMap(({ nodes }) => nodes.filter(({ owner }) => owner === peer.id));
  return (
    <article className={isLost ? "peer lost" : "peer"} aria-label={peer.address}>
      <div className="row spread">
        <strong className={isLost ? "phase" : "phase running"}>{peer.address}</strong>
        <span className="hint">{isLost ? "not answering" : `${Math.round(100 * peer.load)}% busy`}</span>
      </div>
      <progress value={isLost ? 0 : peer.load} />
      <div className="row wrap">
        {work.map(({ name }, index) => (
          <span className="chip" key={index}>
            {name}
          </span>
        ))}
        {work.length === 0 && !isLost && <span className="hint">Standing by</span>}
      </div>
      {peer.tags.length > 0 && <span className="hint">Tags: {peer.tags.join(", ")}</span>}
    </article>
  );
}

export function MeshView(): ReactNode {
  const mesh = useStore(live, (state) => state.mesh);
  const log = useStore(live, (state) => state.log);
  if (!mesh) {
    return (
      <Empty title="This editor has joined no mesh">
        To see peers, placement and failovers, start it through any peer:{" "}
        <code>tutti ui flow.yaml --key mesh.key --join HOST:PORT</code>
      </Empty>
    );
  }
  const addressOf = (id: string): string =>
    [...mesh.peers, ...(mesh.lost ?? [])].find((peer) => peer.id === id)?.address ?? id.slice(-8);
  return (
    <>
      <div className="page">
        {mesh.trouble && <div className="banner warning">{mesh.trouble}</div>}
        <div className="peers">
          {mesh.peers.map((peer) => (
            <Peer key={peer.id} peer={peer} mesh={mesh} />
          ))}
          {mesh.lost?.map((peer) => (
            <Peer key={peer.id} peer={peer} mesh={mesh} isLost />
          ))}
        </div>
        {mesh.workflows.length === 0 && (
          <p className="hint">
            No workflow runs in this mesh. Start one with <code>tutti deploy</code> or{" "}
            <code>tutti run --join</code>.
          </p>
        )}
        {mesh.workflows.map((workflow) => (
          <Section key={workflow.name} title={workflow.name}>
            <table>
              <thead>
                <tr>
                  {["Node", "Runs on", "Behavior", "Rate", "Pool"].map((heading) => (
                    <th key={heading}>{heading}</th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {workflow.nodes.map(({ name, owner, waiting, behavior, rate, pool }) => (
                  <tr key={name}>
                    <th>{name}</th>
                    <td>
                      {owner ? (
                        addressOf(owner)
                      ) : (
                        <span className="waiting">{waiting ?? "Looking for a peer"}</span>
                      )}
                    </td>
                    <td>{behavior}</td>
                    <td>{rate !== undefined && `${figure(rate)}/s`}</td>
                    <td className="hint">{pool.map(addressOf).join(", ")}</td>
                  </tr>
                ))}
              </tbody>
            </table>
          </Section>
        ))}
      </div>
      <aside className="side" aria-label="Failovers">
        <Section title="Changes">
          <Entries
            entries={log.filter(({ kind }) => kind === "mesh")}
            otherwise="Peers that come and go, and work that moves, are listed here."
          />
        </Section>
      </aside>
    </>
  );
}
