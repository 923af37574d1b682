import type { NodeContext } from "../../core/context.ts";
import { Connection, type Member } from "./connection.ts";
import { BROKER_PARAMS, type BrokerParams } from "./params.ts";
import type { Will } from "./presence.ts";
import { isGrouped } from "./topics.ts";

/** This thread's connections, each with the settings that it was made from. */
const pool = new Map<Connection, { readonly settings: string; readonly identity: string | undefined }>();

function settingsOf({ params, live }: NodeContext<BrokerParams>): string {
  const names = Object.keys(BROKER_PARAMS) as (keyof BrokerParams)[];
  const will = params.will && Object.entries(params.will).sort(([a], [b]) => a.localeCompare(b));
  // An outage ends a recorded run, and must not end a live one with it.
  return JSON.stringify([live, will, ...names.map((name) => params[name])]);
}

/**
 * Finds or makes the connection for a node that will listen to `filters`, and `join` must follow at once.
 * Filters or a will that do not suit a connection get another, unless a client id allows only one.
 */
export function connectionFor(
  context: NodeContext<BrokerParams>,
  filters: readonly string[],
  will?: Will,
): Connection {
  const { url, clientId } = context.params;
  const identity = clientId === undefined ? undefined : `${new URL(url).host} ${clientId}`;
  const isApart = identity === undefined && filters.some(isGrouped);
  const settings = isApart ? "" : settingsOf(context);
  for (const [connection, made] of isApart ? [] : pool) {
    if (made.settings !== settings || connection.hasFailed) continue;
    if (identity !== undefined) return connection;
    if (connection.subscriptions.fits(filters) && (!will || connection.canCarry(will))) return connection;
  }
  if (identity !== undefined && [...pool.values()].some((made) => made.identity === identity)) {
    context.warn(
      `another node has the client id "${clientId}" with other broker settings, so the broker will keep only one of them connected. Make the settings equal`,
    );
  }
  const connection = new Connection(context);
  pool.set(connection, { settings, identity });
  return connection;
}

/** Gives a function that leaves, which closes the connection after its last member. */
export async function join(connection: Connection, member: Member): Promise<() => Promise<void>> {
  const leave = async (): Promise<void> => {
    if (member.subscriber) connection.subscriptions.remove(member.subscriber);
    await member.onLeave?.();
    connection.members.delete(member);
    if (connection.members.size === 0 && pool.delete(connection)) await connection.close();
  };
  try {
    await connection.join(member);
  } catch (error) {
    await leave();
    throw error;
  }
  return leave;
}
