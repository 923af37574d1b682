import type { Duplex } from "node:stream";
import type { NodeContext } from "../../core/context.ts";
import { Sharing } from "../sharing.ts";

/** What a device says on connecting is kept this long, for a reader that is still opening. */
const GREETING_KEPT_MS = 1_000;

/** One stretch of bytes in both directions, until its stream closes. */
export interface Connection {
  /** How messages name it. */
  readonly name: string;
  readonly stream: Duplex;
  /** The far end's IP address. */
  readonly sender?: string;
  /** Whether the far end called. It is then cut off if it misbehaves. */
  readonly isCaller?: boolean;
  /** Whether bytes that come now may belong to a line whose start was never seen. */
  isMidLine?(): boolean;
  /** How long so many bytes may rightly take, beyond the usual wait. */
  sendingMs?(bytes: number): number;
  /** Lets what was written go out, but does not wait long. */
  close(): Promise<void>;
}

export interface WireUser {
  readonly context: NodeContext<unknown>;
  admits?(sender: string): boolean;
  /** Is called for each connection: those that are there when it joins, and later ones. */
  onConnection(connection: Connection): void;
}

/** Starts making connections, and gives a function that stops that. */
export type Connector = (wire: Wire) => Promise<() => void | Promise<void>>;

/** A context that passes all it is told to `target`, which must give one at first. */
export function relayTo(target: () => NodeContext<unknown> | undefined): NodeContext<unknown> {
  const { node, workflow, params, clock, live } = target() as NodeContext<unknown>;
  return {
    node,
    workflow,
    params,
    clock,
    live,
    note: (message) => target()?.note(message),
    warn: (message) => target()?.warn(message),
    drop: (reason, message) => target()?.drop(reason, message),
    setStatus: (status) => target()?.setStatus(status),
    mayAct: () => target()?.mayAct() ?? false,
    fail: (error) => target()?.fail(error),
  };
}

/** A serial port, a TCP connection or a TCP port, which the nodes that read and write it share. */
export class Wire {
  readonly connections = new Set<Connection>();
  /** Speaks through the first of the nodes, and sets the status of all. */
  readonly context: NodeContext<unknown>;
  status: string | undefined;
  private readonly users: ReadonlySet<WireUser>;
  private readonly given = new WeakMap<Connection, Set<WireUser>>();
  private stop: () => void | Promise<void> = () => {};

  private constructor(users: ReadonlySet<WireUser>) {
    this.users = users;
    this.context = {
      ...relayTo(() => [...users][0]?.context),
      setStatus: (status) => {
        this.status = status;
        for (const { context } of users) context.setStatus(status);
      },
    };
  }

  static async open(users: ReadonlySet<WireUser>, connect: Connector): Promise<Wire> {
    const wire = new Wire(users);
    wire.stop = await connect(wire);
    return wire;
  }

  admits(sender: string): boolean {
    return [...this.users].every((user) => user.admits?.(sender) ?? true);
  }

  add(connection: Connection): void {
    const { stream } = connection;
    this.connections.add(connection);
    this.given.set(connection, new Set());
    // Unread bytes would hide a hang-up, and in the end stall the device.
    const discard = setTimeout(() => stream.readableFlowing === null && stream.resume(), GREETING_KEPT_MS);
    stream.setMaxListeners(0).once("close", () => {
      clearTimeout(discard);
      this.connections.delete(connection);
    });
    for (const user of this.users) this.introduce(user);
  }

  /** Gives a user the connections that it does not have yet. */
  introduce(user: WireUser): void {
    for (const connection of this.connections) {
      const given = this.given.get(connection) as Set<WireUser>;
      if (given.has(user)) continue;
      given.add(user);
      // An edit may have narrowed who is allowed.
      if (connection.isCaller && user.admits?.(connection.sender ?? "") === false)
        connection.stream.destroy();
      else user.onConnection(connection);
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.stop(), ...[...this.connections].map((connection) => connection.close())]);
  }
}

export interface WireAddress {
  /** Nodes with the same key share a wire. */
  readonly key: string | undefined;
  readonly connect: Connector;
  admits?(sender: string): boolean;
}

const wires = new Sharing<WireUser, Wire>();

/** Gives a function that leaves the wire. */
export async function joinWire(
  { key, connect, admits }: WireAddress,
  context: NodeContext<unknown>,
  onConnection: WireUser["onConnection"],
): Promise<() => Promise<void>> {
  const user = { context, admits, onConnection };
  const { resource: wire, leave } = await wires.join(key, user, (users) => Wire.open(users, connect));
  context.setStatus(wire.status);
  wire.introduce(user);
  return leave;
}
