import { MeshClient } from "../../cluster/deploy/client.ts";
import type { PeerHost } from "../../cluster/deploy/hosting.ts";
import { Participant } from "../../cluster/deploy/participant.ts";
import type { Publisher } from "../../cluster/deploy/publish.ts";
import type { Screening } from "../../cluster/deploy/screening.ts";
import type { MeshEvent } from "../../cluster/deploy/types.ts";
import type { PeerProfile } from "../../cluster/directory/screening.ts";
import { shortfalls } from "../../cluster/directory/screening.ts";
import type { Publication } from "../../cluster/registry/entry.ts";
import { Registry } from "../../cluster/registry/registry.ts";
import { Rpc } from "../../cluster/rpc.ts";
import type { PeerId, Substrate } from "../../cluster/substrate.ts";
import type { Operator } from "../../core/operator.ts";
import { checkWorkflow, findAmong } from "../../workflow/check.ts";
import type { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import { chargingExecutors } from "./charge.ts";
import type { Victim } from "./random-faults.ts";
import type { MeshOptions } from "./simulated-workflow.ts";

export interface MemberOptions extends Pick<MeshOptions, "wrap">, Partial<Pick<Publisher, "moduleOf">> {
  onEvent?(event: MeshEvent, peer: SimulatedPeer): void;
  onMalformed?(message: string): void;
}

export interface SimulatedMember extends Victim {
  readonly participant: Participant;
  readonly client: MeshClient;
}

/** As on real peers, where every member keeps a link to every other, until that closes. */
function fullyLinked(peer: SimulatedPeer, { peers }: SimulatedNetwork, inner: Substrate): Substrate {
  const closed = new Set<PeerId>();
  peer.onLinkClosed((other) => closed.add(other));
  return {
    id: peer.id,
    clock: peer.clock,
    random: peer.random,
    send: (to, message, lane) => inner.send(to, message, lane),
    backlog: (to) => peer.backlog(to),
    handle: (type, handler) => peer.handle(type, handler),
    onLinkClosed: (listener) => peer.onLinkClosed(listener),
    neighbours: () => peers.flatMap(({ id }) => (id === peer.id || closed.has(id) ? [] : id)),
    provide: (key) => peer.provide(key),
    withdraw: (key) => peer.withdraw(key),
    find: (key, found) => peer.find(key, found),
  };
}

function screen(
  { definition, nodes }: Publication,
  profile: PeerProfile,
  operators: ReadonlyMap<string, Operator>,
): Screening {
  const refusals = new Map(
    nodes.flatMap(({ name, isKept }) => (isKept ? [[name, "the node stays with its program"]] : [])),
  );
  for (const node of checkWorkflow(definition, { findOperator: () => "elsewhere" }).nodes) {
    const lacking = shortfalls(profile, node);
    if (lacking.length > 0) refusals.set(node.name, `it lacks ${lacking.join(" and ")}`);
  }
  const workflow = checkWorkflow(definition, {
    findOperator: (use, node) => (refusals.has(node) ? "elsewhere" : findAmong(operators, use)),
  });
  return { workflow, refusals, shortages: new Map() };
}

/** A machine with these tags, and with the operators that `operatorsOf` gives for a workflow's name. */
export function simulatedHost(
  peer: SimulatedPeer,
  tags: readonly string[],
  operatorsOf: (workflow: string) => ReadonlyMap<string, Operator>,
  cost: MeshOptions["cost"],
): PeerHost {
  const profile = { tags };
  return {
    hostName: peer.id,
    profile,
    threads: { createExecutor: cost && chargingExecutors(peer, cost) },
    screen: async (publication) => screen(publication, profile, operatorsOf(publication.name)),
    hideValues: (text) => text,
  };
}

/** Makes a simulated peer a whole member of a mesh, which deploys, edits and stops workflows as a real one does. */
export function startMember(
  network: SimulatedNetwork,
  peer: SimulatedPeer,
  host: PeerHost,
  options: MemberOptions,
): SimulatedMember {
  const { wrap, moduleOf = async () => undefined, onEvent, onMalformed } = options;
  const substrate = fullyLinked(peer, network, wrap?.(peer) ?? peer);
  const report = (event: MeshEvent): void => onEvent?.(event, peer);
  const client = new MeshClient({
    clock: peer.clock,
    random: peer.random,
    registry: new Registry(substrate),
    rpc: new Rpc(substrate, (message) => report({ type: "warning", message })),
    members: () => [peer.id, ...substrate.neighbours()],
    moduleOf,
    report,
  });
  const participant = new Participant({
    substrate,
    client,
    host,
    onMalformed: (_, message) => onMalformed?.(message),
  });
  void participant.followRegistry();
  return { peer, participant, client, leave: () => participant.close() };
}

export function ownsNode({ participant, peer }: SimulatedMember): boolean {
  return participant.hosting
    .report()
    .workflows.some(({ nodes }) => [...nodes.values()].some(({ owner }) => owner === peer.id));
}
