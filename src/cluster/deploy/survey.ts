import type { Diagnostic } from "../../core/errors.ts";
import { MistakeError } from "../../core/errors.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Publication } from "../registry/entry.ts";
import type { Rpc } from "../rpc.ts";
import type { PeerId } from "../substrate.ts";
import { shortId } from "../substrate.ts";
import { SCREEN } from "./topics.ts";

const MOST_PEERS_NAMED = 4;

/** One line for each reason that peers give for not running a node. */
export function listReasons(reasons: Iterable<readonly [PeerId, string]>): string[] {
  const peersBy = new Map<string, string[]>();
  for (const [peer, reason] of reasons) peersBy.set(reason, [...(peersBy.get(reason) ?? []), shortId(peer)]);
  return [...peersBy].map(([reason, peers]) => {
    const who = peers.length > MOST_PEERS_NAMED ? `${peers.length} peers` : `peer ${peers.join(", ")}`;
    return `${who}: ${reason}`;
  });
}

export interface Survey {
  /** With the mode that the sensors' own peers say that they have. */
  readonly publication: Publication;
  /** Whether every peer that was asked has answered. */
  readonly isComplete: boolean;
  /** For each node that none of the peers can run, their reasons. */
  readonly unplaced: ReadonlyMap<string, readonly string[]>;
}

/** Asks peers what they would make of a workflow. That also has them load its modules ahead of its start. */
export async function survey(
  rpc: Rpc,
  peers: readonly PeerId[],
  publication: Publication,
  { nodes }: Workflow,
): Promise<Survey> {
  const answers = [...(await rpc.askAll(peers, SCREEN, publication))];
  const unplaced = publication.nodes
    .filter(({ name, isKept }) => !isKept && answers.every(([, { refusals }]) => refusals.has(name)))
    .map(
      ({ name }) =>
        [name, listReasons(answers.map(([peer, { refusals }]) => [peer, refusals.get(name) ?? ""]))] as const,
    );
  // A sensor whose parameters could not be read here is taken to be live, unless a peer knows better.
  const hasLiveElsewhere = nodes
    .filter(({ operator, inputs }) => !operator && inputs.length === 0)
    .some(({ name }) => answers.flatMap(([, { isLive }]) => isLive.get(name) ?? [])[0] ?? true);
  const mode = hasLiveElsewhere ? "live" : publication.mode;
  return {
    publication: { ...publication, mode },
    isComplete: answers.length === peers.length,
    unplaced: new Map(unplaced),
  };
}

export function describeUnplaced(reasons: readonly string[]): string {
  return ["No peer can run it.", ...reasons].join("\n  ");
}

/** For an edit that would leave a node with no peer, while every node of the running version has one. */
export function refusalOf(
  unplaced: Survey["unplaced"],
  { nodes }: Workflow,
  ...more: Diagnostic[]
): MistakeError {
  const diagnostics = [...unplaced].map(([node, reasons]) => ({
    message: `${node}: ${describeUnplaced(reasons)}`,
    location: nodes.find(({ name }) => name === node)?.location,
  }));
  return new MistakeError(...diagnostics, ...more);
}
