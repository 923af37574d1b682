import { Registry } from "../../cluster/registry/registry.ts";
import { FaultError } from "../../core/errors.ts";
import { warnOnStandardError } from "../run.ts";
import { type ClientParts, MeshClient } from "./client.ts";
import { readMeshKey } from "./key-file.ts";
import { type Address, splitAddress } from "./network/address.ts";
import { Membership } from "./network/membership.ts";
import { Libp2pSubstrate } from "./network/substrate.ts";
import { Rpc } from "./rpc.ts";
import type { ConnectOptions, MeshEvent } from "./types.ts";

const VISITOR_PATIENCE_MS = 6_000;

/** What members and visitors have in common. */
export interface Connection extends ClientParts {
  readonly membership: Membership;
  readonly client: MeshClient;
  close(): Promise<void>;
}

export function reporterOf({ onEvent }: ConnectOptions): (event: MeshEvent) => void {
  return onEvent ?? warnOnStandardError;
}

/** Starts to listen, if told where. It has called nobody yet. */
export async function connect(options: ConnectOptions, listen: Address | undefined): Promise<Connection> {
  const report = reporterOf(options);
  const warn = (message: string): void => report({ type: "warning", message });
  for (const address of options.join ?? []) splitAddress(address, 1);
  const key = await readMeshKey(options.key, warn);
  const substrate = await Libp2pSubstrate.start({ key, listen, warn });
  const membership = new Membership(substrate);
  if (options.mdns) await membership.discover(key);
  const registry = new Registry(substrate);
  const rpc = new Rpc(substrate, warn);
  const parts = { substrate, registry, rpc, report };
  const close = (): Promise<void> => {
    for (const part of [membership, registry, rpc]) part.close();
    return substrate.close();
  };
  return { ...parts, membership, client: new MeshClient(parts), close };
}

/** Does some work in a mesh without becoming a member: it listens nowhere, and is given no nodes. */
export async function visitMesh<Result>(
  options: ConnectOptions,
  work: (client: MeshClient) => Promise<Result>,
): Promise<Result> {
  const { membership, client, close } = await connect(options, undefined);
  try {
    await membership.join(options.join ?? [], VISITOR_PATIENCE_MS);
    if (client.members().length === 0)
      throw new FaultError(
        "unreachable",
        "No member was found. Start the peers with --mdns too, or name one with --join.",
      );
    return await work(client);
  } finally {
    await close();
  }
}
