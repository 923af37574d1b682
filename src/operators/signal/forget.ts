import type { Context } from "../../core/context.ts";

/** State is saved after the last flush, and the next run must not emit the same again. */
export function forget(context: Pick<Context<unknown, object>, "state" | "setTimer">): void {
  context.state = {};
  context.setTimer(undefined);
}
