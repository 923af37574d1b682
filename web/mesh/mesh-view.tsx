import { type ReactNode, useState } from "react";
import type { MeshNodeCard, MeshPeerCard, MeshPicture, MeshWorkflowCard } from "../../src/editor/protocol.ts";
import { count, figure } from "../format.ts";
import { Empty, Entries, Section } from "../shell/parts.tsx";
import { act } from "../state/act.ts";
import { save } from "../state/draft.ts";
import { editor, live } from "../state/state.ts";
import { useStore } from "../state/store.ts";
import { lossesOf } from "./losses.ts";
import { Gaps, peerName } from "./placement.tsx";

const HEADINGS = ["Node", "Runs on", "Rate", "Dropped", "Lost", "Could move to", "State"];

function Peer({
  peer,
  mesh,
  isLost,
}: {
  peer: MeshPeerCard;
  mesh: MeshPicture;
  isLost?: boolean;
}): ReactNode {
  const work = mesh.workflows.flatMap(({ nodes }) => nodes.filter(({ owner }) => owner === peer.id));
  const isTroubled = work.some(({ trouble }) => trouble);
  const losses = isLost ? [] : lossesOf(peer, mesh);
  return (
    <article className={isLost ? "peer lost" : isTroubled ? "peer troubled" : "peer"} aria-label={peer.name}>
      <div className="row spread">
        <strong className={isLost ? "phase" : "phase running"}>
          {peer.name} {peer.isSelf && <span className="hint">(this peer)</span>}
        </strong>
        <span className="hint">{isLost ? "not answering" : `${Math.round(100 * peer.load)}% busy`}</span>
      </div>
      <span className="hint">
        {[peer.host, peer.address, peer.tags.length > 0 && `tags: ${peer.tags.join(", ")}`]
          .filter(Boolean)
          .join(" · ")}
      </span>
      <progress value={isLost ? 0 : peer.load} />
      <div className="row wrap">
        {work.map(({ name, trouble }, index) => (
          <span className={trouble ? "chip troubled" : "chip"} key={index} title={trouble?.status}>
            {name}
          </span>
        ))}
        {work.length === 0 && !isLost && <span className="hint">Standing by</span>}
      </div>
      {losses.length > 0 && (
        <div className="losses">
          <h3>If it is lost</h3>
          {losses.map(({ words, isHarmless }, index) => (
            <p key={index} className={isHarmless ? "hint" : "waiting"}>
              {words}
            </p>
          ))}
        </div>
      )}
    </article>
  );
}

function NodeRow({
  node,
  mesh,
  isKept,
}: {
  node: MeshNodeCard;
  mesh: MeshPicture;
  isKept: boolean;
}): ReactNode {
  const { name, owner, behavior, rate, dropped, lost, others, standbys, trouble, problems, risk, gaps } =
    node;
  const successors = others.map(
    (id) => `${peerName(mesh, id)}${standbys.includes(id) ? " (listening)" : ""}`,
  );
  return (
    <tr>
      <th>
        {name} {behavior && <span className="chip">{behavior}</span>}
      </th>
      <td>{owner ? peerName(mesh, owner) : <span className="waiting">No peer</span>}</td>
      <td className="count">{rate !== undefined && `${figure(rate)}/s`}</td>
      <td className={dropped > 0 ? "count waiting" : "count"}>{count(dropped)}</td>
      <td className={lost > 0 ? "count waiting" : "count"}>{count(lost)}</td>
      <td className="hint">{successors.join(", ") || (isKept ? "stays with the run" : "none")}</td>
      <td className="state">
        {trouble && (
          <p className="alarm">
            <b>{trouble.status}</b> {trouble.reason}
          </p>
        )}
        {problems.map((words) => (
          <p key={words} className="alarm">
            {words}
          </p>
        ))}
        {risk && <p className="hint">{risk}</p>}
        <Gaps gaps={gaps} />
      </td>
    </tr>
  );
}

/** A button that asks for confirmation, since its act interrupts a running show. */
function TwoStep({
  label,
  question,
  disabled,
  onAct,
}: {
  label: string;
  question: string;
  disabled?: boolean;
  onAct(): Promise<unknown>;
}): ReactNode {
  const [step, setStep] = useState<"idle" | "asking" | "acting">("idle");
  const carryOut = (): void => {
    setStep("acting");
    void onAct().finally(() => setStep("idle"));
  };
  if (step !== "asking") {
    return (
      <button type="button" disabled={disabled || step === "acting"} onClick={() => setStep("asking")}>
        {label}
      </button>
    );
  }
  return (
    <>
      <button type="button" className="danger" onClick={carryOut}>
        {question}
      </button>
      <button type="button" onClick={() => setStep("idle")}>
        Cancel
      </button>
    </>
  );
}

function Deployment({
  workflow,
  mesh,
  ownName,
}: {
  workflow: MeshWorkflowCard;
  mesh: MeshPicture;
  ownName: string | undefined;
}): ReactNode {
  const { name, phase, origin, nodes, isShown } = workflow;
  const isStopped = useStore(editor, ({ run }) => run.phase === "stopped");
  const follow = async (): Promise<void> => {
    if (await act({ type: "follow", name })) editor.set({ view: "Watch" });
  };
  const isDeployed = origin === undefined;
  return (
    <section className="section" aria-label={isDeployed ? name : `${name}, run by ${peerName(mesh, origin)}`}>
      <div className="row wrap">
        <h2>{name}</h2>
        <span className="hint grows">
          {isDeployed ? `deployed, ${phase}` : `run by ${peerName(mesh, origin)}`}
        </span>
        {isDeployed && isShown && (
          <button type="button" onClick={() => act({ type: "unfollow" })}>
            Leave it running
          </button>
        )}
        {isDeployed && !isShown && phase === "running" && name === ownName && (
          <button type="button" disabled={!isStopped} onClick={follow}>
            Watch and edit
          </button>
        )}
        {isDeployed && (
          <TwoStep
            label="Stop…"
            question={`Stop ${name} on every peer`}
            onAct={() => act({ type: "undeploy", name })}
          />
        )}
      </div>
      <div className="sideways">
        <table>
          <thead>
            <tr>
              {HEADINGS.map((heading) => (
                <th key={heading}>{heading}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {nodes.map((node) => (
              <NodeRow
                key={node.name}
                node={node}
                mesh={mesh}
                isKept={!isDeployed && node.owner === origin}
              />
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Deploy({ mesh, ownName }: { mesh: MeshPicture; ownName: string | undefined }): ReactNode {
  const { run, review, paced } = useStore(editor, (state) => state);
  const deploy = async (): Promise<void> => {
    if (await save()) await act({ type: "deploy", paced: paced && !!review?.recorded });
  };
  const replaces = mesh.workflows.some(
    ({ name, origin, phase }) => name === ownName && !origin && phase === "running",
  );
  if (run.staging === "deployed") {
    const words = { starting: "Deploying…", stopping: "Stopping…" }[run.phase as string];
    return (
      <p className="hint">
        {words ??
          "The other views show the deployed workflow, and Apply edits it in place. It goes on when the editor ends."}
      </p>
    );
  }
  const obstacle =
    run.phase !== "stopped"
      ? "Stop the editor's own run first."
      : !review?.model && "Mend the mistakes first.";
  const disabled = Boolean(obstacle) || mesh.peers.length === 0;
  return (
    <>
      <div className="row wrap">
        {replaces ? (
          <TwoStep
            label="Deploy…"
            question={`Replace the ${ownName} that runs`}
            disabled={disabled}
            onAct={deploy}
          />
        ) : (
          <button type="button" className="primary" disabled={disabled} onClick={deploy}>
            Deploy
          </button>
        )}
      </div>
      <p className="hint">{obstacle || "Saves the workflow, and leaves it running on the peers."}</p>
    </>
  );
}

export function MeshView(): ReactNode {
  const mesh = useStore(live, (state) => state.mesh);
  const log = useStore(live, (state) => state.log);
  const ownName = useStore(editor, ({ review, outline, workflowName }) => {
    const written = (outline.definition as { name?: unknown } | null)?.name;
    return (
      review?.model?.name ?? (typeof written === "string" ? written : workflowName?.replace(/\.\w+$/, ""))
    );
  });
  if (!mesh) {
    return (
      <Empty title="This editor has joined no mesh">
        To deploy, and to see peers, placement and failovers, start it through any peer:{" "}
        <code>tutti ui flow.yaml --key mesh.key --join HOST:PORT</code>
      </Empty>
    );
  }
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
        {mesh.workflows.length === 0 && mesh.peers.length > 0 && (
          <p className="hint">No workflow runs in this mesh.</p>
        )}
        {mesh.workflows.map((workflow) => (
          <Deployment
            key={`${workflow.origin} ${workflow.name}`}
            workflow={workflow}
            mesh={mesh}
            ownName={ownName}
          />
        ))}
      </div>
      <aside className="side" aria-label="Failovers">
        <Section title="This workflow">
          <Deploy mesh={mesh} ownName={ownName} />
        </Section>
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
