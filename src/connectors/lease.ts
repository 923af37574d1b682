import type { Cancel } from "../core/clock.ts";
import type { NodeContext } from "../core/context.ts";

const LEASE_CHECK_MS = 50;

/** For an actuator that would send something again: that is stale if another peer has taken the node over. */
export function whenMayAct(context: Pick<NodeContext, "mayAct">, act: () => void): Cancel {
  let timer: NodeJS.Timeout | undefined;
  const check = (): void => {
    if (context.mayAct()) act();
    else timer = setTimeout(check, LEASE_CHECK_MS).unref();
  };
  check();
  return () => clearTimeout(timer);
}
