import { messageOf } from "../../core/errors.ts";
import { exitProcess } from "../../platform/guard/exit.ts";
import { SAME_PRESS_MS } from "../../platform/guard/watchdog-protocol.ts";
import { Member } from "../../platform/mesh/member.ts";
import { isLoopback } from "../../platform/mesh/network/address.ts";
import type { Mesh } from "../../platform/mesh/types.ts";
import { say, sayWarning } from "../output.ts";
import { isReportedExit, STOP_SIGNALS } from "../run/signals.ts";
import type { MetricsFlags } from "../ui/options.ts";
import { type MeshFlags, meshOptionsOf } from "./options.ts";

/** Scripts wait for this line, so it is printed even under --quiet. */
export function sayReady({ id, name, addresses }: Mesh, { json }: MeshFlags): void {
  const reach = addresses.every(isLoopback) ? " (loopback: other machines cannot call it)" : "";
  const text = `Peer ${name} is ready on ${addresses.join(", ")}${reach}`;
  say(json ? JSON.stringify({ type: "ready", id, name, addresses }) : text);
}

/** Serves until a signal, and then hands its work over. A second signal ends it at once. */
export async function servePeer(flags: MeshFlags & MetricsFlags): Promise<void> {
  // One workflow's stray callback must not end the others that this peer runs.
  for (const event of ["unhandledRejection", "uncaughtException"])
    process.on(
      event,
      (cause) =>
        isReportedExit(cause) || sayWarning(`an error outside any call: ${cause?.stack ?? messageOf(cause)}`),
    );
  const member = await Member.join(meshOptionsOf(flags));
  if (flags.metrics) await (await import("../ui/metrics.ts")).offerPeerMetrics(flags, member);
  const signalled = new Promise((resolve) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > SAME_PRESS_MS) exitProcess(1);
      resolve(undefined);
    };
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  });
  sayReady(member, flags);
  await signalled;
  await member.leave();
}
