import { connect } from "./client.ts";
import type { Close, End } from "./end.ts";
import { serve } from "./server.ts";

/** Serves or connects, as the node's parameters say. */
export function openEnd(end: End): Promise<Close> {
  const { url } = end.context.params;
  return url === undefined ? serve(end) : connect(end, url);
}
