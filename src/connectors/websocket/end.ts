import type { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";

export interface EndParams {
  readonly url: string | undefined;
  readonly port: number | undefined;
  readonly host: string;
  readonly origins: readonly unknown[];
}

/** A node's end of its WebSocket connections, whether it serves or connects. */
export interface End {
  readonly context: NodeContext<EndParams>;
  /** The largest message that it takes, if it reads any. */
  readonly maxBytes?: number;
  onOpen(socket: WebSocket): void;
}

export type Close = () => Promise<void>;

/** A sender has no use for what it is sent, but servers greet and acknowledge. */
export const MOST_IGNORED_BYTES = 2 ** 20;
