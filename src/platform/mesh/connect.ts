import { MeshClient } from "../../cluster/deploy/client.ts";
import type { Publisher } from "../../cluster/deploy/publish.ts";
import type { MeshEvent } from "../../cluster/deploy/types.ts";
import { Registry } from "../../cluster/registry/registry.ts";
import { Rpc } from "../../cluster/rpc.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { FaultError } from "../../core/errors.ts";
import { warnOnStandardError } from "../run.ts";
import { CodeExchange } from "./code-exchange.ts";
import { readMeshKey } from "./key-file.ts";
import { moduleHashOf, modulePathOf } from "./modules.ts";
import { type Address, splitAddress } from "./network/address.ts";
import { Membership } from "./network/membership.ts";
import { Libp2pSubstrate } from "./network/substrate.ts";
import { readStatus } from "./status.ts";
import type { ConnectOptions, MeshStatus } from "./types.ts";

const VISITOR_PATIENCE_MS = 6_000;

/** What members and visitors have in common. */
export interface Connection {
  readonly substrate: Libp2pSubstrate;
  status(): Promise<MeshStatus>;
  readonly membership: Membership;
  readonly client: MeshClient;
  readonly code: CodeExchange;
  close(): Promise<void>;
}

export function reporterOf({ onEvent }: ConnectOptions): (event: MeshEvent) => void {
  return onEvent ?? warnOnStandardError;
}

/** Starts to listen, if told where. It has called nobody yet. */
export async function connect(
  options: ConnectOptions,
  listen: Address | undefined,
  name?: string,
): Promise<Connection> {
  const report = reporterOf(options);
  const warn = (message: string): void => report({ type: "warning", message });
  for (const address of options.join ?? []) splitAddress(address, 1);
  const key = await readMeshKey(options.key, warn);
  const substrate = await Libp2pSubstrate.start({ key, listen, name, warn });
  const membership = new Membership(substrate);
  if (options.mdns) await membership.discover(key);
  const registry = new Registry(substrate);
  const rpc = new Rpc(substrate, warn);
  const members = (): PeerId[] => {
    const others = [...substrate.remotes.values()].filter(
      ({ id, card }) => card?.isMember && substrate.wayTo(id),
    );
    return [...(substrate.card.isMember ? [substrate] : []), ...others].map(({ id }) => id);
  };
  const { clock, random } = substrate;
  const code = new CodeExchange(rpc, () =>
    [...substrate.remotes.values()].filter(({ link }) => link).map(({ id }) => id),
  );
  const codeOf: Publisher["codeOf"] = async (node, workflow) => {
    const path = await modulePathOf(node, workflow);
    return path === undefined ? undefined : code.pack(path);
  };
  const client = new MeshClient({
    clock,
    random,
    registry,
    rpc,
    report,
    members,
    moduleOf: moduleHashOf,
    codeOf,
  });
  const close = (): Promise<void> => {
    for (const part of [membership, registry, rpc]) part.close();
    return substrate.close();
  };
  return { substrate, membership, client, code, status: () => readStatus(substrate, client), close };
}

/** Does some work in a mesh without becoming a member: it listens nowhere, and is given no nodes. */
export async function visitMesh<Result>(
  options: ConnectOptions,
  work: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  const connection = await connect(options, undefined);
  const { membership, client, close } = connection;
  try {
    await membership.join(options.join ?? [], VISITOR_PATIENCE_MS);
    if (client.parts.members().length === 0)
      throw new FaultError(
        "unreachable",
        "No member was found. Start the peers with --mdns too, or name one with --join.",
      );
    return await work(connection);
  } finally {
    await close();
  }
}
